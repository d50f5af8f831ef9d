"""Everything that shapes a ranking, as one value that the config sets and the eval harness varies."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from indexer.errors import QmdError
from indexer.notes.entry import DEFAULT_ENTRY_TOKENS


class Weights(NamedTuple):
    """An entry's relevance is the weighted sum of its signals, read as log-odds. `signals.py` defines them."""

    keyword: float = 0.0
    coverage: float = 0.0
    keyword_neighbours: float = 0.0
    reply: float = 0.0
    """Has no effect. Configs may still set it."""
    label: float = 0.0
    vector: float = 0.0
    vector_alone: float = 0.0
    vector_neighbours: float = 0.0
    date: float = 0.0
    same_days: float = 0.0
    substance: float = 0.0
    rerank: float = 0.0
    entities: float = 0.0
    importance: float = 0.0
    recency: float = 0.0
    rank_fusion: float = 0.0
    heading: float = 0.0
    other_language: float = 0.0
    memory: float = 0.0
    task: float = 0.0


class Shares(NamedTuple):
    """Each layer's part of the budget. Their sum is the default budget."""

    working: int = 200
    semantic: int = 400
    episodic: int = 300


class Settings(NamedTuple):
    weights: Weights = Weights(
        keyword=1.8, coverage=1.6, keyword_neighbours=1.0, label=0.7, vector=3.0, vector_alone=8.0,
        vector_neighbours=3.2, date=3.6, same_days=1.4, substance=0.25, rerank=0.36,
        entities=1.0, importance=0.6, recency=0.05, heading=1.5, other_language=4.0, memory=2.5,
        task=1.5,
    )  # fmt: skip
    keyword_weights: Weights = Weights(
        keyword=2.6, coverage=2.8, keyword_neighbours=1.8, label=0.9, date=3.6, same_days=1.4,
        substance=0.3, entities=1.0, importance=0.6, recency=0.05, heading=1.0, memory=2.5, task=1.5,
    )  # fmt: skip
    """Used where there are no vectors."""
    shares: Shares = Shares()
    candidates: int = 120
    rerank_depth: int = 20
    file_rerank_depth: int = 40
    """For `query`, which ranks files and is not run on every turn of an agent."""
    floor: float = 8.0
    """How far below the best entry, in log-odds, an entry may be and still be returned."""
    floor_ratio: float = 0.3
    """And what part of the best entry's relevance it must have. In a small memory, this keeps out the rest."""
    share_floor: float = 3.0
    """As `floor`, for claiming a layer's share."""
    abstain: bool = True
    collapse_duplicates: bool = True
    newer_first: bool = True
    second_look: bool = True
    fold_repeats: bool = True
    whole_units: bool = True
    entry_tokens: int = DEFAULT_ENTRY_TOKENS


_TOO_LARGE = 1e9
_MINIMUM = {"candidates": 1, "rerank_depth": 1, "file_rerank_depth": 1, "entry_tokens": 16}


def with_overrides(settings: Any, overrides: Mapping[Any, Any], prefix: str = "") -> Any:
    """Names may be nested or dotted. Values may be text, as they are on a command line."""
    for name, value in overrides.items():
        field, _, rest = str(name).partition(".")
        if field not in settings._fields:
            raise QmdError(f"unknown setting '{prefix}{name}'; choose from {', '.join(settings._fields)}")
        current = getattr(settings, field)
        if hasattr(current, "_fields"):
            nested = {rest: value} if rest else value
            if not isinstance(nested, Mapping):
                raise QmdError(
                    f"'{prefix}{field}' is a group; set one of its fields, such as {field}.{current._fields[0]}"
                )
            value = with_overrides(current, nested, f"{prefix}{field}.")
        else:
            value = _converted(f"{prefix}{name}", value, type(current))
        settings = settings._replace(**{field: value})
    return settings


def _converted(name: str, value: object, kind: type) -> object:
    text = str(value).lower()
    if kind is bool:
        if text not in ("true", "false"):
            raise QmdError(f"'{name}' must be true or false, not '{text[:40]}'")
        return text == "true"
    minimum = _MINIMUM.get(name, 0)
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not minimum <= number < _TOO_LARGE:
        wanted = "whole number" if kind is int else "number"
        raise QmdError(f"'{name}' must be a {wanted} of at least {minimum}, not '{text[:40]}'")
    return number
