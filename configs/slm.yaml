# A baseline of Li et al. 2021.
extends: mpdl-paper-tcfc
method: slm
