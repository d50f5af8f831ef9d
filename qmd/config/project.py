"""Which project a folder belongs to: a git repository with its worktrees, or else exactly that folder."""

import os
import re
import zlib
from pathlib import Path

from qmd.config.environment import Environment


def checkout_of(folder: Path, home: Path) -> Path | None:
    """A home folder under git holds settings, and does not make one project of all that lies in it."""
    for parent in (folder, *folder.parents):
        if parent in (home, parent.parent):
            return None
        if os.path.exists(parent / ".git"):
            return parent
    return None


def repository_of(checkout: Path) -> Path:
    """For a worktree, the main checkout or the bare repository. Any other checkout is its own."""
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
    checkout = checkout_of(real, environment.home.resolve())
    return repository_of(checkout) if checkout else real


def callers_folder(environment: Environment) -> Path:
    """A desktop program starts its servers at the root or at home, so there a named workspace says more."""
    here = environment.directory
    stands_nowhere = here in (environment.home, here.parent)
    return environment.path(environment.get("QMD_WORKSPACE")) if stands_nowhere else here


def short_name(project: Path) -> str:
    """For the folders and collections that qmd keeps for it."""
    readable = re.sub(r"[\W_]+", "-", project.name).strip("-")[:30]
    return f"{readable or 'root'}-{zlib.crc32(os.fsencode(project)):08x}"
