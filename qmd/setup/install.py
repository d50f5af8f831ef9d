"""`setup --apply` and `setup --remove`, for one client."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qmd.clients import CLIENTS
from qmd.clients.base import Client, Edit, Item, Setting
from qmd.config.environment import Environment
from qmd.conversations.choices import changing_choices, read_choices
from qmd.index.opened import Index
from qmd.setup.edits import EditRecord, Files, as_json, edit_in
from qmd.setup.launch import launch_of
from qmd.texts import text


class Change(NamedTuple):
    file: Path
    action: str
    """`created`, `changed` or `deleted`."""
    subjects: list[str]


def installed_clients(environment: Environment) -> list[Client]:
    """The clients that have a folder of settings, or a program of their name on the PATH."""
    path = environment.get("PATH")
    return [each for each in CLIENTS.values() if each.home(environment).is_dir() or shutil.which(each.name, path=path)]


def install(index: Index, client: Client, *, may_write: bool, apply: bool) -> list[Change]:
    environment = index.environment
    launch = launch_of(index, QMD_WORKSPACE="", QMD_CLIENT=client.name)._replace(may_write=may_write)
    rules = text("client-rules.md") + text("client-rules-writing.md") * may_write
    edits: list[Edit] = []
    if not client.has_the_plugin(environment):
        every = [
            *client.tools(environment, launch),
            *client.hooks(environment, launch),
            *client.rules(environment, rules),
        ]
        edits = [edit for at, edit in enumerate(every) if edit not in every[:at]]  # the hooks may need the tools too
    before = _recorded_edits(environment, client)
    files = Files()
    done = before
    if list(map(edit_in, before)) != [edit_in(as_json(edit)) for edit in edits] or not all(map(files.holds, edits)):
        for each in reversed(before):
            files.undo(each)
        done = [files.make(edit) for edit in edits]
    changes = _described(files, [*before, *done])
    if apply:
        variables = {name: environment.get(name) for name in client.variables}
        variables |= {name: str(environment.path(value)) for name, value in variables.items() if os.sep in value}
        with changing_choices(environment) as choices:  # first, so that a stopped run can be undone
            choices.clients[client.name] = {"variables": variables, "launch": launch._asdict(), "edits": done}
        files.write()
    return changes


def remove(environment: Environment, client: Client, *, apply: bool) -> list[Change]:
    before = _recorded_edits(environment, client)
    files = Files()
    for each in reversed(before):
        files.undo(each)
    changes = _described(files, before)
    if apply:
        files.write()
        for folder in sorted({folder for each in before for folder in each.get("new_folders", ())}, reverse=True):
            with suppress(OSError):  # the client has put something there
                os.rmdir(folder)
        with changing_choices(environment) as choices:
            choices.clients.pop(client.name, None)
    return changes


def _recorded_edits(environment: Environment, client: Client) -> list[EditRecord]:
    return list(read_choices(environment).clients.get(client.name, {}).get("edits", []))


def _described(files: Files, done: list[EditRecord]) -> list[Change]:
    edits = [edit_in(each) for each in done if not each.get("was_there")]
    changes = []
    for file, action in files.changed().items():
        keyed = (edit for edit in edits if edit.file == file and isinstance(edit, Setting | Item))
        changes.append(Change(file, action, list(dict.fromkeys(".".join(edit.keys[:3]) for edit in keyed))))
    return changes
