"""Which layer of memory a note belongs to, from its path."""

import re
from collections.abc import Mapping

from indexer.sources.globs import matcher

WORKING, SEMANTIC, EPISODIC, RAW = LAYERS = ("working", "semantic", "episodic", "raw")
USUAL_LAYERS = (WORKING, SEMANTIC, EPISODIC)
"""Those that an agent gets unless it asks for the raw one."""

PRECEDENCE = ("state/HOLD.md", "state/ACTIVE.md", "state/DECISIONS.md")
"""Where these disagree with each other or with any other note, the earlier one holds."""

_RULES = (
    (
        r"/\.brain/(?:archive/)?raw[^/]*$|/(?:transcripts?|sessions)/|/40-evolution-log/(?:pending|rejected|expired)/",
        RAW,
    ),
    (r"/(?:\.brain/working|state/(?:hold|active|decisions|staging)|memory/recent-work)\.\w+$", WORKING),
    (r"/(?:memory|\.brain/semantic|00-core)\.\w+$|/(?:decisions|20-branches)/", SEMANTIC),
    (r"/\.brain/(?:archive/)?episodic[^/]*$|/40-evolution-log/reviewed/", EPISODIC),
)


def precedence(path: str) -> int:
    """0 for HOLD, and so on; every other note comes last."""
    return next((place for place, name in enumerate(PRECEDENCE) if f"/{path}".endswith(f"/{name}")), len(PRECEDENCE))


def layer_of(root: str, path: str, *, dated: bool, custom: Mapping[str, str]) -> str:
    """`custom` maps masks to layers, and outranks the built-in rules."""
    for mask, layer in custom.items():
        if matcher(mask)(path):
            return layer
    # The root's own name counts, so that a collection may be `memory/` or `.brain/` itself.
    root_name = root.replace("\\", "/").rstrip("/").rpartition("/")[2]
    full = f"/{root_name}/{path}".lower()
    return next((layer for pattern, layer in _RULES if re.search(pattern, full)), EPISODIC if dated else SEMANTIC)
