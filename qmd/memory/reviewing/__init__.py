"""The work of `qmd memory review`: each fact of the long-term memory, with the later lines most similar to it."""
