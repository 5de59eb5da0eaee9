"""What the GPT-2 methods share, and the baselines among them."""
