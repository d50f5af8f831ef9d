"""Laying out a small graph so that related nodes lie close, and no labels overlap."""

import math
import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path

from indexer.notes.entry import CUT
from qmd.memory.reporting.graph import Edge, Node, core_of, degrees_of

Points = NDArray[np.float64]

_FONT = 12.0
_SMALL_FONT = 10.5
_LONGEST_LABEL = 144.0
_ROW = 46.0
"""The height of a node with its label."""
_AREA_OF_A_NODE = 12_000
_LONGEST_STEP = 190.0
_LEAST_HEIGHT = 150
_ROUNDS = 300
_STRETCH = np.array([1.0, 1.15])


class Dot(NamedTuple):
    node: Node
    x: float
    y: float
    radius: float
    label: str


class Line(NamedTuple):
    edges: list[Edge]
    """All edges between the line's two nodes, in either direction."""
    start: tuple[float, float]
    end: tuple[float, float]
    is_mutual: bool
    label: str = ""
    label_at: tuple[float, float] = (0, 0)


class Drawing(NamedTuple):
    width: int
    height: int
    dots: list[Dot]
    lines: list[Line]


class _Box(NamedTuple):
    """A rectangle with its centre at `x` and `y`."""

    x: float
    y: float
    width: float
    height: float

    def overlaps(self, other: "_Box") -> bool:
        is_level = abs(self.y - other.y) * 2 < self.height + other.height
        return is_level and abs(self.x - other.x) * 2 < self.width + other.width


def _width_of(text: str, font: float = _FONT) -> float:
    """A generous estimate of a text's width in pixels, since the reader's browser chooses the font."""
    width = 0.0
    for character in text:
        if unicodedata.east_asian_width(character) in "WF" or character in "mwMW…":
            width += 1.0
        elif character.isupper():
            width += 0.72
        else:
            width += 0.57
    return width * font


def _shortened(text: str) -> str:
    if _width_of(text) <= _LONGEST_LABEL:
        return text
    while _width_of(text + CUT) > _LONGEST_LABEL:
        text = text[:-1]
    return text.rstrip() + CUT


def _steps_between(nodes: list[Node], edges: list[Edge]) -> Points:
    places = {node: place for place, node in enumerate(nodes)}
    adjacent = np.zeros((len(nodes), len(nodes)))
    for edge in edges:
        adjacent[places[edge.source], places[edge.target]] = 1
    steps: Points = shortest_path(adjacent, directed=False, unweighted=True)
    is_apart = np.isinf(steps)
    steps[is_apart] = max(steps[~is_apart].max() * 0.6, 1.0) + 1
    return steps


def _improved(points: Points, steps: Points) -> Points:
    """One round of stress majorisation: each node moves to where the others would have it."""
    weights = 1 / (steps + np.eye(len(steps))) ** 2 - np.eye(len(steps))
    gaps = points[:, None] - points[None]
    lengths = np.maximum(np.linalg.norm(gaps, axis=2), 1e-9)
    wished = points[None] + gaps * (steps / lengths)[..., None]
    moved: Points = (wished * weights[..., None]).sum(axis=1) / weights.sum(axis=1)[:, None]
    return (points + moved) / 2


def _spread(steps: Points) -> Points:
    """Points about as far apart as the nodes are in steps, with the longer side along x."""
    squares = steps**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    points = vectors[:, [-1, -2]] * np.sqrt(np.maximum(values[[-1, -2]], 0))
    points += np.random.default_rng(0).normal(0, 0.05, points.shape)  # or the leaves of one hub would coincide
    for _ in range(_ROUNDS):
        points = _improved(points, steps)
    points -= points.mean(axis=0)
    turned: Points = points @ np.linalg.svd(points, full_matrices=False)[2].T
    return turned


