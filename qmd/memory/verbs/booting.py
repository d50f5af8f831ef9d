"""`boot`: what an agent reads at the start of a conversation, for whichever layouts the workspace has."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import groupby
from typing import Annotated, NamedTuple

from indexer.dates.spans import Span
from indexer.errors import QmdError
from indexer.notes import layers
from indexer.notes.blocks import blank_comments
from indexer.notes.comments import blank_spans, dream_spans, with_empty_lines
from indexer.notes.parse import parse_note
from indexer.notes.retirement import may_retire
from indexer.text.token_cost import count_tokens, fitting_length
from qmd.config.layouts import (
    ACTIVE,
    CORE,
    DECISIONS,
    DORY,
    HOLD,
    LONG_TERM,
    RECENT_WORK,
    STAGING,
    TREE_INDEX,
    WORKING,
)
from qmd.index.scope.filters import check_count
from qmd.memory.logs import notes_of
from qmd.memory.registry import Group, Reply, verb
from qmd.memory.state import status_of
from qmd.memory.workspace import Workspace
from retrieval.reply.quoting import quoted, retired_mark

_NO_BUDGET = 2**31
_MOST_LOGS_OF_A_DAY = 3
_STATE = (HOLD, ACTIVE, DECISIONS, RECENT_WORK)
_LASTING = (CORE, TREE_INDEX, LONG_TERM)
_NOTHING = "There is nothing to start from: no log of today or yesterday, and no long-term memory."


class _Section(NamedTuple):
    path: str
    text: str
    start_line: int = 1
    is_cut: bool = False
    is_a_log: bool = False
    retired: tuple[tuple[int, int, str], ...] = ()
    """The first and last line of each retired part of the note, and the reason."""

    @property
    def end_line(self) -> int:
        return self.start_line + self.text.count("\n")

    def body(self) -> str:
        """The quoted text, with a mark above each retired part."""
        lines = quoted(self.text).split("\n")
        for first, last, reason in reversed(self.retired if self.text else ()):
            first = max(first, self.start_line)
            count = min(last, self.end_line) - first + 1
            if count > 0:
                extent = "the next line" if count == 1 else f"the next {count} lines"
                lines.insert(first - self.start_line, retired_mark(f"{reason}; {extent}"))
        return "\n".join(lines)

    def printed(self) -> str:
        if not self.text:
            return f"=== {self.path} ===\n{'…' if self.is_cut else '(empty)'}"
        if self.is_cut:
            return f"=== {self.path} ===\n{self.body()}\n(cut to lines {self.start_line}-{self.end_line})"
        return f"=== {self.path} ===\n{self.body()}"

    def to_json(self) -> dict[str, object]:
        return {"path": self.path, "startLine": self.start_line, "endLine": self.end_line}

    @property
    def tokens(self) -> int:
        return count_tokens(f"{self.printed()}\n\n")


@verb(group=Group.DORY, tool=True)
def boot(
    workspace: Workspace,
    *,
    shared: Annotated[bool, "Leave out the long-term memory, as in a conversation that others can read."] = False,
    budget: Annotated[int | None, "The most tokens of the files to return. Holds and the task are cut last."] = None,
) -> Reply:
    """Start a conversation: holds and the task, or else today's and yesterday's logs, and the long-term memory."""
    check_count("the budget", budget)
    room = budget or _NO_BUDGET
    state = [_read(workspace, path) for path in _STATE]
    lasting = [] if shared else [_read(workspace, path) for path in _LASTING]
    working = _read(workspace, WORKING)
    counts = status_of(state[0].text, state[1].text, _read(workspace, STAGING).text)
    if workspace.has_layout(DORY):
        others = [note for note in (working, *lasting) if note.path == LONG_TERM or _says_something(note)]
        sections = _in_order(state + others, room)
        text = "\n\n".join([*(section.printed() for section in sections), counts.status])
    else:
        logs = _logs_of(workspace, workspace.today) + _logs_of(workspace, workspace.today - timedelta(1))
        sections = _sharing([*_with_text([*state, working]), *logs, *_with_text(lasting)], room)
        text = "\n\n".join(section.printed() for section in sections if section.text)
    for section in sections:
        if section.is_cut:
            workspace.index.warn(f"{section.path} was cut to fit the budget", "cut")
    files = [section.path for section in sections]
    shown = [section.to_json() for section in sections if section.text]
    return Reply(text if sections else _NOTHING, {**counts._asdict(), "files": files, "shown": shown})


def _read(workspace: Workspace, path: str) -> _Section:
    try:
        text = workspace.index.masker.mask(workspace.read(path) or "")
    except QmdError as error:
        workspace.index.warn(str(error))
        return _Section(path, "")
    return _trimmed(path, with_empty_lines(text, dream_spans(text)))._replace(retired=_retired_parts(path, text))


def _retired_parts(path: str, text: str) -> tuple[tuple[int, int, str], ...]:
    entries = parse_note(text, path).entries if may_retire(text) else []
    runs = ((reason, list(run)) for reason, run in groupby(entries, lambda entry: entry.retired))
    return tuple((run[0].start_line, run[-1].end_line, reason) for reason, run in runs if reason)


def _trimmed(path: str, text: str) -> _Section:
    blank_start = text[: len(text) - len(text.lstrip())]
    return _Section(path, text.strip(), 1 + blank_start.count("\n"))


def _with_text(notes: Iterable[_Section]) -> list[_Section]:
    return list(filter(_says_something, map(_without_comments, notes)))


def _says_something(note: _Section) -> bool:
    """A new note has only its title."""
    is_only_a_title = note.text.startswith("# ") and "\n" not in note.text
    return bool(note.text) and not is_only_a_title


def _without_comments(note: _Section) -> _Section:
    """Blank out the comments, which a search does not show either. Each line keeps its number."""
    text = with_empty_lines(note.text, blank_spans(blank_comments(note.text, 0)))
    return _trimmed(note.path, "\n" * (note.start_line - 1) + text)._replace(retired=note.retired)


def _logs_of(workspace: Workspace, day: date) -> list[_Section]:
    """The logs of a day, wherever in the memory they lie. The day's own log comes first."""
    paths = [path for path in notes_of(workspace, Span(day, day)) if _is_a_log(workspace, path)]
    logs = [log._replace(is_a_log=True) for log in _with_text(_read(workspace, path) for path in paths)]
    if len(logs) > _MOST_LOGS_OF_A_DAY:
        more = len(logs) - _MOST_LOGS_OF_A_DAY
        workspace.index.warn(f"{more} more notes of {day} were left out; `qmd memory day {day}` gives all", "cut")
    return logs[:_MOST_LOGS_OF_A_DAY]


