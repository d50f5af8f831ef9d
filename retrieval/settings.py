"""Everything that shapes a ranking, as one value that the config sets and the eval harness varies."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from indexer.errors import QmdError
from indexer.notes.entry import DEFAULT_ENTRY_TOKENS


class Shares(NamedTuple):
    """Each layer's part of the budget. Their sum is the default budget."""

    working: int = 200
    semantic: int = 400
    episodic: int = 300


class Settings(NamedTuple):
    weights: Mapping[str, float] = {}
    """Weights by feature, which replace those in `rank/weights.json`."""
    keyword_weights: Mapping[str, float] = {}
    """The same for a search that has no vectors."""
    shares: Shares = Shares()
    candidates: int = 120
    rerank_depth: int = 20
    file_rerank_depth: int = 40
    """The depth for `query`, which ranks files and is not run on every turn of an agent."""
    collapse_duplicates: bool = True
    newer_first: bool = True
    whole_units: bool = True
    entry_tokens: int = DEFAULT_ENTRY_TOKENS


_TOO_LARGE = 1e9
_MINIMUM = {"candidates": 1, "rerank_depth": 1, "file_rerank_depth": 1, "entry_tokens": 16}


def with_overrides(
    settings: Any, overrides: Mapping[Any, Any], unknown: list[str] | None = None, prefix: str = ""
) -> Any:
    """Applies overrides whose names may be nested or dotted, and whose values may be text, as on a command line.

    An unknown name is added to `unknown`. Without that list, it is an error.
    """
    for name, value in overrides.items():
        field, _, rest = str(name).partition(".")
        values = _fields_of(settings)
        if field not in values:
            if unknown is None:
                raise QmdError(f"unknown setting '{prefix}{name}'; choose from {', '.join(values)}")
            unknown.append(f"{prefix}{name}")
            continue
        if isinstance(values[field], Mapping | Shares):
            nested = {rest: value} if rest else value
            if not isinstance(nested, Mapping):
                raise QmdError(f"'{prefix}{field}' is a group; set one of its fields, as in {field}.NAME")
            value = with_overrides(values[field], nested, unknown, f"{prefix}{field}.")
        else:
            value = _converted(f"{prefix}{name}", value, type(values[field]))
        settings = {**settings, field: value} if isinstance(settings, Mapping) else settings._replace(**{field: value})
    return settings


def _fields_of(group: Any) -> dict[str, Any]:
    """Returns each field of a group of settings, with a value of its type. A mapping has a field for each feature."""
    if not isinstance(group, Mapping):
        return dict(group._asdict())
    from retrieval.rank.model import feature_names  # most commands read the config and rank nothing

    return dict.fromkeys(feature_names(), 0.0)


def _converted(name: str, value: object, kind: type) -> object:
    text = str(value).lower()
    if kind is bool:
        if text not in ("true", "false"):
            raise QmdError(f"'{name}' must be true or false, not '{text[:40]}'")
        return text == "true"
    minimum = _MINIMUM.get(name, 0) if kind is int else -_TOO_LARGE
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not minimum <= number < _TOO_LARGE:
        wanted = f"whole number of at least {minimum}" if kind is int else "number"
        raise QmdError(f"'{name}' must be a {wanted}, not '{text[:40]}'")
    return number
