"""A tree's branches: saving and moving notes into them, and the index that lists them."""

import re
from itertools import groupby
from urllib.parse import quote

from indexer.errors import QmdError
from indexer.notes.listing import BEGIN, END
from indexer.notes.statements import content_terms
from qmd.config.layouts import BRANCHES, PENDING, TITLES, TREE, TREE_INDEX, archive_of
from qmd.index.scope.filters import make_filters
from qmd.memory import plaintext
from qmd.memory.notefile import NoteFile
from qmd.memory.registry import Reply, saved
from qmd.memory.selection import only
from qmd.memory.subjects import is_same_subject
from qmd.memory.titles import titles_of
from qmd.memory.workspace import Workspace
from qmd.operations import search_passages

_SUGGESTIONS = 3
_COMPARED_CHARS = 2000
_COMPARED_HITS = 10
_TITLE_CHARS = 60
_TITLE_SOURCE_CHARS = 400  # a secret that starts in the title may end beyond it


def branch_path(workspace: Workspace, branch: str, name: str) -> str:
    if branch.startswith("/"):
        raise QmdError(f"'{branch}' is refused: a branch is a folder inside {BRANCHES}/, such as tech")
    return workspace.checked(f"{BRANCHES}/{branch.removeprefix(f'{BRANCHES}/').rstrip('/')}/{name}")


def _branch_of(path: str) -> str:
    return path.removeprefix(f"{BRANCHES}/").rpartition("/")[0]


def folder_prefixes(name: str | None) -> tuple[str, ...]:
    """The prefixes of the paths in the folder or branch of this name. With no name, every path matches."""
    if not name:
        return ("",)
    folder = name.strip("/")
    return f"{folder}/", f"{BRANCHES}/{folder}/"


def archive_path(workspace: Workspace, path: str) -> str:
    archive = archive_of(workspace.root)
    return workspace.free_path(archive.folder + path.removeprefix(archive.topics))


def existing_note(workspace: Workspace, path: str) -> str:
    path = workspace.checked(path)
    if not (workspace.root / path).is_file():
        raise QmdError(f"there is no note {path}; `qmd memory list` shows them")
    return path


def _neighbours(workspace: Workspace, text: str) -> tuple[list[str], list[str]]:
    """The branches nearest to a text, and the places that say much the same. By keywords, so saving loads no model."""
    index = workspace.index
    terms = content_terms(text)
    notes = workspace.documents(BRANCHES)
    paths = {each.id: path for path, each in notes.items()}
    filters = only(notes.values(), make_filters(index))
    opening = text[:_COMPARED_CHARS]
    hits = index.read(
        lambda catalog: search_passages.rank(index, catalog, opening, filters, mode="keyword", respell=False)
    ).hits
    nearest = [_branch_of(paths[hit.document.id]) for hit in hits]
    others = sorted(folder.name for folder in (workspace.root / BRANCHES).glob("*/") if not folder.name.startswith("."))
    alike = [
        f"{paths[hit.document.id]}:{hit.entry.start_line}"
        for hit in hits[:_COMPARED_HITS]
        if is_same_subject(terms, content_terms(hit.entry.text))
    ]
    return list(dict.fromkeys(filter(None, nearest)))[:_SUGGESTIONS] or others, alike[:_SUGGESTIONS]


def write_note(
    workspace: Workspace, text: str, branch: str | None, title: str | None, tags: list[str]
) -> tuple[NoteFile, int]:
    """Write text into a branch or, without one, into the pending queue. Returns the note and the line."""
    body = plaintext.block(text)
    if not title:
        opening = workspace.index.masker.mask(text.strip()[:_TITLE_SOURCE_CHARS])
        title = opening.partition("\n")[0][:_TITLE_CHARS]
    heading = plaintext.inline(title)
    name = f"{plaintext.slug(heading)}.md"
    labels = plaintext.tags(tags)
    with workspace.locked():
        if branch:
            path = branch_path(workspace, branch, name)
        else:
            path = workspace.free_path(f"{PENDING}/{workspace.today}-{name}")
        front = f"---\ntags: [{', '.join(labels)}]\n---\n" if labels else ""
        hashtags = plaintext.hashtags(labels) if workspace.exists(path) else ""
        with workspace.editing(path, f"{front}# {heading}", backup=True, blind=True) as note:
            line = note.append_section(f"{workspace.now:%Y-%m-%d %H:%M}{hashtags}", body)
        if branch:
            refresh_index(workspace)
    return note, line


def save_in_tree(workspace: Workspace, text: str, branch: str | None, title: str | None, tags: list[str]) -> Reply:
    suggestions, alike = _neighbours(workspace, text)
    note, line = write_note(workspace, text, branch, title, tags)
    remark = "".join(f"\nMuch the same is in {place}; `qmd memory merge` joins notes." for place in alike)
    if not branch:
        remark += (
            "\nNo branch was named, so it waits in the queue."
            f" Nearest branches: {', '.join(suggestions) or 'none yet'}."
            f"\nTo file it: qmd memory approve {note.path.rpartition('/')[2]} --branch BRANCH --apply"
        )
    return saved(note, line, remark, nearDuplicates=alike, suggestedBranches=[] if branch else suggestions)


def refresh_index(workspace: Workspace) -> int:
    """Rewrite the list in 10-INDEX.md, and nothing else there. Returns how many notes it names."""
    if not workspace.has_layout(TREE):
        return 0
    with workspace.editing(TREE_INDEX, TITLES[TREE_INDEX], blind=True) as note:
        notes = workspace.documents(BRANCHES)
        titles = titles_of(workspace, notes)
        lines = [BEGIN]
        for branch, paths in groupby(sorted(notes, key=lambda each: each.rpartition("/")), _branch_of):
            lines += ["", f"## {plaintext.inline(branch or BRANCHES)}", ""]
            for path in paths:
                link = re.sub(r"[^\w./-]", lambda match: quote(match[0]), path)
                lines.append(f"- [{plaintext.label(titles[path])}]({link})")
        listing = "\n".join([*lines, "", END])
        if BEGIN in note.lines and END in note.lines[note.lines.index(BEGIN) :]:
            start = note.lines.index(BEGIN)
            note.splice(start, note.lines.index(END, start) + 1, listing)
        else:
            note.append(listing)
    return len(notes)


def carry_out(workspace: Workspace, moves: dict[str, str], *, apply: bool) -> list[str]:
    """Move the notes if `apply` is set, and return the steps of the plan."""
    if apply and moves:
        with workspace.locked():
            for source, target in moves.items():
                workspace.move(source, target)
            refresh_index(workspace)
    return [f"move {source} → {target}" for source, target in moves.items()]
