"""Runs the installed command in a copy of a suite's workspace, to measure it from outside."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

QMD = str(Path(sys.executable).with_name("qmd"))


def copy_workspace(source: Path, copy: Path) -> None:
    """The copy is writable, and keeps its own index if it was made before."""
    ignore = shutil.ignore_patterns(".qmd")
    shutil.copytree(source, copy, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True)


def run_qmd(workspace: Path, *argv: str, stdin: str = "", **variables: str) -> str:
    command = [QMD, *argv]
    environment = {**os.environ, "QMD_WORKSPACE": str(workspace), **variables}
    return subprocess.check_output(command, input=stdin, cwd=workspace, env=environment, encoding="utf-8")
