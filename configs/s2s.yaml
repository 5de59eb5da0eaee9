# A baseline of Zhu et al. 2021. At another size: `stylejax train latent-small method=s2s`.
extends: latent-paper
method: s2s
