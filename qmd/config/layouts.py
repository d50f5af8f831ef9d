"""The layouts: the ways in which agents arrange their memory. Each is one record, and a workspace may mix them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes import layers
from indexer.sources.conventions import Conventions


class AgingLog(NamedTuple):
    path: str
    kept_days: int
    archive_stem: str
    """Older entries move to a note of this name, followed by their month."""


class Archive(NamedTuple):
    topics: str
    """The folder of the notes that may grow cold."""
    folder: str


class Job(NamedTuple):
    name: str
    schedule: str
    prompt: str
    """A file of `qmd/texts`."""


class Layout(NamedTuple):
    """One way to arrange a memory. In every field, the path of a folder ends in a slash."""

    name: str
    marks: tuple[str, ...]
    """A workspace that has any of these uses the layout."""
    workspace_marks: tuple[str, ...]
    """Any folder that has one of these is a workspace."""
    starting_notes: Mapping[str, str]
    """The notes that `init` creates, each with its first line."""
    starting_folders: tuple[str, ...] = ()
    layer_patterns: Mapping[str, str] = {}
    """By layer, a regular expression that is sought in a note's lower-case path, after a leading slash."""
    memory_paths: tuple[str, ...] = ()
    """The notes and folders that hold its memory. A workspace's other files rank below them."""
    precedence: tuple[str, ...] = ()
    dot_folders: tuple[str, ...] = ()
    skipped_folders: tuple[str, ...] = ()
    vault_files: tuple[str, ...] = ()
    aging_logs: tuple[AgingLog, ...] = ()
    archive: Archive | None = None
    history_stem: str | None = None
    """Corrected and forgotten text goes to a raw note of this name, followed by the month."""
    jobs: tuple[Job, ...] = ()

    def is_used_in(self, root: Path) -> bool:
        return any((root / mark).exists() for mark in self.marks)


LONG_TERM = "MEMORY.md"
LOGS = "memory"
LOG_ARCHIVE = "memory/archive"
LEARNINGS = ".learnings/"
_DREAM_REPORTS = f"{LOGS}/dreaming/"
"""The folder of OpenClaw's generated reports."""
_DAILY_ARCHIVE = Archive(f"{LOGS}/", f"{LOG_ARCHIVE}/")
_DAILY_HISTORY = f"{LOGS}/transcripts/corrections"
_TRANSCRIPT_FOLDERS = (
    r"/(?:transcripts?|sessions|(?:session|chat|conversation|agent|raw)s?[-_. ]?transcripts?"
    rf"|chat[-_. ]?(?:logs|history)|{LOGS}/[^/]*transcripts?(?![a-z])[^/]*)/"
)

DAILY = Layout(
    name="daily",
    marks=(f"{LOGS}/",),
    workspace_marks=(LONG_TERM,),
    starting_notes={LONG_TERM: "# Long-term memory"},
    starting_folders=(f"{LOGS}/",),
    layer_patterns={layers.RAW: _TRANSCRIPT_FOLDERS, layers.SEMANTIC: r"/memory\.\w+$"},
    memory_paths=(
        LONG_TERM,
        f"{LOGS}/",
        LEARNINGS,
        "USER.md",
        "IDENTITY.md",
        "TOOLS.md",
        "TODO.md",
        "TASKS.md",
        "journal/",
        "diary/",
    ),
    dot_folders=(LEARNINGS,),
    archive=_DAILY_ARCHIVE,
    history_stem=_DAILY_HISTORY,
)

DECISION_NOTES = "memory/decisions"

SYNC = Layout(
    name="sync",
    marks=(f"{LOGS}/",),
    workspace_marks=(LONG_TERM,),
    starting_notes=DAILY.starting_notes,
    starting_folders=(f"{DECISION_NOTES}/",),
    layer_patterns={layers.SEMANTIC: r"/decisions/"},
    memory_paths=("decisions/",),
    jobs=(
        Job("Memory: Daily Sync", "0 23 * * *", "job-daily-sync.md"),
        Job("Memory: Weekly Compound", "0 22 * * 0", "job-weekly-compound.md"),
        Job("Memory: Micro-Sync", "0 10,13,16,19,22 * * *", "job-micro-sync.md"),
    ),
)

