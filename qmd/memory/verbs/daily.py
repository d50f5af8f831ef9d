"""The verbs of the daily layout, and `save`, which writes where the workspace's layout says."""

import calendar
from dataclasses import replace
from datetime import timedelta
from typing import Annotated

from indexer.errors import QmdError
from indexer.notes.comments import dream_spans, with_empty_lines
from indexer.notes.entry import FACT_SEPARATOR
from indexer.notes.layers import SEMANTIC
from qmd.config.layouts import CORE, DAILY, LONG_TERM, TITLES, TREE
from qmd.index.places import read_note
from qmd.index.scope.filters import read_span
from qmd.memory import plaintext, tree
from qmd.memory.editing import repeats
from qmd.memory.editing.citations import Citation
from qmd.memory.editing.outline import is_a_separator
from qmd.memory.logs import When, log_path, notes_of
from qmd.memory.registry import Group, Reply, saved, verb
from qmd.memory.workspace import Workspace
from qmd.operations import get_note, search_passages
from retrieval.reply.quoting import quoted

_LONG_TERM_BYTES = 10 * 1024
_ADMITTED_TOTAL = 8
_ADMITTED_TOTAL_WITH_A_3 = 6
_DAY_CHARS = 24_000
_EVERY_LINE = 100_000


def _append(
    workspace: Workspace, path: str, text: str, tags: list[str] | None = None, section: str | None = None
) -> Reply:
    hashtags = plaintext.hashtags(plaintext.tags(tags or []))
    body = plaintext.inline(text) if section else plaintext.block(text)
    is_log = path == log_path(workspace.today)
    title = f"# {workspace.today}" if is_log else TITLES.get(path)
    with workspace.editing(path, title, blind=True, backup=workspace.has_layout(TREE) and not is_log) as note:
        if section:
            stamp = f"{workspace.now:%H:%M}" if is_log else f"[{workspace.today}]"
            line = note.add_to_section(plaintext.inline(section), f"- {stamp} {body}{hashtags}")
        elif not is_log and any(map(is_a_separator, note.lines)):
            last = next(each for each in reversed(note.lines) if each.strip())
            if not is_a_separator(last):
                note.append(FACT_SEPARATOR, as_block=False)
            line = note.append(f"[{workspace.today}] {body}{hashtags}", as_block=False)
        else:
            stamp = f"{workspace.now:%H:%M:%S}" if is_log else f"{workspace.now:%Y-%m-%d %H:%M}"
            line = note.append_section(stamp + hashtags, body)
    if path == LONG_TERM and (size := len(note.to_bytes())) > _LONG_TERM_BYTES:
        workspace.index.warn(
            f"{LONG_TERM} is {size / 1024:.1f} KB, past 10 KB; `qmd memory review` finds what could go"
        )
    return _with_repeats(workspace, saved(note, line), body)


def _with_repeats(workspace: Workspace, reply: Reply, body: str) -> Reply:
    """Cite where the memory had the text already. This follows the save, which a broken index must not prevent."""
    first = reply.data["line"] - 1
    written = range(first, first + body.count("\n") + 1)
    places = repeats.places_that_say(workspace, body, apart_from=Citation(reply.data["path"], written))
    remark = f"\nThe memory held this already: {', '.join(places)}" if places else ""
    return Reply(reply.text + remark, {**reply.data, "alreadyIn": places})


def _long_term_path(workspace: Workspace) -> str:
    return CORE if workspace.has_layout(TREE) and not workspace.exists(LONG_TERM) else LONG_TERM


def _is_admitted(score: str) -> bool:
    parts = [part.strip() for part in score.split(",")]
    if len(parts) != 4 or not set(parts) <= set("0123"):
        raise QmdError("the score is four numbers from 0 to 3, for durability, reuse, impact and uniqueness: 3,2,2,1")
    total = sum(map(int, parts))
    return total >= _ADMITTED_TOTAL or ("3" in parts and total >= _ADMITTED_TOTAL_WITH_A_3)


