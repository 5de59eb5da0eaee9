"""Flax modules and linear text models. They know no loss."""
