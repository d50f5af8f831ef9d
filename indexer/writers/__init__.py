"""All that changes an index."""
