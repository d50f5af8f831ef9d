"""Changing what the memory says: `correct` and `forget`."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, NamedTuple

from indexer.errors import QmdError
from indexer.notes.layers import SEMANTIC, layer_of
from indexer.notes.parse import parse_note
from qmd.config.layouts import BRANCHES
from qmd.index.places import places_on_disk
from qmd.memory import history, plaintext, wording
from qmd.memory.citations import Citation, CitedNote, cite_lines, read_citation
from qmd.memory.erasing import Doomed, Erasure
from qmd.memory.notefile import NoteFile
from qmd.memory.registry import Apply, Reply, plan_reply, verb
from qmd.memory.repeats import places_that_say
from qmd.memory.revision import Entry, Revision
from qmd.memory.verbs import tree
from qmd.memory.wording import Span
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import COVER

_MOST_LINES_SHOWN = 30
_MOST_COPIES_SHOWN = 20
_MOST_MATCHES_TRIED = 10

Cited = Annotated[str, "As a search or a review gave it, such as MEMORY.md#L12."]
Was = Annotated[str, "Words that the cited lines hold. They pick the place, and nothing changes if they are gone."]


class _Change(NamedTuple):
    note: NoteFile
    """With the change made, but not yet saved."""
    before: CitedNote
    words: Span
    revision: Revision
    headings: list[str]
    """Those above it. Their secrets are covered."""

    @property
    def citation(self) -> str:
        return cite_lines(self.note.path, self.revision.lines)

    def old_lines(self, *, covered: bool) -> list[str]:
        text = self.before.covered if covered else self.before.text
        return self.before.span_of(self.revision.lines).of(text).split("\n")

    def old_secrets(self) -> list[str]:
        span = self.before.span_of(self.revision.lines)
        return [secret.of(self.before.text) for secret in self.before.secrets if secret.overlaps(span)]


def _not_there(workspace: Workspace, citation: Citation, note: CitedNote, was: str) -> QmdError:
    refusal = f"{citation} does not hold those words, so nothing was changed"
    elsewhere = note.find(was)
    if elsewhere:
        return QmdError(f"{refusal}; they are at {note.places(elsewhere)}")
    for record in reversed(history.records(workspace)):
        if record.source == citation.path and wording.holds(record.text, was):
            place = cite_lines(record.path, record.lines)
            return QmdError(f"{refusal}; they were corrected or forgotten before, and the history has them at {place}")
    return QmdError(f"{refusal}; nor does the rest of {citation.path}, so search again")


def _change(workspace: Workspace, citation: Citation, was: str, revise: Callable[[Entry], Revision]) -> _Change:
    note = workspace.load(citation.path)
    before = CitedNote(note)
    matches = before.within(before.find(was), citation.lines)
    if not matches:
        raise _not_there(workspace, citation, before, was)
    revisions = [revise(Entry(note, before, words)) for words in matches[:_MOST_MATCHES_TRIED]]
    revision = revisions[0]
    if any((each.lines, each.new_lines) != (revision.lines, revision.new_lines) for each in revisions):
        raise QmdError(
            f"those words stand {len(matches)} times in {before.places(matches)}, so nothing was changed;"
            " give more of them, or cite one line"
        )
    headings = _headings_above(note, before, revision.lines.start)
    note.reword(revision.lines.start, revision.lines.stop, revision.new_lines)
    note.to_bytes()  # which refuses what the encoding lacks, before anything is written
    return _Change(note, before, matches[0], revision, headings)


def _headings_above(note: NoteFile, cited: CitedNote, line: int) -> list[str]:
    above: dict[int, str] = {}
    for block in note.blocks():
        if block.kind == "heading" and block.start < line:
            above = {level: title for level, title in above.items() if level < block.level}
            heading = cited.span_of(range(block.start, block.start + 1)).of(cited.covered)
            above[block.level] = wording.without_marker(heading)
    return [title for level, title in above.items() if level > 1]


def _save(workspace: Workspace, change: _Change) -> None:
    workspace.save(change.note)
    if change.note.path.startswith(f"{BRANCHES}/"):  # its title may have changed
        tree.refresh_index(workspace)


def _new_lines(workspace: Workspace, change: _Change) -> list[str]:
    """Covered as in the new note. A secret stays covered even if its label has gone."""
    masker = workspace.index.masker
    first = change.revision.lines.start
    lines = masker.cover(change.note.text).split("\n")[first : first + len(change.revision.new_lines)]
    for secret in change.old_secrets() if masker.enabled else ():
        lines = [line.replace(secret, COVER * len(secret)) for line in lines]
    return lines


def _shown(label: str, lines: list[str]) -> list[str]:
    shown = [f"  {label}: {line}" for line in lines[:_MOST_LINES_SHOWN] if line.strip()]
    if len(lines) > _MOST_LINES_SHOWN:
        shown.append(f"  and {len(lines) - _MOST_LINES_SHOWN} more lines")
    return shown


def _described(workspace: Workspace, change: _Change, action: str) -> tuple[list[str], dict[str, Any]]:
    """The plan's steps, and the same as data."""
    old = change.old_lines(covered=workspace.index.masker.enabled)
    old = [line.encode(errors="replace").decode() for line in old]
    new = _new_lines(workspace, change)
    if change.old_secrets():
        workspace.index.masker.covered += workspace.index.masker.enabled
    _warn_of_bared_secrets(workspace, change)
    place = " ".join([change.citation, " > ".join(change.headings)]).rstrip()
    steps = [f"{action} {place}", *_shown("was", old), *_shown("now", new)]
    steps += [f"  {remark}" for remark in change.revision.remarks]
    data = {
        "path": change.note.path,
        "line": change.revision.lines.start + 1,
        "citation": change.citation,
        "old": "\n".join(old).strip("\n"),
        "new": "\n".join(new),
    }
    return steps, data


