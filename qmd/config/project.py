"""Which project a folder belongs to: a git repository with its worktrees, or else exactly that folder."""

import os
import re
import zlib
from pathlib import Path

from qmd.config.environment import Environment


def checkout_of(folder: Path, environment: Environment | None = None) -> Path | None:
    """The git checkout that holds the folder. The environment's home does not count, as it only holds settings."""
    for parent in (folder, *folder.parents):
        if parent == parent.parent or (environment and environment.is_home(parent)):
            return None
        if os.path.exists(parent / ".git"):
            return parent
    return None


def repository_of(checkout: Path) -> Path:
    """The main checkout or bare repository of a worktree. Any other checkout is its own repository."""
    git = checkout / ".git"
    if not git.is_file():
        return checkout
    linked = re.fullmatch(r"gitdir: (.*)/worktrees/[^/]+\s*", os.fsdecode(git.read_bytes()))
    if not linked:
        return checkout
    common = (checkout / linked[1]).resolve()
    return common.parent if common.name == ".git" else common


def project_of(folder: str | Path, environment: Environment) -> Path:
    real = Path(os.path.realpath(folder))
    checkout = checkout_of(real, environment)
    return repository_of(checkout) if checkout else real


def callers_folder(environment: Environment) -> Path:
    """The current directory. Desktop programs start servers at the root or at home, where `QMD_WORKSPACE` counts."""
    here = environment.directory
    stands_nowhere = here == here.parent or environment.is_home(here)
    return environment.path(environment.get("QMD_WORKSPACE")) if stands_nowhere else here


def short_name(project: Path) -> str:
    """The project's name in the folders and collections that qmd keeps for it."""
    readable = re.sub(r"[\W_]+", "-", project.name).strip("-")[:30]
    return f"{readable or 'root'}-{zlib.crc32(os.fsencode(project)):08x}"
