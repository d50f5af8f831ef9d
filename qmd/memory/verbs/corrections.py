"""Changing what the memory says: `correct` and `forget`."""

from datetime import date
from typing import Annotated, Any

from indexer.errors import QmdError
from indexer.notes.entry import HEADING_SEPARATOR
from indexer.notes.layers import SEMANTIC
from indexer.notes.parse import parse_note
from indexer.notes.statements import without_marker_and_stamps
from indexer.support.strings import encodable
from qmd.config.layouts import BRANCHES
from qmd.memory import plaintext, tree
from qmd.memory.editing import erasing_conversations, history, plans, refusals
from qmd.memory.editing.citations import Citation, cite_lines, read_citation
from qmd.memory.editing.clauses import sentences_in
from qmd.memory.editing.editor import Change, NoteEditor, Request
from qmd.memory.editing.erasing import CLEANUP_STEP, ErasedText, Erasure
from qmd.memory.editing.repeats import places_that_say
from qmd.memory.registry import Apply, Group, Reply, plan_reply, verb
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import MASK, Masker

_MOST_LINES_SHOWN = 30
_MOST_COPIES_SHOWN = 20

Cited = Annotated[str, "As a search or a review gave it, such as MEMORY.md#L12."]


def _save(workspace: Workspace, change: Change) -> None:
    workspace.save(change.note)
    if change.note.path.startswith(f"{BRANCHES}/"):  # its title may have changed
        tree.refresh_index(workspace)


def _new_lines(change: Change, masker: Masker) -> list[str]:
    """The new lines, masked as in the new note. A secret stays masked even if its label has gone."""
    first = change.revision.lines.start
    lines = masker.mask(change.note.text).split("\n")[first : first + len(change.revision.new_lines)]
    for secret in change.old_secrets() if masker.enabled else ():
        lines = [line.replace(secret, MASK * len(secret)) for line in lines]
    return lines


def _shown(label: str, lines: list[str]) -> list[str]:
    shown = [f"  {label}: {line}" for line in lines[:_MOST_LINES_SHOWN] if line.strip()]
    if len(lines) > _MOST_LINES_SHOWN:
        shown.append(f"  and {len(lines) - _MOST_LINES_SHOWN} more lines")
    return shown


def _described(workspace: Workspace, change: Change, action: str) -> tuple[list[str], dict[str, Any]]:
    """The plan's steps, and the same as data."""
    old = change.old_lines(masked=workspace.index.masker.enabled)
    old = [encodable(line) for line in old]
    new = _new_lines(change, workspace.index.masker)
    if change.old_secrets() and workspace.index.masker.enabled:
        workspace.index.masker.masked += 1  # so that the reply says that it masks something
    place = f"{change.citation} {HEADING_SEPARATOR.join(change.headings)}".rstrip()
    steps = [f"{action} {place}", *_shown("was", old), *_shown("now", new)]
    if change.revision.rest_stays:
        steps.append("  The rest of the entry stays; --whole takes all of it.")
    if change.revision.nested:
        steps.append(f"  What is nested under it stays: {cite_lines(change.note.path, change.revision.nested)}.")
    data = {
        "path": change.note.path,
        "line": change.revision.lines.start + 1,
        "citation": change.citation,
        "old": "\n".join(old).strip("\n"),
        "new": "\n".join(new),
    }
    return steps, data


def _carry_out(workspace: Workspace, change: Change, action: str, *, apply: bool) -> Reply:
    """Show or apply a change that keeps the old text in the history. `action` is `correct` or `forget`."""
    steps, data = _described(workspace, change, action)
    path = history.current_path(workspace)
    steps.append(f"keep the old text in {path}" + (", without its secret" if change.old_secrets() else ""))
    if apply:
        origin = history.Origin(change.note.path, change.headings, change.old_lines(masked=True))
        done = {"correct": "Corrected", "forget": "Forgotten"}[action]
        with workspace.all_or_nothing(change.note):
            history.keep(workspace, origin, done, _new_lines(change, Masker(enabled=True)))
            _save(workspace, change)
    else:
        workspace.catch_up()
    others = _other_places(workspace, change)
    if others:
        steps.append(f"The old text is also in {', '.join(others)}, which stays as it is.")
    return plan_reply(steps, apply=apply, history=path, alsoIn=others, **data)


def _other_places(workspace: Workspace, change: Change) -> list[str]:
    """The places of the old sentence in other notes, whose line numbers the change leaves alone."""
    text = change.before.text
    lines = change.before.span_of(change.before.lines_of(change.words))
    said = next(filter(change.words.overlaps, sentences_in(text, lines)), change.words)
    statement = without_marker_and_stamps(said.of(text))
    return places_that_say(workspace, statement, apart_from=Citation(change.note.path, None))


def _day_to_stamp(workspace: Workspace, path: str) -> date | None:
    """Today for a lasting fact. An event keeps the day on which it happened."""
    index = workspace.index
    is_dated = parse_note(workspace.load(path).text, path, index.environment.zone).dated
    return workspace.today if workspace.layer_of(path, dated=is_dated) == SEMANTIC else None