HOLD = "state/HOLD.md"
ACTIVE = "state/ACTIVE.md"
STAGING = "state/STAGING.md"
DECISIONS = "state/DECISIONS.md"
RECENT_WORK = "memory/recent-work.md"

DORY = Layout(
    name="dory",
    marks=(HOLD, ACTIVE),
    workspace_marks=(HOLD, ACTIVE),
    starting_notes={
        **DAILY.starting_notes,
        HOLD: "# Hold",
        ACTIVE: "# Active",
        STAGING: "# Staging",
        DECISIONS: "# Decisions",
        RECENT_WORK: "# Recent work",
    },
    starting_folders=(f"{LOG_ARCHIVE}/",),
    layer_patterns={layers.WORKING: r"/(?:state/(?:hold|active|decisions|staging)|memory/recent-work)\.\w+$"},
    memory_paths=("state/",),
    precedence=(HOLD, ACTIVE, DECISIONS),
    aging_logs=(AgingLog(RECENT_WORK, 2, f"{LOG_ARCHIVE}/recent-work"),),
)

BRAIN_FOLDER = ".brain"
RAW = ".brain/RAW.md"
EPISODIC = ".brain/EPISODIC.md"
SEMANTIC = ".brain/SEMANTIC.md"
WORKING = ".brain/WORKING.md"

BRAIN = Layout(
    name="brain",
    marks=(f"{BRAIN_FOLDER}/",),
    workspace_marks=(f"{BRAIN_FOLDER}/",),
    starting_notes={RAW: "# Raw log", EPISODIC: "# Episodes", SEMANTIC: "# Knowledge", WORKING: "# Working memory"},
    layer_patterns={
        layers.RAW: r"/\.brain/(?:archive/)?raw[^/]*$",
        layers.WORKING: r"/\.brain/working\.\w+$",
        layers.SEMANTIC: r"/\.brain/semantic\.\w+$",
        layers.EPISODIC: r"/\.brain/(?:archive/)?episodic[^/]*$",
    },
    memory_paths=(f"{BRAIN_FOLDER}/",),
    dot_folders=(f"{BRAIN_FOLDER}/",),
    aging_logs=(AgingLog(RAW, 7, ".brain/archive/RAW"), AgingLog(EPISODIC, 30, ".brain/archive/EPISODIC")),
    history_stem=".brain/archive/RAW-corrections",
    jobs=(
        Job("Brain: Short Reflection", "0 9-21 * * *", "job-brain-short.md"),
        Job("Brain: Deep Reflection", "30 22 * * *", "job-brain-deep.md"),
    ),
)

CORE = "00-CORE.md"
TREE_INDEX = "10-INDEX.md"
BRANCHES = "20-BRANCHES"
VAULT_STEM = "30-VAULT"
PLAIN_VAULT = f"{VAULT_STEM}.md"
ENCRYPTED_VAULT = f"{VAULT_STEM}.enc"
EVOLUTION_PREFIX = "40-"
EVOLUTION = "40-EVOLUTION-LOG"
PENDING = f"{EVOLUTION}/pending"
TREE_CONFIG = "99-SYSTEM/config.json"

TREE = Layout(
    name="tree",
    marks=(CORE, f"{BRANCHES}/"),
    workspace_marks=(CORE, f"{BRANCHES}/"),
    starting_notes={CORE: "# Core", TREE_INDEX: "# Index"},
    starting_folders=(
        *(f"{BRANCHES}/{name}/" for name in ("tech", "workflow", "projects", "preferences", "platform")),
        *(f"{EVOLUTION}/{name}/" for name in ("pending", "reviewed", "errors", "heat-reports")),
        "99-SYSTEM/",
    ),
    layer_patterns={
        layers.RAW: r"/40-evolution-log/(?:pending|rejected|expired)/",
        layers.SEMANTIC: r"/00-core\.\w+$|/20-branches/",
        layers.EPISODIC: r"/40-evolution-log/reviewed/",
    },
    memory_paths=(CORE, TREE_INDEX, f"{BRANCHES}/", f"{EVOLUTION}/", "50-ARCHIVE/"),
    skipped_folders=("99-SYSTEM/",),
    vault_files=(PLAIN_VAULT,),
    archive=Archive(f"{BRANCHES}/", "50-ARCHIVE/"),
    history_stem=f"{EVOLUTION}/rejected/corrections",
    jobs=(
        Job("Memory tree: Daily", "0 21 * * *", "job-tree-daily.md"),
        Job("Memory tree: Weekly", "30 21 * * 0", "job-tree-weekly.md"),
        Job("Memory tree: Monthly", "0 22 1 * *", "job-tree-monthly.md"),
    ),
)

