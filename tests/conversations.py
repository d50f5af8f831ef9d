"""A client that is set up, and its conversations."""

import json
import re

from qmd.clients import CLIENTS
from qmd.config.environment import Environment
from qmd.index.opened import Index
from qmd.setup.install import install
from tests.transcript_lines import MOMENT, append, as_jsonl, claude


def set_up(box, *names, may_write=True):
    """As `qmd setup NAME --apply`, but it fetches no models."""
    for name in names:
        install(Index(Environment(box.root, box.env)), CLIENTS[name], may_write=may_write, apply=True)
    return box


def converse(box, name, *said, folder=None, at=MOMENT):
    """Adds to a transcript of Claude Code. The user and the assistant take turns."""
    folder = str(folder or box.root)
    lines = [claude(("user", "assistant")[turn % 2], words, at, cwd=folder) for turn, words in enumerate(said)]
    projects = box.base / "home/.claude/projects"
    return append(projects / re.sub("[^A-Za-z0-9]", "-", folder) / f"{name}.jsonl", as_jsonl(*lines))


def copies(box):
    return sorted((box.base / "home/.local/share/qmd/conversations").rglob("*.md"))


def hook(box, event, **fields):
    return box.call("hook", event, json.dumps({"session_id": "now", "cwd": str(box.root), **fields}))
