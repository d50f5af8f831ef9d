"""Erasing a conversation, and leaving a project out. No file of a client is touched."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from indexer.notes.transcripts.markdown import read_markdown
from indexer.notes.transcripts.reader import Conversation
from indexer.support.locks import file_lock
from qmd.config.environment import Environment
from qmd.config.project import project_of
from qmd.conversations import folders
from qmd.conversations.choices import changing_choices
from qmd.conversations.copies import file_name
from qmd.conversations.ledger import open_ledger


def _front_matter(copy: Path) -> Conversation:
    conversation = Conversation("")
    with copy.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if re.match(rb"\s*$", line):
                break
            read_markdown(line, number, conversation)
    return conversation


def copies_of(key: str, name: str, environment: Environment) -> list[Path]:
    named = folders.all_conversations(environment).glob(f"*/*/*{file_name(name)}")
    return sorted(copy for copy in named if _front_matter(copy).key == key)


def erase(key: str, name: str, environment: Environment) -> None:
    """Deletes the copies. The choice is recorded first, so that a running `Keeper` does not write them again."""
    with changing_choices(environment) as choices:
        if key not in choices.erased:
            choices.erased.append(key)
    for copy in copies_of(key, name, environment):
        with file_lock(copy.parents[1]):
            copy.unlink(missing_ok=True)
    _delete_index(None, environment)


def _delete_index(project: Path | None, environment: Environment) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folders.cache_of(project, environment))


def exclude(folder: Path, environment: Environment) -> list[Path]:
    """Leaves out all projects in a folder. Returns the copies that stay, as all that is left of a conversation."""
    project = project_of(folder, environment)
    with changing_choices(environment) as choices:
        if str(project) not in choices.excluded:
            choices.excluded.append(str(project))
    with open_ledger(environment) as ledger:
        rows = [row for row in ledger.rows().values() if row.project and Path(row.project).is_relative_to(project)]
    staying: list[Path] = []
    for each in {project, *(Path(row.project) for row in rows)}:
        kept = folders.conversations_of(each, environment)
        if not kept.is_dir():
            continue
        with file_lock(kept):
            for row in rows:
                if row.copy and row.project == str(each) and os.path.exists(row.place):
                    (kept / row.copy).unlink(missing_ok=True)
        staying += kept.glob("*/*.md")
        _delete_index(each, environment)
    _delete_index(None, environment)
    return sorted(staying)


def include(folder: Path, environment: Environment) -> str | None:
    """Takes a project in again. Returns a folder above it that is still left out, if any."""
    project = project_of(folder, environment)
    with changing_choices(environment) as choices:
        with suppress(ValueError):
            choices.excluded.remove(str(project))
        return next(filter(project.is_relative_to, choices.excluded), None)
