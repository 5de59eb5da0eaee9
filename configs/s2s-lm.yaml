# A baseline of Zhu et al. 2021.
extends: latent-paper
method: s2s-lm
