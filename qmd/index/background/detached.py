"""Work in a process of its own, which goes on after the command has ended."""

import os
from collections.abc import Callable
from importlib import import_module

from indexer.support.interpreter import command_to_call
from qmd.config.environment import Environment, current_directory
from qmd.index.opened import Index


def detach(index: Index, work: Callable[..., None], *arguments: str) -> None:
    """Calls `work` in a new process, with the index and the arguments.

    The process shares no pipe with the caller, whose client would wait for it, and no console, where Ctrl-C ends it.
    """
    import subprocess

    subprocess.Popen(
        command_to_call(__name__, "main", work.__module__, work.__name__, index.name or "", *arguments),
        cwd=index.environment.directory, env={**index.environment.variables, "QMD_DEADLINE": ""},
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        start_new_session=True, creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )  # fmt: skip


def main(module: str, function: str, index_name: str, *arguments: str) -> None:
    index = Index(Environment(current_directory(), dict(os.environ)), index_name or None)
    getattr(import_module(module), function)(index, *arguments)
