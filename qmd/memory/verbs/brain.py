"""The verbs of the brain layout: events, and the entities, relations and facts whose confidence decays."""

import re
from typing import Annotated

from indexer.errors import QmdError
from indexer.notes.statements import content_terms, words_key
from qmd.config.layouts import BRAIN, EPISODIC, RAW, SEMANTIC, TITLES
from qmd.memory import events, plaintext, tables
from qmd.memory.notefile import NoteFile
from qmd.memory.registry import Apply, Group, Reply, plan_reply, saved, verb
from qmd.memory.subjects import is_same_subject
from qmd.memory.tables import Row
from qmd.memory.workspace import Workspace

Confidence = Annotated[float, "From 0 to 1."]
Kind = Annotated[str, "How fast it decays: user (0.98 a day), project (0.90) or temporary (0.70)."]

_EPISODE_SCORE = 7
_ENTITY_SCORE = 5
_SURE = 0.8
_FIRST_MENTION = 0.5


def _confidence(workspace: Workspace, value: float, kind: str) -> str:
    if not 0 <= value <= 1:
        raise QmdError(f"the confidence must be from 0 to 1, not {value}")
    if kind not in tables.DAILY_DECAY:
        raise QmdError(f"unknown kind '{kind}'; choose from {', '.join(tables.DAILY_DECAY)}")
    return tables.confidence_cell(value, kind, workspace.today)


@verb(group=Group.BRAIN, writes=True, tool=True, layout=BRAIN)
def event(
    workspace: Workspace,
    text: Annotated[str, "What happened."],
    *,
    type: Annotated[str, "Such as user_request, error or task_completion. `reflect` goes by it."] = events.PLAIN_TYPE,
    entities: Annotated[list[str] | None, "Who or what it is about."] = None,
    mood: Annotated[int, "The change in the user's mood, from -3 to 3."] = 0,
    importance: Annotated[int | None, "From 0 to 10. If left out, it is scored from the mood and the flags."] = None,
    actionable: Annotated[bool, "Something must be done about it (+3)."] = False,
    novel: Annotated[bool, "It is new (+2)."] = False,
    repeated: Annotated[bool, "It was known already (-1)."] = False,
    explicit: Annotated[bool, "The user asked that it be remembered (+5)."] = False,
    urgent: Annotated[bool, "It is urgent (+3)."] = False,
) -> Reply:
    """Record an event. All go to RAW; from importance 5 its entities go to SEMANTIC, and from 7 it is an episode."""
    if not -3 <= mood <= 3 or not 0 <= (importance or 0) <= 10:
        raise QmdError("the mood must be from -3 to 3, and the importance from 0 to 10")
    scored = 5 + 2 * abs(mood) + 3 * actionable + 2 * novel - repeated + 5 * explicit + 3 * urgent
    score = min(scored, 10) if importance is None else importance
    content = plaintext.inline(text)
    names = [plaintext.label(name) for name in entities or ()]
    now = workspace.now
    label = plaintext.label(type)
    paths = [RAW]
    with workspace.locked():
        with workspace.editing(RAW, TITLES[RAW], blind=True) as note:
            last_heading = next((line for line in reversed(note.lines) if line.startswith("## ")), "")
            if str(workspace.today) not in last_heading:
                note.append(f"## Session [{now:%Y-%m-%d %H:%M}]")
            note.append(events.raw_line(now, label, content, names, mood), as_block=False)
        if score >= _EPISODE_SCORE:
            with workspace.editing(EPISODIC, TITLES[EPISODIC], blind=True) as note:
                note.append(events.episode_lines(now, label, content, names, mood, score))
            paths.append(EPISODIC)
        if score >= _ENTITY_SCORE and names:
            with workspace.editing(SEMANTIC, TITLES[SEMANTIC]) as note:
                for name in names:
                    if not _entity_rows(note, name):
                        _add_entity(workspace, note, name, "", {}, _confidence(workspace, _FIRST_MENTION, "user"))
            paths.append(SEMANTIC)
    return Reply(f"✓ Importance {score}: saved to {', '.join(paths)}", {"importance": score, "paths": paths})


