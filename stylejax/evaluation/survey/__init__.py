"""Sheets for people to judge replies on, and what the filled-in ones add up to."""
