"""Gathers what the report shows, and fills the page with it."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from indexer.monitor import code_of
from indexer.notes.layers import SEMANTIC
from indexer.store.catalog import Catalog, Document
from indexer.support.atomic import write_atomically
from qmd.config.layouts import TITLES
from qmd.memory.reporting.attention import to_do, to_review
from qmd.memory.reporting.destination import MARK, checked_destination
from qmd.memory.reporting.drawing import draw
from qmd.memory.reporting.graph import Graph, GraphReader, degrees_of
from qmd.memory.reporting.growth import growth_of
from qmd.memory.reporting.notes import Note, shown_notes, tree_of
from qmd.memory.reporting.quoting import Quoter
from qmd.memory.reporting.words import WORDS, check_language, language_of
from qmd.memory.workspace import Workspace

_MOST_RANKED = 10
_WITHOUT_VECTORS = ("vectors_missing", "model_unavailable")
_PICTURES = {"wide": (1040, 48), "narrow": (340, 16)}
"""The width of the graph for each kind of screen, and how many nodes it holds."""


def _unlinked(notes: Mapping[str, Note], graph: Graph) -> list[Note]:
    """A log is found by its date, and a layout's own file by its name, so neither needs a link."""
    linked = {edge.target.key for edge in graph.links}
    topics = {path: note for path, note in notes.items() if note.layer == SEMANTIC and path not in TITLES}
    unlinked = [note for path, note in topics.items() if path not in linked]
    return sorted(unlinked, key=lambda note: (-note.idle_days, note.path))


def _graph_parts(graph: Graph) -> dict[str, Any]:
    edges = graph.edges
    connected = degrees_of(edges)
    pictures = {}
    if edges:
        pictures = {screen: draw(edges, *room) for screen, room in _PICTURES.items()}
    return {
        "graph": graph,
        "pictures": pictures,
        "connected": len(connected),
        "most_linked": Counter(edge.target for edge in graph.links).most_common(_MOST_RANKED),
        "lone_entities": [entity for entity in graph.entities if entity not in connected],
    }


def _contents(
    workspace: Workspace, catalog: Catalog, documents: Mapping[str, Document], quoter: Quoter
) -> dict[str, Any]:
    index = workspace.index
    notes = shown_notes(workspace, documents, quoter)
    graph = Graph()
    if documents:
        graph = GraphReader(index, catalog, documents, notes).read(quoter)
    read = [note for note in notes.values() if round(note.heat)]
    return {
        "name": quoter.text(workspace.root.name),
        "made": f"{workspace.now:%Y-%m-%d %H:%M}",
        "is_covered": index.masker.enabled,
        "language": language_of(catalog, documents.values()),
        "growth": growth_of(catalog, documents.values(), workspace.today),
        "tree": tree_of(notes.values()),
        "hottest": sorted(read, key=lambda note: (-note.heat, note.path))[:_MOST_RANKED],
        "unlinked": _unlinked(notes, graph),
        **_graph_parts(graph),
    }


def _counts(contents: dict[str, Any]) -> dict[str, int]:
    layers = contents["growth"].layers
    return {
        "notes": sum(layer.notes for layer in layers),
        "entries": sum(layer.entries for layer in layers),
        "links": len(contents["graph"].links),
        "relations": len(contents["graph"].relations),
        "unlinked": len(contents["unlinked"]),
        "openItems": len(contents["open_items"]),
        "findings": len(contents["findings"]),
    }


def write_page(workspace: Workspace, name: str, language: str | None) -> tuple[Path, dict[str, int]]:
    """Returns the file, and how many things of each kind it shows."""
    check_language(language)
    documents = workspace.documents()
    file = checked_destination(workspace.index, name)
    quoter = Quoter(workspace.index)
    contents = workspace.index.read(lambda catalog: _contents(workspace, catalog, documents, quoter))
    contents["open_items"] = to_do(workspace, quoter)
    contents["findings"], contents["has_more_findings"] = to_review(workspace, quoter)
    contents["lacks_vectors"] = any(code_of(each) in _WITHOUT_VECTORS for each in workspace.index.warnings)
    contents["language"] = language or contents["language"]
    counts = _counts(contents)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = "{:,}".format
    page = templates.get_template("page.html").render(
        contents, counts=counts, words=WORDS[contents["language"]], mark=MARK
    )
    write_atomically(file, page.encode(), 0o600)  # as private as the index
    return file, counts
