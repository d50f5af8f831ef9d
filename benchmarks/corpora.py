"""Larger corpora for the speed benchmark, made from the lines of one year of daily logs.

Each function runs in a child process. `million` is imported only there, as it loads large libraries.
"""

import random
from pathlib import Path

from indexer.models.backends import Models
from indexer.store.paths import IndexPaths

_FILE_BYTES = 2000


def _prose(year: Path) -> list[str]:
    lines = (line for file in sorted(year.rglob("*.md")) for line in file.read_text(encoding="utf-8").split("\n"))
    return [line for line in lines if line.strip() and not line.startswith("#")]


def write_many_files(year: Path, folder: Path, count: int) -> None:
    lines = _prose(year)
    chance = random.Random(0)
    for number in range(count):
        text = f"# Note {number}\n"
        while len(text.encode()) < _FILE_BYTES - 100:
            text += f"\n{chance.choice(lines)}\n"
        file = folder / f"{number // 100:03}/{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")


def write_with_front_matter(year: Path, folder: Path, count: int) -> None:
    """Short notes, of which every other one is published."""
    lines = _prose(year)
    chance = random.Random(0)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        status = ("draft", "published")[number % 2]
        front = f"title: Note {number}\nstatus: {status}\ndate: 2026-03-{number % 28 + 1:02}\ntags: [t{number % 50}]"
        (folder / f"{number}.md").write_text(f"---\n{front}\n---\n{chance.choice(lines)}\n", encoding="utf-8")


def write_entries(year: Path, folder: Path, count: int) -> None:
    from benchmarks import synthetic_vectors

    synthetic_vectors.write_notes(year, folder, count)


def add_vectors(paths: IndexPaths, year_paths: IndexPaths, models: Models) -> None:
    from benchmarks import synthetic_vectors

    synthetic_vectors.add_vectors(paths, year_paths, models.embedder.spec.id)


def share_of_exact_top(paths: IndexPaths, models: Models, questions: list[str]) -> float:
    from benchmarks import synthetic_vectors

    embedder = models.embedder.load().result()
    vectors = [embedder.embed_query(question) for question in questions]
    return synthetic_vectors.share_of_exact_top(paths, models.embedder.spec.id, vectors)