def _warn_of_bared_secrets(workspace: Workspace, change: _Change) -> None:
    if not change.before.secrets:
        return
    after = CitedNote(change.note).covered
    secrets = {each.of(change.before.text) for each in change.before.secrets}
    if any(after.count(secret) > change.before.covered.count(secret) for secret in secrets):
        workspace.index.warn(
            f"this leaves a secret in {change.note.path} without the label by which it is covered; forget it too"
        )


def _carry_out(workspace: Workspace, change: _Change, action: str, *, apply: bool) -> Reply:
    """`action` is `correct` or `forget`."""
    steps, data = _described(workspace, change, action)
    path = history.current_path(workspace)
    steps.append(f"keep the old text in {path}" + ", without its secret" * bool(change.old_secrets()))
    if apply:
        old = "\n".join(change.old_lines(covered=True)).strip("\n").split("\n")
        done = {"correct": "Corrected", "forget": "Forgotten"}[action]
        history.keep(workspace, change.note.path, done, change.headings, old)
        _save(workspace, change)
    else:
        workspace.catch_up()
    others = _other_places(workspace, change)
    if others:
        steps.append(f"The old text is also in {', '.join(others)}, which stays as it is.")
    return plan_reply(steps, apply=apply, history=path, alsoIn=others, **data)


def _other_places(workspace: Workspace, change: _Change) -> list[str]:
    """Only in other notes, whose line numbers the change leaves alone."""
    text = change.before.text
    lines = change.before.span_of(change.before.lines_of(change.words))
    said = next(filter(change.words.overlaps, wording.sentences(text, lines)), change.words)
    statement = wording.without_marker_and_stamp(said.of(text))
    return places_that_say(workspace, statement, apart_from=Citation(change.note.path, None))


def _day_to_stamp(workspace: Workspace, path: str) -> date | None:
    """Today for a lasting fact. An event keeps the day on which it happened."""
    index = workspace.index
    is_dated = parse_note(workspace.load(path).text, path, index.environment.zone).dated
    collection, inner_path = next(places_on_disk(index, workspace.root / path))
    layer = layer_of(collection, inner_path, dated=is_dated, custom=index.config.layer_rules)
    return workspace.today if layer == SEMANTIC else None


def _refuse_the_history(citation: Citation) -> None:
    if history.is_history(citation.path):
        raise QmdError(f"{citation.path} is the history of old text; only `forget --erase` changes it")


