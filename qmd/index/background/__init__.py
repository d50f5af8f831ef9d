"""Work that goes on after a search has answered: making vectors, fetching models and reading conversations."""
