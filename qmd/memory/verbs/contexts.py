"""The verbs that build a context for a prompt: `recall` in layers, and `load` from a tree, with its `sparks`."""

from dataclasses import replace
from typing import Annotated, Any

from indexer.errors import QmdError
from indexer.notes.layers import EPISODIC, LAYERS, RAW, SEMANTIC, WORKING
from indexer.store.catalog import Catalog, Document
from indexer.text.token_cost import count_tokens
from qmd.config.layouts import ACTIVE, BRANCHES, CORE, HOLD, TREE, TREE_INDEX
from qmd.index import freshness, heat
from qmd.index.scope.conversation_scope import with_conversations
from qmd.index.scope.filters import check_count, make_filters
from qmd.memory.context import LAYER_TITLES, PRESETS, Context, latest_episodes, working_hits
from qmd.memory.note_heat import note_heats
from qmd.memory.registry import Group, Reply, verb
from qmd.memory.selection import hits_at, only, without_headings
from qmd.memory.workspace import Workspace
from qmd.operations import search_passages
from retrieval.hits import Hit
from retrieval.rank.ranking import Ranking
from retrieval.rank.weights import TUNED
from retrieval.reply.compose import room_for_passages, share_shown, verdict_on
from retrieval.reply.packing import strong, worthwhile

_DEEPEST_LOAD = 5
_MOST_NAMED_OMISSIONS = 5
_RAW_SHARE = 0.25
_SPARK_IDLE_DAYS = 7
_MOST_SPARKS = 3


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
    shares = index.config.settings.shares
    if preset is not None and preset not in PRESETS:
        raise QmdError(f"unknown preset '{preset}'; choose from {', '.join(PRESETS)}")
    check_count("the budget", budget)
    total = budget or (PRESETS[preset] if preset else sum(shares))
    search_passages.prepare(index)
    filters = make_filters(index, {"layers": LAYERS if raw else ()})
    freshness.catch_up(index, filters.collections)

    def work(catalog: Catalog) -> Reply:
        searched = with_conversations(index, catalog, filters) if raw else filters
        ranking = search_passages.rank(index, catalog, query, searched)
        related = worthwhile(ranking)
        hits = {layer: without_headings(hit for hit in related if hit.document.layer == layer) for layer in LAYERS}
        hits[WORKING] = working_hits(workspace, catalog, filters, related)
        hits[EPISODIC][1:1] = latest_episodes(workspace, catalog, filters)
        context = Context(workspace, catalog, room_for_passages(ranking, total))
        scale = context.room * (1 - _RAW_SHARE * raw) / max(sum(shares), 1)
        for layer, share in shares._asdict().items():
            context.add_section(LAYER_TITLES[layer], hits[layer], share * scale, ranking.unit_of)
        context.add_section(LAYER_TITLES[RAW], hits[RAW], context.room, ranking.unit_of)
        verdict = verdict_on(ranking, total, share_shown(ranking, context.passages) if related else None)
        if context.text:
            context.add_text(verdict.line)
        return context.reply(total, confidence=verdict.level, unknownTerms=verdict.unknown_terms)

    reply = index.read(work)
    return replace(reply, text=reply.text or "Nothing in memory bears on this.")


def _strong(ranking: Ranking) -> list[Hit]:
    """The hits that are good enough to name or warm a whole note, which a stray hit must not do."""
    return strong(ranking) if ranking.confidence >= TUNED.hopeless else []


def _sparks(workspace: Workspace, documents: dict[str, Document], hits: list[Hit]) -> list[dict[str, Any]]:
    paths = {document.id: path for path, document in documents.items() if path not in (CORE, TREE_INDEX)}
    related = [paths[hit.document.id] for hit in hits if hit.document.id in paths and hit.document.layer == SEMANTIC]
    notes = note_heats(workspace, {path: documents[path] for path in related})
    forgotten = [note for note in notes if note.band == "cold" and note.idle_days >= _SPARK_IDLE_DAYS]
    return [note.to_json() for note in forgotten[:_MOST_SPARKS]]


def _spark_lines(found: list[dict[str, Any]]) -> list[str]:
    return [
        f"Spark: {spark['path']} bears on this, and has not been used for {spark['idleDays']} days." for spark in found
    ]


