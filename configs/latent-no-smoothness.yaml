# Zhu et al. 2021, Table 5, "-L_smooth". One sample, not re-ranked.
extends: latent-paper
loss:
  smooth_conv: {weight: 0}
  smooth_style: {weight: 0}
decode: {candidates: 1}
