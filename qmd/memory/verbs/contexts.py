"""Prompt-ready contexts: `recall` in layers, and `load` from a tree."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from indexer.errors import QmdError
from indexer.notes.layers import EPISODIC, LAYERS, RAW, SEMANTIC, WORKING, place_in
from indexer.store.catalog import Catalog, Document, Filters
from indexer.text.token_cost import CITATION_TOKENS, count_tokens
from qmd.config.layouts import ACTIVE, BRANCHES, CONVENTIONS, CORE, HOLD, TREE, TREE_INDEX
from qmd.index import freshness, heat
from qmd.index.conversation_scope import with_conversations
from qmd.index.filters import check_count, make_filters
from qmd.index.opened import Index
from qmd.memory import tables
from qmd.memory.registry import Reply, verb
from qmd.memory.selection import hits_at, is_bare_heading, packed
from qmd.memory.verbs.reports import note_heats
from qmd.memory.workspace import Workspace
from qmd.operations import search_passages
from qmd.operations.recalled import RecalledPassage, quote_of
from retrieval.hits import Hit
from retrieval.rank.weights import TUNED
from retrieval.reply import text_form
from retrieval.reply.compose import room_for_passages, verdict_on
from retrieval.reply.packing import strong, worthwhile
from retrieval.reply.text_form import Quote
from retrieval.reply.units import Unit, alone
from retrieval.request import Ranking

PRESETS = {"micro": 600, "short": 1000, "deep": 1800}
LAYER_TITLES = {WORKING: "Working memory", SEMANTIC: "Knowledge", EPISODIC: "Episodes", RAW: "Raw log"}
_LATEST_EPISODES = 3
_MOST_ENTRIES = 2000
_DEEPEST_LOAD = 5
_MOST_NAMED_OMISSIONS = 5
_RAW_SHARE = 0.25
_SPARK_IDLE_DAYS = 7
_MOST_SPARKS = 3


def _shown(workspace: Workspace, quote: Quote, previous: Quote | None) -> str:
    text = text_form.printed(quote, previous)
    if not quote.header:
        return text
    confidences = []
    for line in quote.snippet.split("\n"):
        value = tables.row_of(quote.header, line).confidence(workspace.today)
        if value is not None:
            confidences.append(f"{value:.2f}")
    if not confidences:
        return text
    return f"{text}\n(confidence today: {', '.join(confidences)})"


def cited_section(
    workspace: Workspace,
    catalog: Catalog,
    title: str,
    hits: Sequence[Hit],
    budget: int,
    unit_of: Callable[[Hit], Unit] = alone,
) -> tuple[str, list[RecalledPassage]]:
    """Titles and citations count against the budget too."""
    allowance = budget
    while allowance > CITATION_TOKENS:
        passages, _ = packed(workspace.index, catalog, hits, allowance, unit_of)
        quotes = text_form.by_file([quote_of(passage) for passage in passages])
        text = f"## {title}\n\n{text_form.as_text(quotes, show=partial(_shown, workspace))}\n\n"
        if count_tokens(text) <= budget:
            return (text, passages) if passages else ("", [])
        allowance = min(allowance, sum(passage.tokens for passage in passages)) - (count_tokens(text) - budget)
    return "", []


def working_hits(workspace: Workspace, catalog: Catalog, filters: Filters, related: list[Hit]) -> list[Hit]:
    """Holds first, then the task and decisions. Within a file: what bears on the question, then the newest."""
    ids = catalog.entry_ids(filters._replace(layers=(WORKING,)), _MOST_ENTRIES)
    relevant = {hit.id for hit in related}
    hits = [hit for hit in hits_at(workspace.index, catalog, ids) if not is_bare_heading(hit)]
    return sorted(
        hits,
        key=lambda hit: (
            place_in(CONVENTIONS.precedence, hit.document.path),
            hit.id not in relevant,
            hit.entry.day is not None,
        ),
    )


def latest_episodes(workspace: Workspace, catalog: Catalog, filters: Filters) -> list[Hit]:
    episodic = filters._replace(layers=(EPISODIC,))
    until_today = episodic._replace(until=workspace.today)
    ids = catalog.entry_ids(until_today, _MOST_ENTRIES) or catalog.entry_ids(episodic, _MOST_ENTRIES)
    hits = [hit for hit in hits_at(workspace.index, catalog, ids) if not is_bare_heading(hit)]
    hits.sort(key=lambda hit: (str(hit.entry.day or ""), hit.entry.time or "", hit.id), reverse=True)
    return hits[:_LATEST_EPISODES]


def context_reply(sections: list[tuple[str, list[RecalledPassage]]], budget: int, **data: Any) -> Reply:
    text = "".join(text for text, _ in sections).rstrip()
    results = [passage.to_json() for _, passages in sections for passage in passages]
    return Reply(text, {"results": results, "tokens": count_tokens(text), "budget": budget, **data})


def _strong(ranking: Ranking) -> list[Hit]:
    """For the verbs that name or warm a whole note, which a stray hit must not do."""
    return strong(ranking) if ranking.confidence >= TUNED.hopeless else []


def _chance_shown(index: Index, ranking: Ranking, passages: list[RecalledPassage]) -> float:
    path_of = search_passages.path_finder(index)
    lines = {(each.path, line) for each in passages for line in range(each.start_line, each.end_line + 1)}
    shown = [hit for hit in ranking.hits if (path_of(hit.document), hit.entry.start_line) in lines]
    if ranking.is_a_listing:
        return float(len(shown) == len(ranking.hits))
    return sum(ranking.chances[hit.id] for hit in shown)


@verb(tool=True)
def recall(
    workspace: Workspace,
    query: Annotated[str, "The question, or the user's message."],
    *,
    preset: Annotated[str | None, "micro (600 tokens), short (1000) or deep (1800)."] = None,
    budget: Annotated[int | None, "The most tokens to return. 900 if neither this nor a preset is given."] = None,
    raw: Annotated[bool, "Also search the raw log."] = False,
) -> Reply:
    """Build a cited context for a prompt: working memory, related knowledge, and the latest and related episodes."""
    index = workspace.index
    settings = workspace.index.config.settings
    sizes = PRESETS | {str(size): size for size in PRESETS.values()}
    if preset is not None and preset not in sizes:
        raise QmdError(f"unknown preset '{preset}'; choose from {', '.join(PRESETS)}")
    check_count("the budget", budget)
    total = budget or (sizes[preset] if preset else sum(settings.shares))
    raw_share = _RAW_SHARE if raw else 0.0
    search_passages.prepare(index)
    filters = make_filters(index, {"layers": LAYERS if raw else ()})
    freshness.catch_up(index, filters.collections)

    def work(catalog: Catalog) -> Reply:
        ranking = search_passages.rank(
            index, catalog, query, with_conversations(index, catalog, filters) if raw else filters
        )
        related = worthwhile(ranking)
        room = room_for_passages(ranking, total)
        scale = room * (1 - raw_share) / max(sum(settings.shares), 1)
        shares = {layer: int(share * scale) for layer, share in settings.shares._asdict().items()}
        hits = {
            layer: [hit for hit in related if hit.document.layer == layer and not is_bare_heading(hit)]
            for layer in LAYERS
        }
        hits[WORKING] = working_hits(workspace, catalog, filters, related)
        hits[EPISODIC] = [*hits[EPISODIC][:1], *latest_episodes(workspace, catalog, filters), *hits[EPISODIC][1:]]
        sections = [
            cited_section(workspace, catalog, LAYER_TITLES[layer], hits[layer], share, ranking.unit_of)
            for layer, share in shares.items()
        ]
        left = room - sum(count_tokens(text) for text, _ in sections)
        sections.append(cited_section(workspace, catalog, LAYER_TITLES[RAW], hits[RAW], left, ranking.unit_of))
        warn_of_unshown_holds(workspace, hits[WORKING], sections[0][1])
        shown = _chance_shown(index, ranking, [passage for _, passages in sections for passage in passages])
        verdict = verdict_on(ranking, total, shown if related else None)
        if any(text for text, _ in sections):
            sections.append((verdict.line, []))
        return context_reply(sections, total, confidence=verdict.level, unknownTerms=verdict.unknown_terms)

    reply = index.read(work)
    return replace(reply, text=reply.text or "Nothing in memory bears on this.")


def _is_hold(path: str) -> bool:
    return place_in([HOLD], path) == 0


def warn_of_unshown_holds(workspace: Workspace, hits: list[Hit], shown: list[RecalledPassage]) -> None:
    lines = {line for each in shown if _is_hold(each.path) for line in range(each.start_line, each.end_line + 1)}
    missing = sum(_is_hold(hit.document.path) and hit.entry.start_line not in lines for hit in hits)
    if missing:
        workspace.index.warn(f"{missing} holds did not fit; read {HOLD} before acting", "cut")


def _sparks(workspace: Workspace, documents: dict[str, Document], hits: list[Hit]) -> list[dict[str, Any]]:
    paths = {document.id: path for path, document in documents.items() if path not in (CORE, TREE_INDEX)}
    related = dict.fromkeys(
        paths[hit.document.id] for hit in hits if hit.document.id in paths and hit.document.layer == SEMANTIC
    )
    notes = note_heats(workspace, {path: documents[path] for path in related})
    forgotten = [note for note in notes if note.band == "cold" and note.idle_days >= _SPARK_IDLE_DAYS]
    return [note.to_json() for note in forgotten[:_MOST_SPARKS]]


def _spark_lines(found: list[dict[str, Any]]) -> list[str]:
    return [
        f"Spark: {spark['path']} bears on this, and has not been used for {spark['idleDays']} days." for spark in found
    ]


@verb(tool=True, layout=TREE)
def sparks(workspace: Workspace, query: Annotated[str, "The question or task at hand."]) -> Reply:
    """Name the cold notes that bear on a question."""
    documents = workspace.documents()
    index = workspace.index
    ranking = index.read(lambda catalog: search_passages.rank(index, catalog, query, make_filters(index)))
    found = _sparks(workspace, documents, _strong(ranking))
    return Reply("\n".join(_spark_lines(found)) or "No cold note bears on this.", {"sparks": found})


@verb(tool=True, layout=TREE)
def load(
    workspace: Workspace,
    query: Annotated[str, "A topic, or the name of a branch."],
    *,
    depth: Annotated[int | None, "How many folders deep into the branches to go: 3 by default, at most 5."] = None,
    budget: Annotated[int, "The most tokens to return."] = 2000,
) -> Reply:
    """Load the core, the index and the branches that match a topic. Loading warms a note."""
    check_count("the budget", budget)
    index = workspace.index
    deepest = int(min(workspace.config.max_load_depth, _DEEPEST_LOAD))
    if depth is None:
        depth = int(min(workspace.config.load_depth, deepest))
    if not 1 <= depth <= deepest:
        raise QmdError(f"the depth must be from 1 to {deepest}, not {depth}")
    documents = workspace.documents()
    branches = {path: each for path, each in documents.items() if path.startswith(f"{BRANCHES}/")}
    filters = make_filters(index)._replace(documents=tuple(each.id for each in branches.values()) or (0,))
    freshness.catch_up(index, filters.collections)
    ranking = index.read(lambda catalog: search_passages.rank(index, catalog, query, filters))
    strong_hits = _strong(ranking)
    paths = {document.id: path for path, document in branches.items()}
    named = [
        path for path in branches if f"/{query.strip('/ ')}/".casefold() in path.rpartition(".")[0].casefold() + "/"
    ]
    matching = list(
        dict.fromkeys([*named, *(paths[hit.document.id] for hit in strong_hits if hit.document.id in paths)])
    )
    within = [path for path in matching if path.count("/") - 1 <= depth]
    found_sparks = _sparks(workspace, documents, strong_hits)

    def work(catalog: Catalog) -> Reply:
        def whole(*names: str) -> list[Hit]:
            ids = [
                each.id
                for name in names
                if name in documents
                for each in catalog.entries_of(documents[name].id)
                if each.key
            ]
            return hits_at(index, catalog, ids[: 4 * budget])

        holds = [hit for hit in whole(HOLD, ACTIVE) if not is_bare_heading(hit)]
        best = [hit for hit in strong_hits if paths.get(hit.document.id) in within]
        parts = (
            ("Holds and task", holds, 0.15),
            ("Core", whole(CORE), 0.35),
            ("Index", whole(TREE_INDEX), 0.25),
            ("Branches", best + whole(*within), 1.0),
        )
        sections: list[tuple[str, list[RecalledPassage]]] = []
        for title, hits, share in parts:
            left = budget - sum(count_tokens(text) for text, _ in sections)
            sections.append(cited_section(workspace, catalog, title, hits, int(left * share)))
        warn_of_unshown_holds(workspace, holds, sections[0][1])
        cited = {passage.path for _, passages in sections for passage in passages}
        loaded = [
            path
            for path in (CORE, TREE_INDEX, *within)
            if path in documents and search_passages.shortest_path(index, documents[path]) in cited
        ]
        return context_reply(
            sections,
            budget,
            loaded=loaded,
            omitted=[path for path in matching if path not in loaded],
            sparks=found_sparks,
        )

    reply = index.read(work)
    for path in reply.data["loaded"]:
        heat.record_access(index, workspace.notes, path, workspace.read(path) or "")
    omitted = reply.data["omitted"]
    if omitted:
        listed = ", ".join(omitted[:_MOST_NAMED_OMISSIONS])
        if len(omitted) > _MOST_NAMED_OMISSIONS:
            listed += ", …"
        index.warn(f"beyond the depth or the budget: {listed}", "cut")
    with_sparks = "\n\n".join([reply.text, *_spark_lines(found_sparks)])
    text = with_sparks if count_tokens(with_sparks) <= budget else reply.text
    return replace(reply, text=text or "Nothing matches that topic.", data={**reply.data, "tokens": count_tokens(text)})
