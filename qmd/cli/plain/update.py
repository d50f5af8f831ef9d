"""Asking the user at a terminal."""

import os

from qmd.cli.invocation import Invocation


def confirm(invocation: Invocation, question: str) -> bool:
    """False without a terminal: stdin may be a pipe that never closes."""
    if not (os.isatty(0) and invocation.terminals[1]):
        return False
    invocation.say(f"{question} [y/N]")  # nothing that is approved may be hidden
    try:
        return input().strip().lower() in ("y", "yes")
    except EOFError:
        return False
