"""Suites: folders of workspaces, each with its notes and a `questions.jsonl`."""

import json
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from indexer.errors import QmdError
from indexer.sources.decode import decode

QUESTIONS = "questions.jsonl"


class Label(NamedTuple):
    path: str
    line: int
    text: str
    span: str | None


class Case(NamedTuple):
    id: str
    question: str
    type: str
    now: date
    evidence: tuple[Label, ...]
    """Empty for a question that the memory cannot answer."""
    layers: tuple[str, ...]


class Workspace(NamedTuple):
    folder: Path
    cases: list[Case]


def load_suite(folder: Path, today: date, every: int = 1) -> list[Workspace]:
    """`folder` may also be a single workspace."""
    files = [folder / QUESTIONS]
    if not files[0].is_file():
        files = sorted(folder.glob(f"*/{QUESTIONS}"))
    if not files:
        raise QmdError(f"no {QUESTIONS} in {folder} or in a folder just inside it; docs/evaluation.md gives the format")
    return [Workspace(file.parent.resolve(), _load_cases(file, today)[::every]) for file in files]


def _load_cases(file: Path, today: date) -> list[Case]:
    cases = []
    for number, line in enumerate(decode(file.read_bytes()).text.split("\n"), 1):
        try:
            if line.strip():
                cases.append(_case(json.loads(line), file.parent, f"{file.parent.name}-{number}", today))
        except (ValueError, KeyError, TypeError, AttributeError, OSError, QmdError) as error:
            raise QmdError(f"{file}, line {number}: {problem_in(error)}") from error
    if not cases:
        raise QmdError(f"{file} holds no questions")
    return cases


def problem_in(error: Exception) -> str:
    """A `KeyError` gives only the key."""
    return f"it lacks {error}" if isinstance(error, KeyError) else str(error)


def _case(row: Any, folder: Path, default_id: str, today: date) -> Case:
    now = date.fromisoformat(row["now"][:10]) if row.get("now") else today
    labels = tuple(_label(item, folder) for item in row["evidence"])
    return Case(
        str(row.get("id", default_id)),
        str(row["question"]),
        str(row.get("type", "all")),
        now,
        labels,
        tuple(row.get("layers", ())),
    )


def _label(item: Any, folder: Path) -> Label:
    path = item["path"]
    number = item["line"]
    if not (folder / path).resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"{path} is outside the workspace")
    lines = decode((folder / path).read_bytes()).text.split("\n")
    if not 1 <= number <= len(lines) or not lines[number - 1].strip():
        raise ValueError(f"line {number} of {path} is blank or past its end")
    return Label(path, number, lines[number - 1].strip(), item.get("span"))
