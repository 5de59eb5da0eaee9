"""Scores of replies, with intervals and paired tests."""
