"""Changing the config file: one writer at a time, keeping its comments and the keys that we do not know."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from indexer.errors import QmdError
from indexer.sources.globs import DEFAULT_MASK, matcher
from indexer.support.atomic import write_atomically
from indexer.support.locks import file_lock
from qmd.config import trust
from qmd.config.environment import Environment
from qmd.config.git_ignore import ignore_the_index
from qmd.config.loading import (
    WORKSPACE_COLLECTION,
    UnknownCollectionError,
    check_name,
    load_config,
    mask_for,
    read_source,
)
from qmd.config.location import Location, is_workspace, project_location

_UNWRAPPED_WIDTH = 4096


@contextmanager
def _editing(location: Location, environment: Environment) -> Iterator[Any]:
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
            raise QmdError(f"{location.config}: {' '.join(str(error).split())[:200]}; correct the file") from error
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


def _collection_in(data: Any, name: str) -> Any:
    if name not in data["collections"]:
        raise UnknownCollectionError(name)
    return data["collections"][name]


def add_collection(
    location: Location, environment: Environment, folder: Path, name: str, mask: str, *, transcripts: bool = False
) -> None:
    check_name(name)
    matcher(mask)
    if not folder.is_dir():
        problem = "is not a directory" if folder.exists() else "does not exist"
        kind = "transcripts" if transcripts else "notes"
        raise QmdError(f"Collection path {problem}: {folder}; name a folder of {kind}")
    with _editing(location, environment) as data:
        if name in data["collections"]:
            raise QmdError(f"Collection '{name}' already exists. Use a different name with --name <name>")
        for other in load_config(location, environment).collections.values():
            if (other.collection.root, other.collection.mask) == (str(folder), mask_for(mask, transcripts=transcripts)):
                raise QmdError(f"A collection already exists for this path and pattern ('{other.collection.name}')")
        fields: dict[str, object] = {"path": _spelled(folder, location), "pattern": mask}
        if transcripts:
            fields["transcripts"] = True
            if mask == DEFAULT_MASK:  # given the pattern, an older qmd would index the files whole, as notes
                del fields["pattern"]
        data["collections"][name] = fields


def remove_collection(location: Location, environment: Environment, name: str) -> None:
    with _editing(location, environment) as data:
        _collection_in(data, name)
        del data["collections"][name]


def rename_collection(location: Location, environment: Environment, old: str, new: str) -> None:
    check_name(new)
    with _editing(location, environment) as data:
        _collection_in(data, old)
        if new in data["collections"]:
            raise QmdError(f"Collection name already exists: {new}; choose another")
        data["collections"][new] = data["collections"].pop(old)


def set_collection_field(location: Location, environment: Environment, name: str, field: str, value: object) -> None:
    """None removes the field, which restores its default."""
    with _editing(location, environment) as data:
        _set_or_remove(_collection_in(data, name), field, value)


def set_global_context(location: Location, environment: Environment, text: str | None) -> None:
    with _editing(location, environment) as data:
        _set_or_remove(data, "global_context", text)


def _set_or_remove(fields: Any, name: str, value: object) -> None:
    if value is None:
        fields.pop(name, None)
    else:
        fields[name] = value


def add_context(location: Location, environment: Environment, name: str, folder: str, text: str) -> None:
    with _editing(location, environment) as data:
        fields = _collection_in(data, name)
        fields["context"] = fields.get("context") or {}
        keys = _keys_for(folder, fields["context"]) or [folder]
        fields["context"][keys[0]] = text


def remove_context(location: Location, environment: Environment, name: str, folder: str) -> None:
    with _editing(location, environment) as data:
        contexts = _collection_in(data, name).get("context") or {}
        keys = _keys_for(folder, contexts)
        if not keys:
            raise QmdError(f"No context found for: qmd://{name}/{folder}; `qmd context list` shows them")
        for key in keys:
            del contexts[key]


def _keys_for(folder: str, contexts: Any) -> list[Any]:
    """A key may spell its folder with or without slashes at the ends."""
    return [key for key in contexts if str(key).strip("/") == folder.strip("/")]


def _spelled(folder: Path, location: Location) -> str:
    """Relative inside a project, so that the project can move."""
    project = location.project
    return folder.relative_to(project).as_posix() if project and folder.is_relative_to(project) else str(folder)


def add_workspace(location: Location, environment: Environment, folder: Path) -> bool:
    """Make `folder` the one collection of notes, unless there is one already."""
    with _editing(location, environment) as data:
        if load_config(location, environment).of_notes:
            return False
        if WORKSPACE_COLLECTION in data["collections"]:
            raise QmdError(f"the workspace needs the name '{WORKSPACE_COLLECTION}'; run `qmd collection rename`")
        data["collections"][WORKSPACE_COLLECTION] = {"path": _spelled(folder, location), "pattern": DEFAULT_MASK}
    return True


def refuse_home(environment: Environment, folder: Path) -> None:
    if folder.resolve() == environment.home.resolve():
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
