"""The sources of the entries that are worth scoring."""
