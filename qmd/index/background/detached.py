"""Work in a process of its own, which goes on after the command has ended."""

import os
import sys
from collections.abc import Callable

from qmd.config.environment import Environment, current_directory
from qmd.index.opened import Index


def detach(index: Index, work: Callable[..., None], *arguments: str) -> None:
    """Calls `work` in a new process, with the index and the arguments.

    The process shares no pipe with the caller, whose client would wait for it, and no console, where Ctrl-C ends it.
    """
    import subprocess

    imports = f"import sys; from {__name__} import opened; from {work.__module__} import {work.__name__} as work"
    program = f"{imports}; work(opened(sys.argv[1]), *sys.argv[2:])"
    subprocess.Popen(
        [sys.executable, "-P", "-c", program, index.name or "", *arguments],
        cwd=index.environment.directory, env={**index.environment.variables, "QMD_DEADLINE": ""},
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        start_new_session=True, creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )  # fmt: skip


def opened(name: str) -> Index:
    return Index(Environment(current_directory(), dict(os.environ)), name or None)
