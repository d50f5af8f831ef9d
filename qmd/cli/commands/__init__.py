"""The Typer apps."""
