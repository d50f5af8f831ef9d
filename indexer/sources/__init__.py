"""Which files belong to a collection, and their text."""
