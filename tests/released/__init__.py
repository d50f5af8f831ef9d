"""The public surface as lines of text, one fact a line. `surface/` stores the lines that are promised."""
