"""The latent method and its baselines, on recurrent networks."""
