"""A chat model in the voice of any text, and the same model only prompted to have it."""
