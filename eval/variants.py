"""The settings that a run compares: presets, and sweeps over their fields."""

import os
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.models.backends import Models
from retrieval.query.request import Mode
from retrieval.rank.model import feature_names
from retrieval.settings import Settings, with_overrides

_PLAIN = {"collapse_duplicates": False, "newer_first": False, "whole_units": False}
_LOG_ODDS = 30  # stretches a 0..1 score so that it, and not an entry's length, decides what is packed


class Variant(NamedTuple):
    name: str
    settings: Settings
    models: Models
    mode: Mode = "hybrid"
    rerank: bool = False
    budget: int | None = None
    """A budget that replaces the run's own."""
    also: bool = False
    """True if a question's other wordings are searched with it."""


def _preset(name: str, settings: Settings, models: Models) -> Variant:
    variant = Variant(name, settings, models)
    plain = with_overrides(settings, _PLAIN)
    # blink-brain: 0.4 entity match + 0.3 temporal proximity + 0.2 importance + 0.1 recency.
    # Keywords stand in for entities, and our importance signal spans 2 rather than 1.
    blink = {"keyword": 0.4, "date": 0.3, "importance": 0.2 / 2, "recency": 0.1}

    def only(weights: dict[str, float]) -> dict[str, float]:
        return {name: weights.get(name, 0.0) * _LOG_ODDS for name in feature_names()}

    variants = {
        "full": variant._replace(rerank=True),
        "hybrid": variant,
        "vector": variant._replace(mode="vector"),
        "keyword": variant._replace(mode="keyword"),
        "rank-fusion": variant._replace(settings=plain._replace(weights=only({"rank_fusion": 1}))),
        "blink": variant._replace(mode="keyword", settings=plain._replace(keyword_weights=only(blink))),
    }
    if name not in variants:
        raise QmdError(f"unknown preset '{name}'; choose from {', '.join(variants)}")
    return variants[name]


def _changed(variant: Variant, field: str, value: str) -> Variant:
    variant = variant._replace(name=f"{variant.name} {field}={value}")
    if field == "budget":
        if not value.isdecimal() or not int(value):
            raise QmdError(f"'budget' must be a whole number of at least 1, not '{value}'")
        return variant._replace(budget=int(value))
    if field == "also":
        if value not in ("true", "false"):
            raise QmdError(f"'also' must be true or false, not '{value}'")
        return variant._replace(also=value == "true")
    if field.startswith("models.") and os.path.isdir(value):
        value = os.path.abspath(value)
    if field == "models.embed":
        return variant._replace(models=variant.models._replace(embed_source=value))
    if field == "models.rerank":
        return variant._replace(models=variant.models._replace(rerank_source=value))
    return variant._replace(settings=with_overrides(variant.settings, {field: value}))


def make_variants(
    presets: Sequence[str], sweeps: Sequence[str], settings: Settings, models: Models, *, grid: bool = False
) -> list[Variant]:
    """Each preset, then that preset with each `FIELD=A,B` applied in turn or, with `grid`, in every combination."""
    axes = []
    for sweep in sweeps:
        field, _, values = sweep.partition("=")
        if not values:
            raise QmdError(f"--set {sweep} needs values, as in --set rerank_depth=10,30")
        axes.append([(field.strip(), value.strip()) for value in values.split(",")])
    changes: list[tuple[tuple[str, str], ...]] = [(change,) for axis in axes for change in axis]
    if grid and axes:
        changes = list(product(*axes))
    variants = []
    for name in ",".join(presets).split(","):
        base = _preset(name.strip(), settings, models)
        variants.append(base)
        for combination in changes:
            variant = base
            for field, value in combination:
                variant = _changed(variant, field, value)
            variants.append(variant)
    return list({variant.name: variant for variant in variants}.values())
