"""Gathers what the report shows, and fills the page with it."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from indexer.errors import QmdError
from indexer.monitor import code_of
from indexer.notes.layers import SEMANTIC
from indexer.store.catalog import Document
from indexer.support.atomic import write_atomically
from qmd.config.layouts import TITLES
from qmd.memory.reporting.attention import to_do, to_review
from qmd.memory.reporting.destination import MARK, checked_destination
from qmd.memory.reporting.drawing import draw
from qmd.memory.reporting.graph import Graph, GraphReader, degrees_of
from qmd.memory.reporting.growth import growth_of
from qmd.memory.reporting.notes import Note, shown_notes, tree_of
from qmd.memory.reporting.quoting import Quoter
from qmd.memory.reporting.words import WORDS, language_of
from qmd.memory.workspace import Workspace

_MOST_RANKED = 10
_WITHOUT_VECTORS = ("vectors_missing", "model_unavailable")
_PICTURES = {"wide": (1040, 48), "narrow": (340, 16)}
"""The width of the graph for each kind of screen, and how many nodes it holds."""


def write_page(workspace: Workspace, name: str, language: str | None) -> tuple[Path, dict[str, int]]:
    """Returns the file, and how many things of each kind the page shows."""
    if language is not None and language not in WORDS:
        raise QmdError(f"there is no report in '{language}'; choose from {', '.join(WORDS)}")
    index = workspace.index
    documents = workspace.documents()
    file = checked_destination(index, name)
    quoter = Quoter(index)
    notes = shown_notes(workspace, documents, quoter)
    growth = index.read(lambda catalog: growth_of(catalog, documents.values(), workspace.today))
    graph = Graph()
    if documents:
        graph = index.read(lambda catalog: GraphReader(index, catalog, documents, notes, quoter).read())
    unlinked = _unlinked(documents, notes, graph)
    open_items = to_do(workspace, quoter)
    findings, has_more_findings = to_review(workspace, quoter)
    counts = {
        "notes": len(documents),
        "entries": sum(layer.entries for layer in growth.layers),
        "links": len(graph.links),
        "relations": len(graph.relations),
        "unlinked": len(unlinked),
        "openItems": len(open_items),
        "findings": len(findings),
    }
    language = language or index.read(lambda catalog: language_of(catalog, documents.values()))
    connected = degrees_of(graph.edges)
    warm = [note for note in notes.values() if round(note.heat)]
    page = _template().render(
        language=language,
        words=WORDS[language],
        mark=MARK,
        name=quoter.text(workspace.root.name),
        made=f"{workspace.now:%Y-%m-%d %H:%M}",
        is_masked=index.masker.enabled,
        counts=counts,
        growth=growth,
        graph=graph,
        pictures={screen: draw(graph.edges, *room) for screen, room in _PICTURES.items() if connected},
        connected=len(connected),
        most_linked=Counter(edge.target for edge in graph.links).most_common(_MOST_RANKED),
        lone_entities=[entity for entity in graph.entities if entity not in connected],
        tree=tree_of(notes.values()),
        hottest=sorted(warm, key=lambda note: (-note.heat, note.path))[:_MOST_RANKED],
        unlinked=unlinked,
        open_items=open_items,
        findings=findings,
        has_more_findings=has_more_findings,
        lacks_vectors=any(code_of(warning) in _WITHOUT_VECTORS for warning in index.warnings),
    )
    write_atomically(file, page.encode(), 0o600)  # as private as the index
    return file, counts


def _unlinked(documents: Mapping[str, Document], notes: Mapping[str, Note], graph: Graph) -> list[Note]:
    """The topic notes that nothing links to. A log is found by its date, and a layout's own file by its name."""
    topics = {path for path, document in documents.items() if document.layer == SEMANTIC and path not in TITLES}
    unlinked = topics - {edge.target.key for edge in graph.links}
    return sorted((notes[path] for path in unlinked), key=lambda note: (-note.idle_days, note.path))


def _template() -> Template:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["number"] = "{:,}".format
    return templates.get_template("page.html")
