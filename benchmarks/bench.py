"""What the groups of rows share: the two programs, the questions, and corpora and indexes made when first needed."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

from benchmarks import corpora, table
from benchmarks.cpu import build_hiding_library, has_vnni
from benchmarks.programs import Program, Run, in_child
from eval.installed import copy_workspace
from eval.suites import load_suite
from indexer.models.backends import Models

YEAR = "year"
MANY_FILES = "many"
_FILE_COUNT = 10_000
_TASKS = 20


@dataclass
class Bench:
    """A corpus is a folder of `scratch`, and both programs have an index of the same name."""

    source: Path
    scratch: Path
    ours: Program
    peer: Program
    models: Models
    repeats: int
    largest: int
    reuse: bool
    rebuilt: set[str] = field(default_factory=set)
    """Our indexes that were made from nothing in this run."""

    def __post_init__(self) -> None:
        self._cases = load_suite(self.source, date.today())[0].cases
        self.ours = self.ours.with_variables(QMD_NOW=str(self._cases[0].now))
        shutil.rmtree(self.scratch / YEAR, ignore_errors=True)  # the last run appended to it
        copy_workspace(self.source, self.scratch / YEAR)

    def start_afresh(self) -> None:
        """Reset the state, so that a group gives the same figures whichever ran before it."""
        self.ours.stop_resident()
        self.questions = cycle(case.question for case in self._cases)

    @property
    def ours_cold(self) -> Program:
        """qmd without a resident process."""
        return self.ours.with_variables(QMD_DAEMON="0")

    @property
    def repeats_if_slow(self) -> int:
        return max(self.repeats // 3, 1)

    @cached_property
    def without_vnni(self) -> dict[str, str]:
        """The variables that hide VNNI from a process. Empty if the CPU has none, or if it cannot be hidden."""
        if not has_vnni():
            return {}
        try:
            return {"LD_PRELOAD": str(build_hiding_library(self.scratch))}
        except OSError as error:
            table.remark(f"VNNI cannot be hidden here, so the rows without it are missing: {error}")
            return {}

    def search(self, program: Program, index: str, *argv: str) -> table.Timed:
        """A function that times this command on the next question."""
        return lambda: program.on(index, *argv, next(self.questions), "-n", 5).seconds

    def memory_search(self, program: Program, wordings: int = 0) -> float:
        """Time one search. The suite has no other wordings, so the next questions stand in for them."""
        question, *others = islice(self.questions, 1 + wordings)
        return program.on(YEAR, "memory_search", question, *(f"--also={other}" for other in others)).seconds

    @contextmanager
    def open_tasks(self, corpus: str) -> Iterator[None]:
        """The year has no tasks of its own."""
        note = self.scratch / corpus / "memory/todo.md"
        note.write_text("".join(f"- [ ] task {number}\n" for number in range(_TASKS)), encoding="utf-8")
        try:
            yield
        finally:
            note.unlink()

    def append_line(self, corpus: str = YEAR) -> None:
        newest_log = max((self.scratch / corpus).rglob("*.md"))
        with newest_log.open("a", encoding="utf-8") as log:
            log.write(f"\n{next(self.questions)} {time.time()}\n")

    def many_files(self) -> Path:
        return self._corpus(MANY_FILES, corpora.write_many_files, _FILE_COUNT)

    def index_with_front_matter(self) -> str:
        """Returns the index's name."""
        folder = self._corpus("front-matter", corpora.write_with_front_matter, _FILE_COUNT)
        self.first_update(folder)
        return folder.name

    def first_update(self, folder: Path) -> Run:
        self.rebuilt.add(folder.name)
        return self.ours_cold.first_update(folder)

    def index_for_both(self, folder: Path) -> None:
        if self._may_keep(folder.name):
            self.ours_cold.on(folder.name, "update")
        else:
            self.first_update(folder)
        if self.peer.paths(folder.name).catalog.exists():
            self.peer.on(folder.name, "update")
        else:
            self.peer.first_update(folder)

    def embed_the_year(self) -> None:
        self.index_for_both(self.scratch / YEAR)
        self.ours_cold.on(YEAR, "embed")

    def index_with_synthetic_vectors(self, entries: int) -> str:
        """Returns the index's name. The year must be embedded."""
        folder = self._corpus(f"entries-{entries}", corpora.write_entries, entries)
        index = folder.name
        is_unfinished = self.scratch / f"{index}.unfinished"  # `embed` would spend hours on the missing vectors
        if is_unfinished.exists() or not self._may_keep(index):
            is_unfinished.touch()
            update = self.first_update(folder)
            table.seconds(f"first update, {entries:,} entries", update.seconds)
            table.megabytes("  its peak memory, with the workers'", update.peak_megabytes)
            in_child(corpora.add_vectors, self.ours.paths(index), self.ours.paths(YEAR), self.models)
            is_unfinished.unlink()
            embed = self.ours_cold.on(index, "embed")
            table.seconds("embed, which finds all vectors there and only arranges them", embed.seconds)
            table.megabytes("  its peak memory", embed.peak_megabytes)
        else:
            self.ours_cold.on(index, "update")
            self.ours_cold.on(index, "embed")
        os.sync()  # or the disk would be busy while searches are timed
        return index

    def _may_keep(self, index: str) -> bool:
        if self.reuse:
            return self.ours.paths(index).catalog.exists()
        return index in self.rebuilt

    def _corpus(self, name: str, write: Callable[[Path, Path, int], None], size: int) -> Path:
        folder = self.scratch / name
        if not folder.exists():
            partial = self.scratch / f"{name}.partial"
            in_child(write, self.source, partial, size)
            partial.rename(folder)
        return folder