def _refuse_the_history(citation: Citation) -> None:
    if history.is_history(citation.path):
        raise QmdError(f"{citation.path} is the history of old text; only `forget --erase` changes it")


@verb(group=Group.CORRECT, writes=True, replaces=True, tool=True)
def correct(
    workspace: Workspace,
    citation: Cited,
    text: Annotated[str, "What takes the place of those words, exactly. It may repeat the words around them."],
    *,
    was: Annotated[str, "The words to replace, as the cited lines have them."],
    whole: Annotated[bool, "Replace the whole list item, paragraph or row."] = False,
    apply: Apply = False,
) -> Reply:
    """Replace words that are wrong or out of date, and no others. A refusal gives the arguments that would work."""
    plaintext.lines(text)  # which refuses an empty one
    cited = read_citation(workspace, citation)
    _refuse_the_history(cited)
    with workspace.locked():
        request = Request(cited, was, text, whole, apply=apply, day=_day_to_stamp(workspace, cited.path))
        return _carry_out(workspace, plans.planned(workspace, request), "correct", apply=apply)


@verb(group=Group.CORRECT, writes=True, replaces=True, tool=True)
def forget(
    workspace: Workspace,
    citation: Cited,
    *,
    was: Annotated[str, "All the words to take out: a whole clause, sentence or item of the cited lines."] = "",
    whole: Annotated[bool, "The whole list item, paragraph or row, with what is nested under it."] = False,
    erase: Annotated[bool, "Keep no copy in the history or the index, and name those that are elsewhere."] = False,
    apply: Apply = False,
) -> Reply:
    """Take the named words out of the memory, or with `erase` a whole conversation. A refusal says what would work."""
    if place := erasing_conversations.cited(workspace.index, citation):
        return erasing_conversations.forget(workspace, place, citation, erase=erase, apply=apply)
    cited = read_citation(workspace, citation)
    request = Request(cited, was, None, whole, erase, apply)
    with workspace.locked():
        if erase and history.is_history(cited.path):
            return _erase_from_the_history(workspace, request)
        _refuse_the_history(cited)
        change = plans.planned(workspace, request)
        if erase:
            return _erase(workspace, change, apply=apply)
        return _carry_out(workspace, change, "forget", apply=apply)


def _erase(workspace: Workspace, change: Change, *, apply: bool) -> Reply:
    steps, data = _described(workspace, change, "erase")
    before, revision = change.before, change.revision
    entry = before.span_of(revision.lines) if revision.new_lines else revision.taken
    origin = history.Origin(before.path, change.headings, entry.of(before.masked).split("\n"))
    text = ErasedText(before, change.words, revision.taken, origin, is_whole_entry=not revision.rest_stays)
    erasure = Erasure(workspace, change.note, text)
    if apply:
        erasure.clear_history()
        _save(workspace, change)
        erasure.clear_index()
    return _erasure_reply(erasure, steps, data, apply=apply)


def _erase_from_the_history(workspace: Workspace, request: Request) -> Reply:
    citation = request.citation
    note = workspace.load(citation.path)
    editor = NoteEditor(note)
    records = [record for record in history.records(workspace) if record.path == citation.path]
    matches = editor.matches(request)
    found = [(each, words) for words in matches for each in records if editor.cited.line_of(words) in each.lines]
    if not found:
        raise refusals.not_there(workspace, editor, request)
    record, words = found[-1]
    erasure = Erasure(workspace, note, ErasedText(editor.cited, words, words, record.origin, record=record))
    if any(each not in erasure.records for each, _ in found):
        places = {each.lines.start: Citation(each.path, each.lines) for each, _ in found}
        ways = [(f"For {each}", request._replace(citation=each)) for each in places.values()]
        reason = "those words stand in the records of several entries, so nothing was erased"
        raise refusals.refusal(workspace, editor, reason, ways)
    if request.apply:
        erasure.clear_history()
        erasure.clear_index()
    return _erasure_reply(erasure, [], {"path": citation.path}, apply=request.apply)


def _erasure_reply(erasure: Erasure, steps: list[str], data: dict[str, Any], *, apply: bool) -> Reply:
    steps += [f"erase {cite_lines(record.path, record.lines)} from the history" for record in erasure.records]
    steps.append(CLEANUP_STEP)
    remaining = erasure.copies(is_done=apply)
    reply = plan_reply(steps, apply=apply, copies=[copy._asdict() for copy in remaining], **data)
    lines = [f"- {copy}" for copy in remaining[:_MOST_COPIES_SHOWN]]
    if len(remaining) > _MOST_COPIES_SHOWN:
        lines.append(f"- and {len(remaining) - _MOST_COPIES_SHOWN} more, which --json lists")
    opening = "These still have it, and are not changed:" if remaining else "No other copy was found."
    closing = "Exports and backups outside the workspace, and other machines, were not searched."
    return Reply("\n".join([reply.text, opening, *lines, closing]), reply.data)
