"""Measuring recall and speed. Internal: the public API is the `qmd` package."""
