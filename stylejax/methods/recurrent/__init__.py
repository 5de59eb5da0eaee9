"""What the recurrent methods share, and the baselines that are no more than that."""
