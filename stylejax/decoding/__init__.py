"""Search and re-ranking, for any model."""
