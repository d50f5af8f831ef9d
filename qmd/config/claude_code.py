"""Where Claude Code keeps a project's conversations, and its own Markdown memory."""

import json
import re
from pathlib import Path

from indexer.errors import QmdError
from qmd.config.environment import Environment


def _home(environment: Environment) -> Path:
    return environment.path(environment.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def project_folder(environment: Environment, directory: Path) -> Path:
    """It holds the transcripts of the conversations that were started in `directory`."""
    return _home(environment) / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(directory))


def memory_folder(environment: Environment) -> Path | None:
    """That of the project in which the caller stands, if Claude Code has made one."""
    here = environment.directory.resolve()
    repository = _repository_of(here)
    settings = [(repository or here) / ".claude/settings.local.json", _home(environment) / "settings.json"]
    chosen = [environment.path(folder) for folder in map(_chosen_folder, settings) if folder]
    usual = [project_folder(environment, each) / "memory" for each in (repository, here) if each]
    return next((folder for folder in chosen[:1] or usual if folder.is_dir()), None)


def _repository_of(folder: Path) -> Path | None:
    """Its folders and worktrees share one memory."""
    for parent in (folder, *folder.parents):
        git = parent / ".git"
        if git.is_file():
            main = re.match(r"gitdir: (.*)/\.git/worktrees/", git.read_text(errors="replace"))
            return (parent / main[1]).resolve() if main else parent
        if git.is_dir():
            return parent
    return None


def _chosen_folder(settings: Path) -> str:
    if not settings.is_file():
        return ""
    try:
        return str(json.loads(settings.read_bytes()).get("autoMemoryDirectory") or "")
    except (ValueError, AttributeError) as error:
        raise QmdError(f"{settings} is not a JSON object, so Claude Code's memory cannot be found") from error
