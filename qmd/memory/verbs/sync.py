"""The verbs of the sync layout: decisions, the checkpoint and recent activity."""

import re
from datetime import datetime, timedelta
from typing import Annotated

from indexer.notes.layers import USUAL_LAYERS
from indexer.store.catalog import Catalog
from qmd.config.layouts import DECISION_NOTES, DECISIONS, DORY, SYNC
from qmd.index.scope.filters import check_count, make_filters, read_span
from qmd.memory import plaintext
from qmd.memory.logs import When, replace_in_log
from qmd.memory.registry import Reply, saved, verb
from qmd.memory.selection import hits_at, packed
from qmd.memory.state import Session, add_stamped
from qmd.memory.workspace import Workspace
from qmd.operations import recalled, search_passages

_MINUTES_IN = {"m": 1, "h": 60}


@verb(writes=True, tool=True)
def decide(
    workspace: Workspace,
    title: Annotated[str, "The decision, in a few words."],
    *,
    choice: Annotated[str | None, "What was chosen."] = None,
    reason: Annotated[str | None, "Why."] = None,
    background: Annotated[str | None, "Why a decision was needed."] = None,
    options: Annotated[list[str] | None, "The options that were weighed."] = None,
    session: Session = "main",
) -> Reply:
    """Record a decision, in memory/decisions/ or as a line of state/DECISIONS.md."""
    heading = plaintext.inline(title)
    listed = "\n".join(f"{number}. {plaintext.inline(option)}" for number, option in enumerate(options or (), 1))
    sections = {
        "选项": listed,
        "最终选择": choice and plaintext.block(choice),
        "原因": reason and plaintext.block(reason),
    }
    fields = [f"**日期**: {workspace.today}"]
    if background:
        fields.append(f"**背景**: {plaintext.inline(background)}")
    replies = []
    with workspace.locked():
        if not workspace.has_layout(DORY) or reason or background or options:
            path = workspace.free_path(f"{DECISION_NOTES}/{workspace.today}_{plaintext.slug(title)}.md")
            with workspace.editing(path, f"# 决策: {heading}") as note:
                for part in ["\n".join(fields), *(f"## {name}\n\n{body}" for name, body in sections.items() if body)]:
                    note.append(part)
            replies.append(saved(note, 1))
        if workspace.has_layout(DORY):
            replies.append(add_stamped(workspace, DECISIONS, " — ".join(filter(None, [title, choice])), session))
    return Reply("\n".join(reply.text for reply in replies), replies[0].data)


@verb(writes=True, replaces=True, tool=True, layout=SYNC)
def checkpoint(workspace: Workspace, text: Annotated[str, "The whole summary."], *, date: When = None) -> Reply:
    """Replace the `## 检查点摘要` section of a day's log."""
    return replace_in_log(workspace, date, "检查点摘要", plaintext.block(text))


def _cutoff(workspace: Workspace, since: str) -> datetime:
    age = re.fullmatch(r"(\d{1,4})([mh])", since.strip())
    if age:
        return workspace.now - timedelta(minutes=int(age[1]) * _MINUTES_IN[age[2]])
    return datetime.combine(read_span(since, workspace.today).first, datetime.min.time())


@verb(tool=True, layout=SYNC)
def recent(
    workspace: Workspace,
    *,
    since: Annotated[str, "An age such as 3h or 7d, or a date."] = "7d",
    budget: Annotated[int, "The most tokens to return; the newest entries are kept."] = 8000,
) -> Reply:
    """List what was recorded lately, oldest first."""
    check_count("the budget", budget)
    index = workspace.index
    cutoff = _cutoff(workspace, since)
    search_passages.prepare(index)
    workspace.catch_up()
    filters = make_filters(index, {"layers": USUAL_LAYERS, "since": cutoff.date(), "until": workspace.today})

    def work(catalog: Catalog) -> list[recalled.RecalledPassage]:
        hits = hits_at(index, catalog, catalog.entry_ids(filters, 4 * budget))
        # An entry without a time of day may be from any hour of its day.
        hits = [hit for hit in hits if (hit.entry.day, hit.entry.time or "24") >= (cutoff.date(), f"{cutoff:%H:%M}")]
        hits.sort(key=lambda hit: (hit.entry.day, hit.entry.time or "", hit.id), reverse=True)
        passages, left_out = packed(index, catalog, hits, budget)
        if left_out:
            index.warn(f"{left_out} entries did not fit the budget; raise it, or shorten the period", "cut")
        return sorted(passages, key=lambda each: (each.date, each.path, each.start_line))

    found = recalled.Recall(results=index.read(work), warnings=[])
    data = {"since": f"{cutoff:%Y-%m-%dT%H:%M}", "results": found.to_json()["results"], "tokens": found.tokens}
    return Reply(found.as_text() if found.results else f"Nothing since {cutoff:%Y-%m-%d %H:%M}.", data)
