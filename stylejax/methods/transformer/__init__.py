"""MPDL and its baselines, on any transformer backbone."""