def _is_a_log(workspace: Workspace, path: str) -> bool:
    is_episodic = workspace.layer_of(path, dated=True) == layers.EPISODIC
    return is_episodic and layers.is_memory(workspace.notes, path, workspace.index.config.layer_rules)


def _in_order(notes: list[_Section], room: int) -> list[_Section]:
    """Give each note the room that it needs, and leave the rest to those after it."""
    sections = []
    for note in notes:
        sections.append(_within(note, room))
        room -= sections[-1].tokens
    return sections


def _sharing(notes: list[_Section], room: int) -> list[_Section]:
    """Share the room equally, so that a long note cannot crowd out the others. A short one leaves them its rest."""
    fitted: dict[str, _Section] = {}
    for note in sorted(notes, key=lambda each: each.tokens):
        share = room // (len(notes) - len(fitted))
        fitted[note.path] = _within(note, share)
        room -= fitted[note.path].tokens
    return [fitted[note.path] for note in notes]


def _within(note: _Section, tokens: int) -> _Section:
    if note.tokens <= tokens or not note.text:
        return note
    # The frame and the marks of retired text cost tokens too, so search for the most text that leaves room for them.
    return _cut(note, bisect_right(range(1, tokens), tokens, key=lambda room: _cut(note, room).tokens))


def _cut(note: _Section, room: int) -> _Section:
    """Keep a log's end, or another note's start, in whole lines where there is room for one."""
    if not note.is_a_log:
        kept = note.text[: fitting_length(note.text, room)]
        return note._replace(text=(kept.rpartition("\n")[0] or kept).rstrip(), is_cut=True)
    kept = note.text[len(note.text) - fitting_length(note.text[::-1], room) :]
    kept = (kept.partition("\n")[2] or kept).lstrip("\n")
    return note._replace(text=kept, start_line=note.end_line - kept.count("\n"), is_cut=True)
