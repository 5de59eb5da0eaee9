"""Metrics, judges and plots. They work on text and plain arrays."""
