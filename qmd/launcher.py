"""The `qmd` command's entry point. It reaches the resident process before importing anything heavy."""

import os
import sys
import time

from qmd.argv import command_words
from qmd.resident import client, wire


def main() -> None:
    started = time.monotonic()
    argv = sys.argv[1:]
    run = _run_hook if command_words(argv)[:1] == ["hook"] else _run
    # Everything is written and committed. Unloading models, or waiting for one that a deadline left, would only delay.
    os._exit(run(argv, started))


def _run(argv: list[str], started: float) -> int:
    try:
        outcome = client.run(argv, started)
        if outcome.status is None:
            from qmd.cli.run_local import run_here

            outcome.status = run_here(argv, started, outcome)
        wire.write_all(1, outcome.output)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `qmd search … | head -1`
        return 141
    except OSError as error:
        wire.write_all(2, f"cannot write the output: {error.strerror}\n".encode())
        return 1
    return outcome.status


def _run_hook(argv: list[str], started: float) -> int:
    """A hook always exits 0, since another status may block the user's prompt."""
    try:
        from qmd.cli.run_hook import with_input

        _run(with_input(argv, started), started)
    except Exception as error:
        wire.write_all(2, f"{error}\n".encode(errors="replace"))
    return 0
