"""The page of `qmd memory report`, which shows a person what their agent remembers."""