@verb(writes=True, tool=True)
def save(
    workspace: Workspace,
    text: Annotated[str, "What to remember."],
    *,
    long_term: Annotated[bool, "To MEMORY.md."] = False,
    to: Annotated[str | None, "To this note of the workspace."] = None,
    section: Annotated[str | None, "As a list item under this heading."] = None,
    tags: Annotated[list[str] | None, "Tags."] = None,
    score: Annotated[
        str | None,
        "Durability, reuse, impact and uniqueness, each 0 to 3, as in 3,2,2,1. Enough admits it to MEMORY.md.",
    ] = None,
    branch: Annotated[str | None, "In a memory tree: the branch, such as tech or projects/shop."] = None,
    title: Annotated[
        str | None, "In a memory tree: the note's title. An existing note of that title is added to."
    ] = None,
) -> Reply:
    """Save text: to today's log, unless told otherwise."""
    if sum(map(bool, (long_term or score, to, branch))) > 1:
        raise QmdError("choose one place: long-term memory, a path or a branch")
    if score and not _is_admitted(score):
        reply = _append(workspace, log_path(workspace.today), text, tags)
        first, *rest = reply.text.split("\n")
        lines = [f"{first}; its score is too low for {LONG_TERM}", *rest]
        return Reply("\n".join(lines), {**reply.data, "admitted": False})
    if long_term or score or to:
        path = workspace.checked(to) if to else _long_term_path(workspace)
        return _append(workspace, path, text, tags, section)
    if branch or (workspace.has_layout(TREE) and not section and (title or not workspace.has_layout(DAILY))):
        reply = tree.save_in_tree(workspace, text, branch, title, tags or [])
        return _with_repeats(workspace, reply, plaintext.block(text))
    if title:
        raise QmdError("a title names a note in a branch; give the branch too")
    return _append(workspace, log_path(workspace.today), text, tags, section)


@verb(group=Group.HIDDEN, writes=True, tool="daily_append")
def daily_append(workspace: Workspace, content: Annotated[str, "What to record."]) -> Reply:
    """Add to today's log, under the time of day."""
    return _append(workspace, log_path(workspace.today), content)


@verb(group=Group.HIDDEN, writes=True, tool="longterm_append")
def longterm_append(workspace: Workspace, content: Annotated[str, "What to keep for good."]) -> Reply:
    """Add a lasting fact, preference or decision to MEMORY.md."""
    return _append(workspace, _long_term_path(workspace), content)


def _without_dreams(workspace: Workspace, path: str, room: int) -> get_note.Excerpt:
    """Read a note without the dreams that OpenClaw wrote into it, which take none of the room."""
    file = str(workspace.root / path)
    dreams = dream_spans(read_note(workspace.index, get_note.resolve(workspace.index, file)) or "")
    for start, end in dreams:
        room += (end - start) * (start <= room)
    excerpt = get_note.memory_get(workspace.index, file, lines=_EVERY_LINE, most_chars=room)
    return replace(excerpt, text=with_empty_lines(excerpt.text, dreams))


def _read_days(workspace: Workspace, when: str | None) -> Reply:
    span = read_span(when or workspace.today, workspace.today)
    notes = notes_of(workspace, span)
    texts: dict[str, str] = {}
    room = _DAY_CHARS
    for path in notes:
        if room <= 0:
            workspace.index.warn(f"{len(notes) - len(texts)} more notes were left out; ask for fewer days", "cut")
            break
        excerpt = _without_dreams(workspace, path, room)
        text = quoted(excerpt.text)
        if len(notes) > 1:
            text = f"[{path}]\n{text}"
        if excerpt.next_from:
            text += f"\n[{path} goes on at line {excerpt.next_from}; use memory_get]"
        texts[path] = text
        room = 0 if excerpt.truncated else room - len(excerpt.text)
    data = {"date": str(span.first), "until": str(span.last), "paths": list(texts)}
    if not texts:
        data["status"] = "not_found"
    label = str(span.first) if span.days == 1 else f"{span.first} to {span.last}"
    return Reply("\n\n".join(texts.values()) or f"No log for {label}.", data)


@verb()
def day(workspace: Workspace, date: When = None) -> Reply:
    """Print a day's log."""
    return _read_days(workspace, date)


@verb(group=Group.HIDDEN, tool="daily_get")
def daily_get(workspace: Workspace, date: When = None) -> Reply:
    """Read the log of a day."""
    return _read_days(workspace, date)


@verb(group=Group.HIDDEN, tool="longterm_search")
def longterm_search(workspace: Workspace, query: Annotated[str, "A question or keywords."]) -> Reply:
    """Search long-term memory, leaving out the daily logs."""
    found = search_passages.memory_search(workspace.index, query, {"layers": [SEMANTIC]})
    return Reply(found.as_text(), {"results": found.to_json()["results"], "tokens": found.tokens})


@verb(tool="time_context")
def time_context(workspace: Workspace) -> Reply:
    """Tell the user's local date, time and weekday."""
    now = workspace.now
    weekday = calendar.day_name[now.weekday()]
    names = f"{weekday}, 周{'一二三四五六日'[now.weekday()]}"
    data = {
        "now": now.isoformat(timespec="seconds"),
        "date": str(now.date()),
        "weekday": weekday,
        "timezone": now.tzname(),
    }
    return Reply(f"Now: {now:%Y-%m-%d %H:%M:%S %z} ({names}). Yesterday was {now.date() - timedelta(1)}.", data)