def _record_conflict(workspace: Workspace, note: NoteFile, old: str, new: str) -> None:
    note.add_to_section(tables.CONFLICTS, f"- [{workspace.today}] [OLD] {old} ⇔ [NEW] {new}")


def _saved_row(note: NoteFile, line: int, conflicts: list[str]) -> Reply:
    remark = (
        f"; it conflicts with {'; '.join(conflicts)}, which was kept and listed under Conflicts" if conflicts else ""
    )
    return saved(note, line, remark, conflicts=conflicts)


def _entity_rows(note: NoteFile, name: str) -> list[Row]:
    return [
        row
        for row in tables.read_rows(note, "Entities")
        if row.cells.get("Entity", "").casefold() == plaintext.cell(name).casefold()
    ]


def _listed(properties: dict[str, str]) -> str:
    return ", ".join(f"{key}={value}" if value else key for key, value in properties.items())


def _add_entity(
    workspace: Workspace, note: NoteFile, name: str, type_name: str, properties: dict[str, str], confidence: str
) -> int:
    values = (plaintext.cell(name), type_name, _listed(properties), confidence, str(workspace.today))
    return tables.add_row(note, "Entities", dict(zip(tables.COLUMNS["Entities"], values, strict=True)))


@verb(group=Group.BRAIN, writes=True, replaces=True, tool=True, layout=BRAIN)
def entity(
    workspace: Workspace,
    name: Annotated[str, "Its name."],
    *,
    type: Annotated[str, "Such as Person, Project or Concept."] = "",
    properties: Annotated[list[str] | None, "Each as key=value."] = None,
    confidence: Confidence = 0.9,
    kind: Annotated[
        str | None, "user, project or temporary. By default, project for a Project and otherwise user."
    ] = None,
) -> Reply:
    """Record an entity, or add to it. A changed value gets a new row and a conflict; the old row stays."""
    plaintext.inline(name)
    given = {
        key: value for item in properties or () for key, value in tables.read_properties(plaintext.cell(item)).items()
    }
    with workspace.editing(SEMANTIC, TITLES[SEMANTIC]) as note:
        latest = next(reversed(_entity_rows(note, name)), Row(-1, {}))
        type_name = plaintext.cell(type) or latest.cells.get("Type", "")
        cell = _confidence(workspace, confidence, kind or Row(0, {"Type": type_name}).kind)
        known = tables.read_properties(latest.cells.get("Properties", ""))
        changed = [key for key in given if known.get(key, given[key]) != given[key]]
        conflicts = [f"{plaintext.cell(name)}.{key}={known[key]}" for key in changed]
        for key, old in zip(changed, conflicts, strict=True):
            _record_conflict(workspace, note, old, f"{key}={given[key]}")
        if latest.cells and not changed:
            cells = {
                "Type": type_name,
                "Properties": _listed(known | given),
                "Confidence": cell,
                "Updated": str(workspace.today),
            }
            line = tables.change_row(note, latest, cells)
        else:
            line = _add_entity(workspace, note, name, type_name, known | given, cell)
    return _saved_row(note, line, conflicts)


@verb(group=Group.BRAIN, writes=True, replaces=True, tool=True, layout=BRAIN)
def relation(
    workspace: Workspace,
    subject: Annotated[str, "An entity."],
    predicate: Annotated[str, "Such as works_on."],
    object: Annotated[str, "Another entity."],
    *,
    context: Annotated[str, "A remark."] = "",
    confidence: Confidence = 0.9,
    kind: Kind = "project",
) -> Reply:
    """Record a relation between two entities, or confirm it."""
    triple = {
        name: plaintext.cell(plaintext.inline(value))
        for name, value in (("Subject", subject), ("Relation", predicate), ("Object", object))
    }
    cells = {**triple, "Context": plaintext.cell(context), "Confidence": _confidence(workspace, confidence, kind)}
    with workspace.editing(SEMANTIC, TITLES[SEMANTIC]) as note:
        for row in tables.read_rows(note, "Relations"):
            if triple.items() <= row.cells.items() and cells["Context"] in ("", row.cells.get("Context")):
                line = tables.change_row(note, row, {"Confidence": cells["Confidence"]})
                break
        else:
            line = tables.add_row(note, "Relations", cells)
    return _saved_row(note, line, [])


