"""Question in, passages out. Internal: the public API is the `qmd` package."""
