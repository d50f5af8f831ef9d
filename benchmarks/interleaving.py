"""Timing a long command and a series of steps alternately, so that a drift in the machine's speed touches both."""

import os
import select
import signal
import time
from collections.abc import Iterator
from subprocess import Popen

from benchmarks.programs import Program, Run, finish

READY = "ready"
TURN_SECONDS = 3.0


def steps_of(process: "Popen[str]") -> Iterator[float]:
    """Wait until the process prints `READY` and its number of steps. The iterator then has it take one at a time.

    The process takes a step for each line that it reads, and prints the step's seconds.
    """
    assert process.stdout
    printed = ""
    for line in process.stdout:
        if line.strip() == READY:
            return _steps(process)
        printed += line
    raise SystemExit(f"{process.args!r} failed: {printed[-500:]}")


def _steps(process: "Popen[str]") -> Iterator[float]:
    assert process.stdin and process.stdout
    with process:
        for _ in range(int(process.stdout.readline())):
            print(file=process.stdin, flush=True)
            yield float(process.stdout.readline())


def interleave(program: Program, argv: list[str], steps: Iterator[float]) -> tuple[Run, float]:
    """Run the command, suspended during each step. Returns its run without those pauses, and the steps' seconds."""
    started = time.perf_counter()
    process = program.start(*argv)
    assert process.stdout
    paused = 0.0
    stepped = 0.0
    while not select.select([process.stdout], [], [], TURN_SECONDS)[0]:  # it prints only as it ends
        stopped_at = time.perf_counter()
        os.kill(process.pid, signal.SIGSTOP)
        try:
            stepped += next(steps, 0.0)
        finally:
            os.kill(process.pid, signal.SIGCONT)
        paused += time.perf_counter() - stopped_at
    return finish(process, started + paused), stepped + sum(steps)
