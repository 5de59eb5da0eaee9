"""One transformer for every family of models. `families` says how each one differs."""
