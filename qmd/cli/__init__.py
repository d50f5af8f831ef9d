"""The command line. Each module of `commands` is a Typer app, imported only when one of its commands is run."""
