"""Which layer of memory a note belongs to, and which notes outrank the others, from its path."""

import re
from collections.abc import Mapping, Sequence

from indexer.sources.collection import Collection
from indexer.sources.conflicts import without_conflict_marks
from indexer.sources.globs import matcher

WORKING, SEMANTIC, EPISODIC, RAW = LAYERS = ("working", "semantic", "episodic", "raw")
USUAL_LAYERS = (WORKING, SEMANTIC, EPISODIC)
"""The layers that an agent gets unless it asks for the raw one."""


def precedence_rank(precedence: Sequence[str], path: str) -> int:
    """A note's rank in the order of precedence, from 0. A note that is not listed comes last."""
    for place, name in enumerate(precedence):
        if f"/{path}".endswith(f"/{name}"):
            return place
    return len(precedence)


def layer_of(collection: Collection, path: str, *, dated: bool, custom: Mapping[str, str]) -> str:
    """A note's layer. `custom` maps masks to layers, and outranks the collection's conventions."""
    for mask, layer in custom.items():
        if matcher(mask)(path):
            return layer
    full_path = f"/{_root_name(collection)}/{path}".lower()
    for layer, pattern in collection.conventions.layer_patterns:
        if re.search(pattern, full_path):
            return layer
    return EPISODIC if dated else SEMANTIC


def is_memory(collection: Collection, path: str, custom: Mapping[str, str]) -> bool:
    """Whether a note is memory, not a guide, a skill or an old copy. One that the user has given a layer is."""
    spellings = (path, f"{_root_name(collection)}/{path}")
    is_in_memory = any(re.match(collection.conventions.memory_pattern, spelled.lower()) for spelled in spellings)
    if is_in_memory and without_conflict_marks(path) == path:
        return True
    return any(matcher(mask)(path) for mask in custom)


def is_generated(collection: Collection, path: str) -> bool:
    return re.search(collection.conventions.generated_pattern, f"/{_root_name(collection)}/{path}".lower()) is not None


def _root_name(collection: Collection) -> str:
    """The root's name counts as a part of a note's path, so that a collection may be one folder of a workspace."""
    return collection.root.replace("\\", "/").rstrip("/").rpartition("/")[2]
