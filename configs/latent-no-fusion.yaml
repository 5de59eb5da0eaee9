# Zhu et al. 2021, Table 5, "-L_fuse". One sample, not re-ranked.
extends: latent-paper
loss:
  fuse: {weight: 0}
decode: {candidates: 1}
