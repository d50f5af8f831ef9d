"""Plumbing that knows nothing of search."""
