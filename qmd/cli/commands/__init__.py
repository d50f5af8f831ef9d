"""The commands. Each module is a Typer app, which `qmd.cli.dispatch` imports when one of its commands is run."""
