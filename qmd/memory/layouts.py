"""The files that each memory system starts with, and telling which systems a workspace uses."""

from pathlib import Path

from indexer.errors import QmdError

LONG_TERM = "MEMORY.md"
HOLD, ACTIVE, STAGING, DECISIONS = (f"state/{name}.md" for name in ("HOLD", "ACTIVE", "STAGING", "DECISIONS"))
RECENT_WORK = "memory/recent-work.md"
RAW, EPISODIC, SEMANTIC, WORKING = (f".brain/{name}.md" for name in ("RAW", "EPISODIC", "SEMANTIC", "WORKING"))
CORE, TREE_INDEX, BRANCHES, EVOLUTION = "00-CORE.md", "10-INDEX.md", "20-BRANCHES", "40-EVOLUTION-LOG"
PENDING = f"{EVOLUTION}/pending"

TITLES = {
    LONG_TERM: "# Long-term memory",
    HOLD: "# Hold",
    ACTIVE: "# Active",
    STAGING: "# Staging",
    DECISIONS: "# Decisions",
    RECENT_WORK: "# Recent work",
    RAW: "# Raw log",
    EPISODIC: "# Episodes",
    SEMANTIC: "# Knowledge",
    WORKING: "# Working memory",
    CORE: "# Core",
    TREE_INDEX: "# Index",
}
_LAYOUTS = {
    "daily": (LONG_TERM, "memory/"),
    "sync": (LONG_TERM, "memory/decisions/"),
    "dory": (LONG_TERM, HOLD, ACTIVE, STAGING, DECISIONS, RECENT_WORK, "memory/archive/"),
    "brain": (RAW, EPISODIC, SEMANTIC, WORKING),
    "tree": (
        CORE,
        TREE_INDEX,
        *(f"{BRANCHES}/{name}/" for name in ("tech", "workflow", "projects", "preferences", "platform")),
        *(f"{EVOLUTION}/{name}/" for name in ("pending", "reviewed", "errors", "heat-reports")),
        "99-SYSTEM/",
    ),
}
_MARKS = {
    "daily": ("memory",),
    "sync": ("memory",),
    "dory": (HOLD, ACTIVE),
    "brain": (".brain",),
    "tree": (CORE, BRANCHES),
}


def layouts_in(root: Path) -> set[str]:
    """A workspace may mix them."""
    return {name for name, marks in _MARKS.items() if any((root / mark).exists() for mark in marks)}


def create_layout(root: Path, name: str) -> list[str]:
    """Returns the paths that were new."""
    if name not in _LAYOUTS:
        raise QmdError(f"unknown layout '{name}'; choose from {', '.join(_LAYOUTS)}")
    created = []
    for path in _LAYOUTS[name]:
        target = root / path
        if target.exists() or target.is_symlink():
            continue
        if not target.resolve().is_relative_to(root.resolve()):
            raise QmdError(f"{path} would lie outside the workspace, through a link")
        (target if path.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
        if not path.endswith("/"):
            with target.open("x", encoding="utf-8") as file:
                file.write(f"{TITLES[path]}\n")
        created.append(path)
    return created
