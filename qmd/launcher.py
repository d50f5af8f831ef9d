"""The `qmd` command's entry point. It reaches the resident process before importing anything heavy."""

import os
import sys
import time

from qmd.resident import client, wire


def main() -> None:
    started = time.monotonic()
    try:
        outcome = client.run(sys.argv[1:], started)
        if outcome.status is None:
            from qmd.cli.run_local import run_here

            outcome.status = run_here(sys.argv[1:], started, outcome)
        wire.write_all(1, outcome.output)
        status = outcome.status
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # as in `qmd search … | head -1`
        status = 141
    except OSError as error:
        wire.write_all(2, f"cannot write the output: {error.strerror}\n".encode())
        status = 1
    # Everything is written and committed. Unloading models, or waiting for one that a deadline left, would only delay.
    os._exit(status)