def _fitted(points: Points, room: Points) -> Points:
    """The points, centred and scaled to fill the room, unless the edges would grow too long."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    scale = np.minimum(room / np.maximum(high - low, 1e-9), _LONGEST_STEP)
    fitted: Points = (points - (low + high) / 2) * scale
    return fitted


def _parted(points: Points, widths: Points, size: Points) -> Points | None:
    """The points, pushed apart the shorter way until no labels overlap. None if they jam."""
    boxes = np.stack([widths, np.full(len(widths), _ROW)], axis=1)
    needed = (boxes[:, None] + boxes[None]) / 2
    limits = (size - boxes) / 2
    order = np.arange(len(points))
    tie_break = (order[:, None] - order[None])[..., None] * 1e-6
    for _ in range(_ROUNDS):
        points = np.clip(points, -limits, limits)
        gaps = points[:, None] - points[None] + tie_break
        overlaps = needed - np.abs(gaps)
        collides = (overlaps > 0).all(axis=2) & ~np.eye(len(points), dtype=bool)
        if not collides.any():
            return points
        is_shorter = overlaps == overlaps.min(axis=2, keepdims=True)
        points = points + (np.sign(gaps) * (overlaps / 2 + 1) * is_shorter * collides[..., None]).sum(axis=1)
    return None


def _placed(points: Points, widths: Points, width: int) -> Points:
    """The points in pixels from the top left, within the width and with as much height as the labels need."""
    size = np.array([width, _LEAST_HEIGHT + len(points) * _AREA_OF_A_NODE / width])
    if size[1] > width:
        points = points[:, ::-1]
    points = _fitted(points, size - (widths.max(), _ROW))
    parted = _parted(points, widths, size)
    while parted is None:
        size *= _STRETCH
        points = points * _STRETCH
        parted = _parted(points, widths, size)
    placed: Points = parted + np.array([width / 2, _ROW / 2 - parted[:, 1].min()])
    return placed


def _line(edges: list[Edge], dots: dict[Node, Dot]) -> Line:
    source = dots[edges[0].source]
    target = dots[edges[0].target]
    start = _rim(source, target)
    end = _rim(target, source)
    return Line(edges, start, end, is_mutual=any(edge.source == target.node for edge in edges))


def _rim(dot: Dot, towards: Dot) -> tuple[float, float]:
    """Where a line leaves the dot. One that would cross its label starts below that, or its arrow would be hidden."""
    across = towards.x - dot.x
    down = towards.y - dot.y
    share = (dot.radius + 3) / max(math.hypot(across, down), 1)
    label = _label_box(dot)
    if down > 0:
        to_the_top = (label.y - label.height / 2 - dot.y) / down
        to_the_bottom = (label.y + label.height / 2 + 3 - dot.y) / down
        to_the_side = label.width / 2 / max(abs(across), 1)
        if to_the_top < to_the_side:
            share = max(share, min(to_the_bottom, to_the_side, 0.45))
    return round(dot.x + across * share, 1), round(dot.y + down * share, 1)


def _label_box(dot: Dot) -> _Box:
    return _Box(dot.x, dot.y + dot.radius + _FONT * 0.8, _width_of(dot.label), _FONT)


def _labelled(line: Line, taken: list[_Box]) -> Line:
    """The line with the names of its relations, if there is room for them. That room is added to `taken`."""
    label = _shortened(", ".join(dict.fromkeys(edge.relation for edge in line.edges if edge.relation)))
    if not label:
        return line
    for share in (0.5, 0.4, 0.6, 0.3, 0.7):
        x, y = (round(start + (end - start) * share, 1) for start, end in zip(line.start, line.end, strict=True))
        box = _Box(x, y, _width_of(label, _SMALL_FONT), _SMALL_FONT + 2)
        if not any(map(box.overlaps, taken)):
            taken.append(box)
            return line._replace(label=label, label_at=(x, y))
    return line


def _lines(edges: list[Edge], dots: list[Dot]) -> list[Line]:
    by_pair = defaultdict(list)
    for edge in edges:
        by_pair[frozenset((edge.source, edge.target))].append(edge)
    taken = [_Box(dot.x, dot.y, 2 * dot.radius, 2 * dot.radius) for dot in dots]
    taken += map(_label_box, dots)
    by_node = {dot.node: dot for dot in dots}
    return [_labelled(_line(each, by_node), taken) for each in by_pair.values()]


def draw(edges: list[Edge], width: int, most_nodes: int) -> Drawing:
    """Lays out a graph, or the core of a large one. There must be an edge."""
    degrees = degrees_of(edges)
    shown = core_of(edges, most_nodes)
    nodes = list(degrees_of(shown))
    labels = [_shortened(node.label) for node in nodes]
    widths = np.array([max(_width_of(label) + 8, _ROW) for label in labels])
    points = _placed(_spread(_steps_between(nodes, shown)), widths, width)
    height = math.ceil(points[:, 1].max() + _ROW / 2)
    highest = max(degrees[node] for node in nodes)
    dots = []
    for node, label, (x, y) in zip(nodes, labels, points.tolist(), strict=True):
        radius = 4 + 7 * math.sqrt(degrees[node] / max(highest, 6))
        dots.append(Dot(node, round(x, 1), round(y - _FONT / 2, 1), round(radius, 1), label))
    return Drawing(width, height, dots, _lines(shown, dots))
