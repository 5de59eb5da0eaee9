# A baseline of Li et al. 2021, on the recurrent model and the corpora of Zhu et al. 2021.
extends: latent-paper
method: mtask
