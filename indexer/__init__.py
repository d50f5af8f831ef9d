"""Markdown files in, indexes out. Internal: the public API is the `qmd` package."""
