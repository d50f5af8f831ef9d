"""How notes link to one another, and how the brain layout's entities are related."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from indexer.notes.layers import RAW
from indexer.notes.links import Link, as_wikilink, links_in
from indexer.notes.listing import without_the_list
from indexer.store.catalog import Catalog, Document
from qmd.config.layouts import SEMANTIC
from qmd.index.link_targets import LinkTargets
from qmd.index.opened import Index
from qmd.memory import tables
from qmd.memory.notefile import NoteFile
from qmd.memory.reporting.notes import Note
from qmd.memory.reporting.quoting import Quoter

ENTITY = "entity"
_NODES_FOR_A_HUB = 6
_MOST_EDGES_FOR_A_NODE = 1.5


class Node(NamedTuple):
    key: str
    """An identity that is never shown, as it may hold a secret."""
    label: str
    kind: str
    """A note's layer, or `ENTITY`."""
    remark: str
    """A note's path, or an entity's type."""


class Edge(NamedTuple):
    source: Node
    target: Node
    relation: str = ""
    """The name of a relation. A link has none."""


@dataclass
class Graph:
    links: list[Edge] = field(default_factory=list)
    relations: list[Edge] = field(default_factory=list)
    entities: list[Node] = field(default_factory=list)

    @property
    def edges(self) -> list[Edge]:
        return [edge for edge in (*self.relations, *self.links) if edge.source != edge.target]


class GraphReader:
    def __init__(
        self,
        index: Index,
        catalog: Catalog,
        documents: Mapping[str, Document],
        notes: Mapping[str, Note],
        quoter: Quoter,
    ) -> None:
        self._quoter = quoter
        self._index = index
        self._catalog = catalog
        self._documents = documents
        self._targets = LinkTargets(index, catalog)
        self._notes = {
            self._targets.file_of(document): Node(path, notes[path].title, document.layer, notes[path].path)
            for path, document in documents.items()
        }
        self._entities: dict[str, Node] = {}

    def read(self) -> Graph:
        graph = Graph()
        for document in self._documents.values():
            if document.layer == RAW:  # transcripts and forgotten text are not recalled, so their links lead nobody on
                continue
            source = self._notes[self._targets.file_of(document)]
            # The list that qmd rebuilds links to every branch note, and so says nothing about any.
            links = dict.fromkeys(links_in(without_the_list(self._catalog.body(document))))
            targets = dict.fromkeys(self._note_of(link, document) for link in links)
            graph.links += [Edge(source, target) for target in targets if target and target != source]
        if SEMANTIC in self._documents:
            graph.relations = self._relations()
            graph.entities = list(self._entities.values())
        return graph

    def _note_of(self, link: Link, source: Document) -> Node | None:
        found = (self._notes.get(self._targets.file_of(each)) for each in self._targets.of(link, source))
        return next(filter(None, found), None)

    def _relations(self) -> list[Edge]:
        masked = self._index.masker.mask(self._catalog.body(self._documents[SEMANTIC]))
        note = NoteFile(SEMANTIC, masked.encode())
        for row in reversed(tables.read_rows(note, "Entities")):  # an entity's last row holds
            self._entity(_cell(row, "Entity"), _cell(row, "Type"))
        edges = []
        for row in tables.read_rows(note, "Relations"):
            source = self._entity(_cell(row, "Subject"))
            target = self._entity(_cell(row, "Object"))
            if source and target:
                edges.append(Edge(source, target, self._quoter.text(_cell(row, "Relation")) or "→"))
        return list(dict.fromkeys(edges))

    def _entity(self, name: str, type_name: str = "") -> Node | None:
        """The node of an entity, which is its note if it has one. A private note has no node."""
        link = as_wikilink(name)
        if link and self._quoter.is_private(link.note):
            return None
        link = link or Link(name)
        if not link.note:
            return None
        note = self._note_of(link, self._documents[SEMANTIC])
        if note:
            return note
        key = f"/{link.note.casefold()}"  # no note's path starts so
        return self._entities.setdefault(
            key, Node(key, self._quoter.text(link.note), ENTITY, self._quoter.text(type_name))
        )


def _cell(row: tables.Row, column: str) -> str:
    return row.cells.get(column, "").replace("\\|", "|")


def degrees_of(edges: list[Edge]) -> Counter[Node]:
    return Counter(node for edge in edges for node in (edge.source, edge.target))


def core_of(edges: list[Edge], most_nodes: int) -> list[Edge]:
    """The edges that one picture can show: those of the best connected nodes and some of their neighbours."""
    degrees = degrees_of(edges)
    edges_of = defaultdict(list)
    for edge in sorted(edges, key=lambda each: (not each.relation, -degrees[each.source] - degrees[each.target])):
        edges_of[edge.source].append(edge)
        edges_of[edge.target].append(edge)
    hubs = [node for node, _ in degrees.most_common()]
    # Links may outnumber relations by far, and the picture should show both.
    hubs[1:1] = [node for node, _ in degrees_of([edge for edge in edges if edge.relation]).most_common(2)]
    nodes: set[Node] = set()
    kept: dict[Edge, None] = {}
    for most_neighbours in (_NODES_FOR_A_HUB, most_nodes):
        for hub in hubs:
            for edge in edges_of[hub][:most_neighbours]:
                added = {edge.source, edge.target} - nodes
                if added and len(nodes) + len(added) <= most_nodes:
                    nodes |= added
                    kept[edge] = None
    for edge in edges:
        if edge.source in nodes and edge.target in nodes and len(kept) < most_nodes * _MOST_EDGES_FOR_A_NODE:
            kept[edge] = None
    return list(kept)
