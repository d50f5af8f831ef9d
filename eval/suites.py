"""Suites: folders of workspaces, each with its notes and a `questions.jsonl`."""

import json
import os
import re
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from indexer.errors import QmdError
from indexer.notes.layers import LAYERS
from indexer.sources.decode import decode
from indexer.support.strings import letters_and_digits

QUESTIONS = "questions.jsonl"
CONVERSATIONS = "conversations"
"""The folder in which a workspace has its conversations, in the form in which qmd keeps them."""
UNASKED = "unasked"
"""The type of a request that is no question about the past, though the memory bears on it."""
_SHOWN_CHARS = 60


class Label(NamedTuple):
    path: str
    line: int
    text: str
    span: str | None

    @property
    def wording(self) -> str:
        """The letters and digits that a reply must hold to show this label, however it lays the line out."""
        return letters_and_digits(self.span or self.text)


class Case(NamedTuple):
    id: str
    question: str
    type: str
    now: date
    evidence: tuple[Label, ...]
    """The lines that answer. A question that the memory cannot answer has none."""
    layers: tuple[str, ...]
    context: tuple[str, ...] = ()
    """Words of the headings without which the evidence would mislead."""
    stale: tuple[Label, ...] = ()
    """The lines that give a superseded value. The first of the evidence then gives the newest."""
    folder: Path = Path()
    also: tuple[str, ...] = ()
    """Other wordings of the question, as a caller would give them."""


class Workspace(NamedTuple):
    folder: Path
    cases: list[Case]


def conversations_in(workspace: Path) -> list[Path]:
    """A folder of that name may hold ordinary notes."""
    files = sorted((workspace / CONVERSATIONS).glob("*.md"))
    return files if all(re.match(rb"---\s+format: ", file.read_bytes()) for file in files) else []


def load_suite(folder: Path, today: date, every: int = 1) -> list[Workspace]:
    """`folder` may also be a single workspace."""
    files = [folder / QUESTIONS]
    if not files[0].is_file():
        files = sorted(folder.glob(f"*/{QUESTIONS}"))
    if not files:
        raise QmdError(f"no {QUESTIONS} in {folder} or in a folder just inside it; docs/evaluation.md gives the format")
    return [Workspace(file.parent.resolve(), _load_cases(file, today)[::every]) for file in files]


def read_prompts(file: Path) -> list[str]:
    return [json.loads(line)["prompt"] for line in file.read_text(encoding="utf-8").splitlines()]


def _load_cases(file: Path, today: date) -> list[Case]:
    cases = []
    for number, line in enumerate(decode(file.read_bytes()).text.split("\n"), 1):
        try:
            if line.strip():
                cases.append(_case(line, file.parent, f"{file.parent.name}-{number}", today))
        except (ValueError, KeyError, OSError, QmdError) as error:
            raise QmdError(f"{file}, line {number}: {problem_in(error)}") from error
    if not cases:
        raise QmdError(f"{file} holds no questions")
    if conversations_in(file.parent):
        return [case._replace(layers=case.layers or LAYERS) for case in cases]
    return cases


def problem_in(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if isinstance(error, json.JSONDecodeError):
        return f"it is not JSON: {error}"
    return str(error)


def wrong_value(field: str, expected: str, value: object) -> ValueError:
    return ValueError(f"'{field}' must be {expected}, not {json.dumps(value, ensure_ascii=False)[:_SHOWN_CHARS]}")


def text_in(row: dict[str, Any], field: str) -> str:
    value = row[field]
    if not isinstance(value, str) or not value.strip():
        raise wrong_value(field, "a string that is not blank", value)
    return value


def _case(line: str, folder: Path, default_id: str, today: date) -> Case:
    if not line.lstrip().startswith("{") or line.rstrip().endswith(("{", ",")):
        raise ValueError("each line must be one whole JSON object, with no list around them")
    row = {field: value for field, value in json.loads(line).items() if value is not None}
    case = Case(
        id=str(row.get("id", default_id)),
        question=text_in(row, "question"),
        type=str(row.get("type", "all")),
        now=_day(row.get("now") or str(today)),
        evidence=_labels("evidence", row["evidence"], folder),
        layers=_layers(row.get("layers", [])),
        context=_wordings("context", row.get("context", [])),
        stale=_labels("stale", row.get("stale", []), folder),
        folder=folder,
        also=_wordings("also", row.get("also", [])),
    )
    if (case.context or case.stale) and not case.evidence:
        raise ValueError("a question without 'evidence' can have no 'context' or 'stale'")
    return case


def _day(value: object) -> date:
    with suppress(ValueError):
        if isinstance(value, str):
            return date.fromisoformat(value[:10])
    raise wrong_value("now", 'a date such as "2026-12-23"', value)


def _layers(items: object) -> tuple[str, ...]:
    if not isinstance(items, list) or not all(item in LAYERS for item in items):
        raise wrong_value("layers", f"a list with some of {', '.join(LAYERS)}", items)
    return tuple(items)


def _is_wording(value: object) -> bool:
    """Text without a letter or digit would be found in every reply."""
    return isinstance(value, str) and bool(letters_and_digits(value))


def _wordings(field: str, items: object) -> tuple[str, ...]:
    if not isinstance(items, list) or not all(map(_is_wording, items)):
        raise ValueError(f"'{field}' must be a list of strings, each with a letter or digit")
    return tuple(items)


def _labels(field: str, items: object, folder: Path) -> tuple[Label, ...]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"'{field}' must be a list of objects, each with a 'path' and a 'line'")
    return tuple(_label(item, folder) for item in items)


def _label(item: Any, folder: Path) -> Label:
    path = item["path"]
    number = item["line"]
    if not isinstance(path, str) or type(number) is not int:
        given = json.dumps({"path": path, "line": number}, ensure_ascii=False)
        raise ValueError(f"a 'path' must be a string, and a 'line' a whole number without quotes, not {given}")
    if not (folder / path).resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"{path} is outside the workspace")
    if not (folder / path).is_file():
        raise ValueError(f"{path} is no file in the workspace")
    path = Path(os.path.relpath(folder / path, folder)).as_posix()  # as the index spells it
    lines = decode((folder / path).read_bytes()).text.split("\n")
    if not 1 <= number <= len(lines) or not lines[number - 1].strip():
        raise ValueError(f"line {number} of {path} is blank or past its end")
    label = Label(path, number, lines[number - 1].strip(), item.get("span"))
    if path.startswith(f"{CONVERSATIONS}/") and label.text.startswith(">"):  # a message is cited by its heading
        heading = max((at for at, line in enumerate(lines[:number], 1) if line.startswith("## ")), default=number)
        label = label._replace(line=heading, text=label.text[1:].strip())
    if not _is_wording(label.text if label.span is None else label.span):
        raise ValueError(f"line {number} of {path}, or its 'span', is no text with a letter or digit")
    if label.span is not None and label.wording not in letters_and_digits(label.text):
        raise ValueError(f"the 'span' does not stand in line {number} of {path}")
    return label
