"""A note's text, cut into entries with their dates, tags and layer."""
