"""Finding secrets in text, and covering them."""
