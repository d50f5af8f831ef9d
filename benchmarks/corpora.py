"""Larger corpora for the speed benchmark, made from the lines of one year of daily logs.

Each function runs in a child process. `synthetic_vectors` is imported only there, as it loads large libraries.
"""

import random
import re
from itertools import count
from pathlib import Path

from indexer.models.backends import Models
from indexer.notes.parse import parse_note
from indexer.store.paths import IndexPaths

_FILE_BYTES = 2000
_YEARS = 25
_BORROWED_CHARS = 8


def _is_prose(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")


def _prose(year: Path) -> list[str]:
    lines = (line for file in sorted(year.rglob("*.md")) for line in file.read_text(encoding="utf-8").split("\n"))
    return list(filter(_is_prose, lines))


def write_many_files(year: Path, folder: Path, files: int) -> None:
    lines = _prose(year)
    rng = random.Random(0)
    for number in range(files):
        text = f"# Note {number}\n"
        while len(text.encode()) < _FILE_BYTES - 100:
            text += f"\n{rng.choice(lines)}\n"
        _write(folder / f"{number // 100:03}/{number}.md", text)


def write_with_front_matter(year: Path, folder: Path, files: int) -> None:
    """Short notes, of which every other one is published."""
    lines = _prose(year)
    rng = random.Random(0)
    for number in range(files):
        status = ("draft", "published")[number % 2]
        front = f"title: Note {number}\nstatus: {status}\ndate: 2026-03-{number % 28 + 1:02}\ntags: [t{number % 50}]"
        _write(folder / f"{number}.md", f"---\n{front}\n---\n{rng.choice(lines)}\n")


def write_entries(year: Path, folder: Path, entries: int) -> None:
    """Copies of the year, spread over 25 years, until they hold about this many entries.

    Each copy's number is in its titles and each line gets a few words from elsewhere, so no two share a vector.
    """
    notes = {file: file.read_text(encoding="utf-8") for file in sorted(year.rglob("*.md"))}
    sizes = {file: len(parse_note(text, file.name, None).entries) for file, text in notes.items()}
    if not any(sizes.values()):
        raise ValueError(f"there are no notes in {year}")
    prose = _prose(year)
    rng = random.Random(0)

    def varied(line: str, copy: int) -> str:
        if _is_prose(line):
            return f"{line} {rng.choice(prose)[-_BORROWED_CHARS:]}"
        return f"{line} {copy}" if line.startswith("# ") else line

    written = 0
    for copy in count():
        for source, text in notes.items():
            if written >= entries:
                return
            lines = [varied(line, copy) for line in _moved_back(text, copy % _YEARS).split("\n")]
            _write(folder / f"memory/{copy}" / _moved_back(source.name, copy % _YEARS), "\n".join(lines))
            written += sizes[source]


def _moved_back(text: str, years: int) -> str:
    return re.sub(r"\b\d{4}(?=-\d\d-\d\d)", lambda match: str(int(match[0]) - years), text)


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def add_vectors(paths: IndexPaths, year_paths: IndexPaths, models: Models) -> None:
    from benchmarks import synthetic_vectors

    synthetic_vectors.add_vectors(paths, year_paths, models.embedder.spec.id)


def index_recall(paths: IndexPaths, models: Models, questions: list[str]) -> float:
    from benchmarks import synthetic_vectors

    embedder = models.embedder.load().result()
    vectors = [embedder.embed_query(question) for question in questions]
    return synthetic_vectors.index_recall(paths, models.embedder.spec.id, vectors)
