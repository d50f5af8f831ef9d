"""Masking the secrets that `qmd.secret_patterns` finds."""