@verb(group=Group.TREE, tool=True, layout=TREE)
def sparks(workspace: Workspace, query: Annotated[str, "The question or task at hand."]) -> Reply:
    """Name the cold notes that bear on a question."""
    documents = workspace.documents()
    index = workspace.index
    ranking = index.read(lambda catalog: search_passages.rank(index, catalog, query, make_filters(index)))
    found = _sparks(workspace, documents, _strong(ranking))
    return Reply("\n".join(_spark_lines(found)) or "No cold note bears on this.", {"sparks": found})


def _checked_depth(workspace: Workspace, depth: int | None) -> int:
    deepest = int(min(workspace.config.max_load_depth, _DEEPEST_LOAD))
    if depth is None:
        depth = int(min(workspace.config.load_depth, deepest))
    if not 1 <= depth <= deepest:
        raise QmdError(f"the depth must be from 1 to {deepest}, not {depth}")
    return depth


def _is_named(path: str, query: str) -> bool:
    """Whether the query is the name of the note, or of a branch that holds it."""
    return f"/{query.strip('/ ')}/".casefold() in f"{path.rpartition('.')[0]}/".casefold()


@verb(group=Group.TREE, tool=True, layout=TREE)
def load(
    workspace: Workspace,
    query: Annotated[str, "A topic, or the name of a branch."],
    *,
    depth: Annotated[int | None, "How many folders deep into the branches to go: 3 by default, at most 5."] = None,
    budget: Annotated[int, "The most tokens to return."] = 2000,
) -> Reply:
    """Load the core, the index and the branches that match a topic. Loading warms a note."""
    check_count("the budget", budget)
    depth = _checked_depth(workspace, depth)
    index = workspace.index
    documents = workspace.documents()
    branches = {each.id: path for path, each in documents.items() if path.startswith(f"{BRANCHES}/")}
    filters = only((documents[path] for path in branches.values()), make_filters(index))
    freshness.catch_up(index, filters.collections)
    strong_hits = _strong(index.read(lambda catalog: search_passages.rank(index, catalog, query, filters)))
    named = [path for path in branches.values() if _is_named(path, query)]
    found = [branches[hit.document.id] for hit in strong_hits if hit.document.id in branches]
    matching = list(dict.fromkeys(named + found))
    within = [path for path in matching if path.count("/") - 1 <= depth]
    found_sparks = _sparks(workspace, documents, strong_hits)

    def work(catalog: Catalog) -> Reply:
        def whole(*paths: str) -> list[Hit]:
            notes = [documents[path] for path in paths if path in documents]
            ids = [each.id for note in notes for each in catalog.entries_of(note.id) if each.key]
            return hits_at(index, catalog, ids[: 4 * budget])

        best = [hit for hit in strong_hits if branches.get(hit.document.id) in within]
        context = Context(workspace, catalog, budget)
        context.add_section("Holds and task", without_headings(whole(HOLD, ACTIVE)), context.room * 0.15)
        context.add_section("Core", whole(CORE), context.room * 0.35)
        context.add_section("Index", whole(TREE_INDEX), context.room * 0.25)
        context.add_section("Branches", best + whole(*within), context.room)
        spark_lines = "\n\n".join(_spark_lines(found_sparks))
        if count_tokens(spark_lines) <= context.room:
            context.add_text(spark_lines)
        cited = {passage.best.document.id for passage in context.passages}
        loaded = [path for path in (CORE, TREE_INDEX, *within) if path in documents and documents[path].id in cited]
        omitted = [path for path in matching if path not in loaded]
        return context.reply(budget, loaded=loaded, omitted=omitted, sparks=found_sparks)

    reply = index.read(work)
    for path in reply.data["loaded"]:
        heat.record_access(index, workspace.notes, path, workspace.read(path) or "")
    omitted = reply.data["omitted"]
    if omitted:
        listed = ", ".join(omitted[:_MOST_NAMED_OMISSIONS])
        if len(omitted) > _MOST_NAMED_OMISSIONS:
            listed += ", …"
        index.warn(f"beyond the depth or the budget: {listed}", "cut")
    return replace(reply, text=reply.text or "Nothing matches that topic.")
