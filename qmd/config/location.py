"""Which config file and index a command means, and which folder is the memory workspace."""

import re
from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.store.paths import IndexPaths
from qmd.config.environment import Environment
from qmd.config.layouts import CONVENTIONS, LOGS, has_workspace_mark, holds_a_memory
from qmd.config.project import checkout_of, repository_of

DEFAULT_INDEX = "index"


class Location(NamedTuple):
    name: str
    config: Path
    paths: IndexPaths
    project: Path | None = None
    """The folder that holds `.qmd/`, for a project-local index."""

    @property
    def base(self) -> Path:
        """Where the config's relative paths start."""
        return self.project or self.config.parent


def is_redirected(environment: Environment, name: str | None) -> bool:
    """True if a flag or variable names the index. That outranks `.qmd/`, so a job cannot capture an agent's calls."""
    return bool(name or environment.get("QMD_CONFIG_DIR") or environment.get("INDEX_PATH"))


def project_location(project: Path) -> Location:
    folder = project / ".qmd"
    config = folder / "index.yaml" if (folder / "index.yaml").is_file() else folder / "index.yml"
    return Location(DEFAULT_INDEX, config, IndexPaths(folder / "index.sqlite"), project)


def start_folder(environment: Environment) -> Path:
    folder = environment.path(environment.get("QMD_WORKSPACE") or ".")
    if not folder.is_dir():
        raise QmdError(f"the workspace {folder} is not a folder")
    return folder


def _memory_start(environment: Environment) -> Path:
    """The folder to look from. A git worktree lacks ignored files, so one without a memory uses the main checkout."""
    start = start_folder(environment)
    checkout = None if environment.get("QMD_WORKSPACE") else checkout_of(start, environment)
    if checkout is None or (main := repository_of(checkout)) == checkout or not holds_a_memory(main):
        return start
    on_the_way = [folder for folder in (start, *start.parents) if folder.is_relative_to(checkout)]
    return start if any(map(holds_a_memory, on_the_way)) else main


def nearest_project(environment: Environment) -> Location | None:
    start = _memory_start(environment)
    folders = [start] if environment.get("QMD_WORKSPACE") else [start, *start.parents]
    return next((location for location in map(project_location, folders) if location.config.is_file()), None)


def locate(environment: Environment, name: str | None) -> Location:
    if not is_redirected(environment, name) and (project := nearest_project(environment)):
        return project
    name = name or DEFAULT_INDEX
    if "/" in name:  # a path names an index too
        name = re.sub(r"[/\\:]+", "_", str(environment.path(name))).lstrip("_")
    catalog = environment.path(environment.get("INDEX_PATH") or environment.cache_folder / f"{name}.sqlite")
    if catalog.is_dir():
        raise QmdError(f"the index {catalog} is a folder; INDEX_PATH must name a file")
    return Location(name, environment.config_folder / f"{name}.yml", IndexPaths(catalog))


def is_workspace(folder: Path) -> bool:
    return has_workspace_mark(folder) or (folder / LOGS).is_dir()


def _is_for_logs(folder: Path) -> bool:
    """True if `memory/` has a note, or nothing yet. Source code may be called `memory` too."""
    return (folder / LOGS).is_dir() and (holds_a_memory(folder) or not any((folder / LOGS).glob("[!.]*")))


def find_workspace(environment: Environment) -> Path | None:
    """The memory workspace that the caller stands in. The home folder is never one unless it is named."""
    start = _memory_start(environment)
    if environment.get("QMD_WORKSPACE"):
        return start
    for folder in (start, *start.parents):
        if folder == folder.parent or environment.is_home(folder):
            return None
        # A `memory/` beside one of the caller's distant ancestors is more likely source code than memory.
        is_near = folder == start or start.is_relative_to(folder / LOGS)
        if has_workspace_mark(folder) or (is_near and _is_for_logs(folder)):
            return folder
        if (folder / ".git").exists() and holds_a_memory(folder):
            return folder
    return None


def workspace_within(project: Path, environment: Environment) -> Path | None:
    """The memory that the caller stands in, if it lies below a project and is no part of the project's own."""
    if _memory_start(environment) == project:
        return None
    folder = find_workspace(environment)
    if folder is None or project not in folder.parents or not holds_a_memory(folder):
        return None
    return None if CONVENTIONS.is_for_memory(folder.relative_to(project).as_posix()) else folder
