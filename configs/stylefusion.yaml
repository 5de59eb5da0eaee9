# A baseline of both papers, on the corpora of Zhu et al. 2021.
extends: latent-paper
method: stylefusion
