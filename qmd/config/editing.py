"""Changing the config file: one writer at a time, keeping its comments and the keys that we do not know."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from indexer.errors import QmdError
from indexer.sources.globs import DEFAULT_MASK, matcher
from indexer.support.atomic import make_private_folder, write_atomically
from indexer.support.locks import file_lock
from qmd.config import trust
from qmd.config.environment import Environment
from qmd.config.loading import check_name, load_config, read_source
from qmd.config.location import Location, is_workspace, project_location

WORKSPACE_COLLECTION = "workspace"
_PROJECT_GITIGNORE = (
    b"# The index is rebuilt from the notes; only the config is worth keeping.\n*\n!index.yml\n!index.yaml\n"
)


@contextmanager
def edited(location: Location, environment: Environment) -> Iterator[Any]:
    """Yields the file's data, which has a `collections` mapping, and saves it afterwards."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    with file_lock(location.config.with_name(f".{location.config.name}.lock")):
        was_trusted = trust.is_trusted(location, load_config(location, environment), environment, by_variable=False)
        yaml, source = YAML(), read_source(location.config)
        yaml.preserve_quotes, yaml.width = True, 4096
        try:
            data = yaml.load(source)
        except YAMLError as error:
            raise QmdError(f"{location.config}: {' '.join(str(error).split())[:200]}; correct the file") from error
        only_comments = (
            source.rstrip() + "\n" if not data and source.lstrip().startswith("#") and "{" not in source else ""
        )
        data = data or {}
        data["collections"] = data.get("collections") or {}
        for name in [name for name in data["collections"] if not isinstance(name, str)]:
            data["collections"][str(name)] = data["collections"].pop(name)
        yield data
        text = io.StringIO()
        yaml.dump(data, text)
        write_atomically(location.config.resolve(), (only_comments + text.getvalue()).encode(), 0o600)
        if was_trusted:  # the user made this change themselves
            trust.approve(location, load_config(location, environment), environment)


def collection_in(data: Any, name: str) -> Any:
    if name not in data["collections"]:
        raise QmdError(f"Collection not found: {name}; `qmd collection list` shows the names")
    return data["collections"][name]


def add_collection(location: Location, environment: Environment, folder: Path, name: str, mask: str) -> None:
    check_name(name)
    matcher(mask)
    if not folder.is_dir():
        problem = "is not a directory" if folder.exists() else "does not exist"
        raise QmdError(f"Collection path {problem}: {folder}; name a folder of notes")
    with edited(location, environment) as data:
        if name in data["collections"]:
            raise QmdError(f"Collection '{name}' already exists. Use a different name with --name <name>")
        for other in load_config(location, environment).collections.values():
            if (other.collection.root, other.collection.mask) == (str(folder), mask):
                raise QmdError(f"A collection already exists for this path and pattern ('{other.collection.name}')")
        data["collections"][name] = {"path": _spelled(folder, location), "pattern": mask}


def remove_collection(location: Location, environment: Environment, name: str) -> None:
    with edited(location, environment) as data:
        collection_in(data, name)
        del data["collections"][name]


def _spelled(folder: Path, location: Location) -> str:
    """Relative inside a project, so that the project can move."""
    project = location.project
    return folder.relative_to(project).as_posix() if project and folder.is_relative_to(project) else str(folder)


def add_workspace(location: Location, environment: Environment, folder: Path) -> bool:
    """Make `folder` the one collection, unless there is one already."""
    with edited(location, environment) as data:
        if data["collections"]:
            return False
        data["collections"][WORKSPACE_COLLECTION] = {
            "path": _spelled(folder, location),
            "pattern": DEFAULT_MASK,
            "ignore": ["skills/**"],
        }
    return True


def refuse_home(environment: Environment, folder: Path) -> None:
    if folder.resolve() == environment.home.resolve():
        raise QmdError(
            "Refusing to initialize a local index in $HOME; run `qmd init` in a project, or use `qmd collection add`"
        )


def init_project(environment: Environment, folder: Path) -> Location:
    refuse_home(environment, folder)
    location = project_location(folder)
    make_private_folder(location.config.parent)
    if is_workspace(folder) or environment.get("QMD_WORKSPACE"):
        add_workspace(location, environment, folder)
    elif not location.config.exists():
        write_atomically(location.config, b"collections: {}\n", 0o600)
    ignore_file = location.config.with_name(".gitignore")
    if not ignore_file.exists():
        ignore_file.write_bytes(_PROJECT_GITIGNORE)
    return location
