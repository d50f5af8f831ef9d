"""The commands that can run without Typer, whose import takes longer than they do."""
