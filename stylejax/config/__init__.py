"""YAML and key=value overrides, checked and turned into frozen dataclasses."""
