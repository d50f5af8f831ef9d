"""Running a module's `main` in a child process, which has the caller's variables and frees its memory when it ends."""

import json
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import wait
from importlib import import_module
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from typing import Any

from indexer.errors import QmdError, one_line
from indexer.models.spec import QUIET_ENVIRONMENT
from indexer.models.threads import in_background
from indexer.monitor import Monitor
from indexer.support.interpreter import command_to_call

_REPORT = "qmd-report "
_POLL_SECONDS = 0.1


class ChildError(QmdError):
    """A child process failed. The message is only the cause."""


def run(module: str, arguments: Sequence[str], environ: Mapping[str, str], monitor: Monitor) -> Any:
    """Run the module's `main`, pass on the `progress` that it reports, and return its `result`."""
    command = command_to_call(__name__, "serve", module, *arguments)
    environment = {**environ, **QUIET_ENVIRONMENT, "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    facts: dict[str, Any] = {}
    with Popen(command, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT) as child:
        try:
            reading = in_background(lambda: _read_reports(child.stdout or (), facts))
            is_running = True
            while is_running:
                is_running = not wait([reading], _POLL_SECONDS).done
                monitor.check()
                if "progress" in facts:
                    monitor.progress(*facts.pop("progress"))
            reading.result()
            child.wait()
        finally:
            child.kill()
    if child.returncode:
        raise ChildError(facts.get("error") or f"its process ended with status {child.returncode}")
    return facts.get("result")


def _read_reports(lines: Iterable[bytes], facts: dict[str, Any]) -> None:
    """Libraries print too, so only the lines with our mark are read."""
    for line in lines:
        _, is_report, text = line.decode(errors="replace").partition(_REPORT)
        if is_report:
            facts.update(json.loads(text))


def serve(module: str, *arguments: str) -> None:
    warnings.simplefilter("ignore")
    try:
        import_module(module).main(*arguments)
    except Exception as error:
        report(error=describe(error))
        sys.exit(1)


def report(**facts: object) -> None:
    sys.stdout.write(f"{_REPORT}{json.dumps(facts)}\n")
    sys.stdout.flush()


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {one_line(error)}"
