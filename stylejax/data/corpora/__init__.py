"""The corpora that can be asked for by name."""