LAYOUTS = {layout.name: layout for layout in (DAILY, SYNC, DORY, BRAIN, TREE)}
"""The layouts, from the plainest to the most specific."""

TITLES = {path: title for layout in LAYOUTS.values() for path, title in layout.starting_notes.items()}
"""The first line of each note that a layout starts with."""


_OLD_COPY = r".*(?:\bmemory[-_. ]+(?:\d|old|back|copy|副本)|/memory[.]\w+$|/backups?/|sync-conflict|conflicted copy)"


def _memory_pattern() -> str:
    paths = [path.lower().removesuffix("md") for layout in LAYOUTS.values() for path in layout.memory_paths]
    return f"(?!{_OLD_COPY})(?:{'|'.join(path.replace('.', '[.]') for path in paths)})"


def has_workspace_mark(folder: Path) -> bool:
    marks = {mark for layout in LAYOUTS.values() for mark in layout.workspace_marks}
    return any((folder / mark).is_dir() if mark.endswith("/") else (folder / mark).is_file() for mark in marks)


def holds_a_memory(folder: Path) -> bool:
    """True for a workspace. Source code may be called `memory` too, so that folder counts only if it has a note."""
    return has_workspace_mark(folder) or any(note.stem != "README" for note in (folder / LOGS).rglob("*.md"))


def _conventions() -> Conventions:
    every = LAYOUTS.values()
    # Raw comes first, so that a transcript stays out of recall whatever its name.
    layer_order = (layers.RAW, layers.WORKING, layers.SEMANTIC, layers.EPISODIC)
    patterns = []
    for layer in layer_order:
        own = [layout.layer_patterns[layer] for layout in every if layer in layout.layer_patterns]
        patterns.append((layer, "|".join(own)))
    return Conventions(
        dot_folders=frozenset(folder.rstrip("/") for layout in every for folder in layout.dot_folders),
        skipped_folders=frozenset(folder.rstrip("/") for layout in every for folder in layout.skipped_folders),
        vault_files=tuple(name for layout in every for name in layout.vault_files),
        layer_patterns=tuple(patterns),
        memory_pattern=_memory_pattern(),
        generated_pattern=f"/{_DREAM_REPORTS}",
        precedence=tuple(path for layout in every for path in layout.precedence),
        holds_a_memory=holds_a_memory,
    )


CONVENTIONS = _conventions()
"""The conventions of all layouts, which hold in every collection: a vault is hidden wherever it lies."""


def archive_of(root: Path) -> Archive:
    """The archive of the most specific layout in use, or else that of the daily layout."""
    archives = [layout.archive for layout in LAYOUTS.values() if layout.archive and layout.is_used_in(root)]
    return archives[-1] if archives else _DAILY_ARCHIVE


def history_stem_of(root: Path) -> str:
    """The history of the most specific layout in use, so that writing it never starts another layout."""
    stems = [layout.history_stem for layout in LAYOUTS.values() if layout.history_stem and layout.is_used_in(root)]
    return stems[-1] if stems else _DAILY_HISTORY


def create_layout(root: Path, name: str) -> list[str]:
    """Creates the layout's missing notes and folders, and returns their paths."""
    if name not in LAYOUTS:
        raise QmdError(f"unknown layout '{name}'; choose from {', '.join(LAYOUTS)}")
    layout = LAYOUTS[name]
    created = []
    for path in (*layout.starting_notes, *layout.starting_folders):
        target = root / path
        if target.exists() or target.is_symlink():
            continue
        if not target.resolve().is_relative_to(root.resolve()):
            raise QmdError(f"{path} would lie outside the workspace, through a link")
        if path.endswith("/"):
            target.mkdir(parents=True, exist_ok=True)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("x", encoding="utf-8") as file:
                file.write(f"{layout.starting_notes[path]}\n")
        created.append(path)
    return created
