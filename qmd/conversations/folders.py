"""Where qmd keeps what belongs to a project, outside its checkout."""

from pathlib import Path

from indexer.support.atomic import make_private_folder
from qmd.config.environment import Environment
from qmd.config.project import short_name


def all_conversations(environment: Environment) -> Path:
    return environment.data_folder / "conversations"


def conversations_of(project: Path, environment: Environment) -> Path:
    return all_conversations(environment) / short_name(project)


def notes_of(project: Path, environment: Environment) -> Path:
    """The folder of notes for a project that has none of its own."""
    return environment.data_folder / "notes" / short_name(project)


def all_caches(environment: Environment) -> Path:
    return environment.cache_folder / "projects"


def cache_of(project: Path | None, environment: Environment) -> Path:
    """The cache folder of a project, or with None that of all projects together."""
    return all_caches(environment) / (short_name(project) if project else "all")


def make(folder: Path) -> None:
    """Creates a project's folder. Its parent is private too, since that lists the projects."""
    make_private_folder(folder.parent)
    make_private_folder(folder)