@verb(group=Group.BRAIN, writes=True, replaces=True, tool=True, layout=BRAIN)
def fact(
    workspace: Workspace,
    text: Annotated[str, "The statement."],
    *,
    confidence: Confidence = 0.9,
    kind: Kind = "user",
    contradicts: Annotated[str | None, "Words of an earlier fact that this one contradicts."] = None,
) -> Reply:
    """Record a fact, or count more evidence for it. One that differs from a like fact is listed as a conflict."""
    cells = {"Confidence": _confidence(workspace, confidence, kind), "Last Verified": str(workspace.today)}
    mark = "" if confidence > _SURE else f" ⚠️ 待验证({workspace.today})"
    with workspace.editing(SEMANTIC, TITLES[SEMANTIC]) as note:
        line, conflicts = _record_fact(workspace, note, text, mark, cells, contradicts)
    return _saved_row(note, line, conflicts)


def _fact_key(cell: str) -> str:
    return words_key(cell.strip('"“”'))


def _record_fact(
    workspace: Workspace, note: NoteFile, text: str, mark: str, cells: dict[str, str], contradicts: str | None
) -> tuple[int, list[str]]:
    """Add or confirm a fact. Returns its line, and the facts that it conflicts with."""
    statement = f'"{plaintext.cell(plaintext.inline(text))}"'
    terms = content_terms(text)
    rows = [(row, row.cells.get("Fact", "").partition(" ⚠")[0]) for row in tables.read_rows(note, "Facts")]
    for row, known in rows:
        if _fact_key(known) == _fact_key(statement):
            count = re.match(r"\d+", row.cells.get("Evidence Count", ""))
            confirmed = {"Fact": known + mark, "Evidence Count": str(int(count[0] if count else 1) + 1)}
            return tables.change_row(note, row, cells | confirmed), []
    if contradicts:
        conflicts = [known for _, known in rows if contradicts.casefold() in known.casefold()]
        if not conflicts:
            raise QmdError(f"no fact in {SEMANTIC} holds the words '{contradicts[:80]}'; nothing was saved")
    else:
        conflicts = [known for _, known in rows if is_same_subject(terms, content_terms(known))]
    for known in conflicts:
        _record_conflict(workspace, note, known, statement)
    return tables.add_row(note, "Facts", {"Fact": statement + mark, "Evidence Count": "1", **cells}), conflicts


@verb(group=Group.BRAIN, writes=True)
def decay(workspace: Workspace, *, apply: Apply = False) -> Reply:
    """Show the confidence that each row of SEMANTIC.md has decayed to, and write it in."""
    steps = []
    rows = []
    with workspace.editing(SEMANTIC) as note:
        for row in tables.read_rows(note):
            now = row.confidence(workspace.today)
            if now is None and row.stated is not None:
                workspace.index.warn(f"{SEMANTIC}:{row.line + 1} has no date to decay from")
            if now is None or row.stated is None or row.stated - now < 0.0005:
                continue
            subject = next(iter(row.cells.values()))
            steps.append(f"{SEMANTIC}:{row.line + 1} {subject}: {row.stated:g} → {now:.3f} ({row.kind})")
            rows.append({"line": row.line + 1, "subject": subject, "stated": row.stated, "confidence": round(now, 4)})
            if apply:
                tables.change_row(note, row, {"Confidence": tables.confidence_cell(now, row.kind, workspace.today)})
    return plan_reply(steps, apply=apply, rows=rows)
