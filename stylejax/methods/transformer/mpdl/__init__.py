"""Multi-pass dual learning (Li et al. 2021). docs/mpdl.md maps equations to functions."""
