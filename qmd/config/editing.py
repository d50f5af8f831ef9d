"""Changing the config file: one writer at a time, keeping its comments and the keys that we do not know."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from indexer.errors import QmdError, one_line
from indexer.sources.globs import DEFAULT_MASK
from indexer.support.atomic import write_atomically
from indexer.support.locks import file_lock
from qmd.config import trust
from qmd.config.environment import Environment
from qmd.config.git_ignore import ignore_the_index
from qmd.config.loading import (
    WORKSPACE_COLLECTION,
    load_config,
    read_source,
)
from qmd.config.location import Location, is_workspace, project_location

_UNWRAPPED_WIDTH = 4096


@contextmanager
def edited_config(location: Location, environment: Environment) -> Iterator[Any]:
    """Yields the file's data, which has a `collections` mapping, and saves it afterwards."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    ignore_the_index(location)
    with file_lock(location.config.with_name(f".{location.config.name}.lock")):
        was_trusted = trust.is_trusted(location, load_config(location, environment), environment, by_variable=False)
        source = read_source(location.config)
        yaml = YAML()
        yaml.preserve_quotes = True
        yaml.width = _UNWRAPPED_WIDTH
        try:
            data = yaml.load(source) or {}
        except YAMLError as error:
            raise QmdError(f"{location.config}: {one_line(error)}; correct the file") from error
        text = io.StringIO()
        if not data and source.lstrip().startswith("#") and "{" not in source:
            text.write(source.rstrip() + "\n")  # the parser keeps no comments of a file that has nothing else
        data["collections"] = data.get("collections") or {}
        for name in list(data["collections"]):
            if not isinstance(name, str):
                data["collections"][str(name)] = data["collections"].pop(name)
        yield data
        yaml.dump(data, text)
        write_atomically(location.config.resolve(), text.getvalue().encode(), 0o600)
        if was_trusted:  # the user made this change themselves
            trust.approve(location, load_config(location, environment), environment)


def path_for_config(folder: Path, location: Location) -> str:
    """The folder as the config should name it: relative inside a project, so that the project can move."""
    project = location.project
    return folder.relative_to(project).as_posix() if project and folder.is_relative_to(project) else str(folder)


def add_workspace(location: Location, environment: Environment, folder: Path) -> None:
    """Makes `folder` the one collection of notes, unless there is one already."""
    with edited_config(location, environment) as data:
        if load_config(location, environment).of_notes:
            return
        if WORKSPACE_COLLECTION in data["collections"]:
            raise QmdError(f"the workspace needs the name '{WORKSPACE_COLLECTION}'; run `qmd collection rename`")
        data["collections"][WORKSPACE_COLLECTION] = {"path": path_for_config(folder, location), "pattern": DEFAULT_MASK}


def refuse_home(environment: Environment, folder: Path) -> None:
    if environment.is_home(folder):
        raise QmdError(
            "Refusing to initialize a local index in $HOME; run `qmd init` in a project, or use `qmd collection add`"
        )


def init_project(environment: Environment, folder: Path, *, share_config: bool = False) -> Location:
    refuse_home(environment, folder)
    location = project_location(folder)
    ignore_the_index(location, share_config=share_config)
    if is_workspace(folder) or environment.get("QMD_WORKSPACE"):
        add_workspace(location, environment, folder)
    elif not location.config.exists():
        write_atomically(location.config, b"collections: {}\n", 0o600)
    return location
