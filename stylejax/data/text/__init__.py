"""Spacing, casing and quoted speech."""
