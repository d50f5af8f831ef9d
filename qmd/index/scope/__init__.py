"""Which notes and conversations a search covers."""
