"""Running a command in the calling process."""

import gc
import os
import sys

from qmd.resident.client import Outcome
from qmd.resident.wire import is_supported, write_all


def run_here(argv: list[str], started: float, outcome: Outcome) -> int:
    gc.set_threshold(200_000)  # collecting during imports finds nothing
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from indexer.errors import QmdError
    from indexer.monitor import EXPIRED
    from qmd.cli.dispatch import dispatch
    from qmd.cli.invocation import Invocation
    from qmd.config.environment import Environment, current_directory

    # Native libraries print to descriptor 1, which would spoil JSON, so results get a descriptor of their own.
    results = os.dup(1)
    terminals = (os.isatty(1), os.isatty(2))
    os.dup2(2, 1)
    try:
        environment = Environment(current_directory(), dict(os.environ))
    except QmdError as error:
        write_all(2, f"{error}\n".encode())
        return 1
    if not is_supported and environment.flag("QMD_DAEMON", default=True):
        from qmd.index.background import jobs

        jobs.may_detach.set()
    writers = (lambda data: write_all(results, data)), (lambda data: write_all(2, data))
    invocation = Invocation(environment, *writers, terminals, EXPIRED if outcome.too_late else started)
    invocation.results_descriptor = results
    if outcome.notice:
        invocation.notice(outcome.notice)
    try:
        return dispatch(argv, invocation)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
