"""Disentangled latent variables (Zhu et al. 2021). docs/latent.md maps equations to functions."""
