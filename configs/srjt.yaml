# A baseline of Li et al. 2021.
extends: mpdl-paper-tcfc
method: srjt
loss:
  pseudo: {weight: {end: 0.5, over: [0.003, 0.01]}}  # from step 300 to 1,000