@verb(writes=True, replaces=True, tool=True)
def correct(
    workspace: Workspace,
    citation: Cited,
    text: Annotated[str, "The fact as it stands today, or only the new value."],
    *,
    was: Was,
    whole: Annotated[bool, "Replace the whole list item, paragraph or row."] = False,
    apply: Apply = False,
) -> Reply:
    """Replace a fact that is wrong or out of date. The facts beside it stay, and the old text goes to a history."""
    plaintext.inline(text)  # which refuses an empty one
    cited = read_citation(workspace, citation)
    _refuse_the_history(cited)
    with workspace.locked():
        day = _day_to_stamp(workspace, cited.path)
        change = _change(workspace, cited, was, lambda entry: entry.corrected(text, whole=whole, day=day))
        if COVER * 3 in text and change.old_secrets():
            raise QmdError(
                f"the new text has {COVER} in the place of a secret, which would be lost; give only the words that"
                " change, in both the text and --was"
            )
        if change.note.to_bytes() == change.note.original:
            raise QmdError(f"{change.citation} says that already, so nothing was changed")
        return _carry_out(workspace, change, "correct", apply=apply)


@verb(writes=True, replaces=True, tool=True)
def forget(
    workspace: Workspace,
    citation: Cited,
    *,
    was: Was,
    whole: Annotated[bool, "The whole list item, paragraph or row, with what is nested under it."] = False,
    erase: Annotated[bool, "Keep no copy in the history or the index, and name those that are elsewhere."] = False,
    apply: Apply = False,
) -> Reply:
    """Take a fact out of the memory: the sentence that holds the words. It goes to a history, unless it is erased."""
    cited = read_citation(workspace, citation)
    with workspace.locked():
        if erase and history.is_history(cited.path):
            return _erase_from_the_history(workspace, cited, was, apply=apply)
        _refuse_the_history(cited)
        change = _change(workspace, cited, was, lambda entry: entry.forgotten(whole=whole))
        if erase:
            return _erase(workspace, change, apply=apply)
        return _carry_out(workspace, change, "forget", apply=apply)


def _erase(workspace: Workspace, change: _Change, *, apply: bool) -> Reply:
    steps, data = _described(workspace, change, "erase")
    before = change.before
    taken = change.revision.taken if change.revision.new_lines else before.span_of(change.revision.lines)
    erasure = Erasure(workspace, change.note, Doomed(before, change.words, taken, before.path))
    if apply:
        erasure.clear_history()
        _save(workspace, change)
        erasure.clear_index()
    return _erasure_reply(erasure, steps, data, apply=apply)


def _erase_from_the_history(workspace: Workspace, citation: Citation, was: str, *, apply: bool) -> Reply:
    note = workspace.load(citation.path)
    cited = CitedNote(note)
    records = [record for record in history.records(workspace) if record.path == citation.path]
    for words in cited.within(cited.find(was), citation.lines):
        record = next((each for each in records if cited.lines_of(words).start in each.lines), None)
        if record:
            erasure = Erasure(workspace, note, Doomed(cited, words, words, record.source))
            if apply:
                erasure.clear_history()
                erasure.clear_index()
            return _erasure_reply(erasure, [], {"path": citation.path}, apply=apply)
    raise _not_there(workspace, citation, cited, was)


def _erasure_reply(erasure: Erasure, steps: list[str], data: dict[str, Any], *, apply: bool) -> Reply:
    steps += [f"erase {cite_lines(record.path, record.lines)} from the history" for record in erasure.records]
    steps.append("clear the index of all that no note holds, as `qmd cleanup` does")
    remaining = erasure.remaining_copies(is_done=apply)
    reply = plan_reply(steps, apply=apply, copies=[copy._asdict() for copy in remaining], **data)
    lines = [f"- {copy}" for copy in remaining[:_MOST_COPIES_SHOWN]]
    if len(remaining) > _MOST_COPIES_SHOWN:
        lines.append(f"- and {len(remaining) - _MOST_COPIES_SHOWN} more, which --json lists")
    opening = "These still have it, and are not changed:" if remaining else "No other copy was found."
    closing = "Exports and backups outside the workspace, and other machines, were not searched."
    return Reply("\n".join([reply.text, opening, *lines, closing]), reply.data)
