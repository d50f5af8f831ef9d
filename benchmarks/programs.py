"""Running whole processes, and measuring their time and memory."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple, TypeVar

from benchmarks.peaks import megabytes_in, watched_peaks
from indexer.store.paths import IndexPaths
from retrieval.reply.compose import DAYS_OVERFLOW

Result = TypeVar("Result")

_EXIT_SECONDS = 0.3
_AN_OUTLINE = f"warning: {DAYS_OVERFLOW}"


class Run(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


class Program(NamedTuple):
    """One command, with scratch folders of its own under `home`."""

    command: list[str]
    home: Path
    variables: dict[str, str]

    @property
    def environment(self) -> dict[str, str]:
        folders = {f"XDG_{name.upper()}_HOME": str(self.home / name) for name in ("config", "cache", "data")}
        return {**os.environ, **folders, **self.variables}

    def with_variables(self, **variables: str) -> "Program":
        return self._replace(variables=self.variables | variables)

    def start(self, *argv: object) -> "subprocess.Popen[str]":
        command = [*self.command, *map(str, argv)]
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command, env=self.environment, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        )

    def run(self, *argv: object) -> Run:
        started = time.perf_counter()
        return finish(self.start(*argv), started)

    def on(self, index: str, *argv: object) -> Run:
        return self.run("--index", index, *argv)

    def paths(self, index: str) -> IndexPaths:
        return IndexPaths(self.home / f"cache/qmd/{index}.sqlite")

    def first_update(self, folder: Path) -> Run:
        """Index the folder from nothing, in an index of its name."""
        for path in self.home.glob(f"*/qmd/{folder.name}.*"):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        os.sync()  # or this run's commits would wait for what the other program wrote
        started = time.perf_counter()
        process = self.start("--index", folder.name, "collection", "add", folder, "--name", "notes")
        with watched_peaks(process.pid) as peaks:
            run = finish(process, started)
        return run._replace(peak_megabytes=max(run.peak_megabytes, sum(peaks.values())))

    def resident_pid(self) -> int:
        status = json.loads(self.run("daemon", "status", "--json").output)
        return int(status["pid"])

    def stop_resident(self) -> None:
        self.run("daemon", "stop")
        time.sleep(_EXIT_SECONDS)


def finish(process: "subprocess.Popen[str]", started: float) -> Run:
    """Wait for a command. If it fails or warns the benchmark ends, since a degraded answer may be a faster one."""
    with process:
        assert process.stdin and process.stdout
        process.stdin.close()
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status or "warning:" in output.replace(_AN_OUTLINE, ""):
        sys.exit(f"{process.args!r} failed, or was degraded: {output[-500:]}")
    return Run(seconds, usage.ru_maxrss / 1024, output)


def pss_megabytes(pid: int) -> float:
    """The memory that a process holds now. A page that several processes share is split among them."""
    return megabytes_in(f"/proc/{pid}/smaps_rollup", "Pss")


def in_child(function: Callable[..., Result], *arguments: object) -> Result:
    """Run work that needs much memory or a large library in a child, where it cannot skew the figures.

    Linux counts a parent's peak memory in its children's, and splits a library's PSS among all who have loaded it.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
