"""The settings of a memory tree's `99-SYSTEM/config.json`, which hold with their defaults in every layout."""

from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.limits import MAX_COLLECTION_BYTES, MAX_FILE_BYTES
from qmd.config.layouts import TREE_CONFIG
from qmd.config.loading import read_source


class TreeConfig(NamedTuple):
    load_depth: float = 3
    max_load_depth: float = 5
    max_size: float = MAX_COLLECTION_BYTES
    max_file_size: float = MAX_FILE_BYTES
    decay_factor: float = 0.95
    heat_increment: float = 10
    low_heat: float = 40
    high_heat: float = 80
    half_life_days: float = 7
    archive_after_days: float = 90
    pending_review_days: float = 7
    triple_confirm: bool = False


_TOO_LARGE = 1e15
KEYS = {
    "load_depth": ("memoryTree", "autoLoadDepth"),
    "max_load_depth": ("memoryTree", "maxLoadDepth"),
    "max_size": ("memoryTree", "maxSize"),
    "max_file_size": ("memoryTree", "maxFileSize"),
    "decay_factor": ("heat", "decayFactor"),
    "heat_increment": ("heat", "heatIncrement"),
    "low_heat": ("heat", "lowHeatThreshold"),
    "high_heat": ("heat", "highHeatThreshold"),
    "half_life_days": ("heat", "halfLifeDays"),
    "archive_after_days": ("heat", "archiveAfterDays"),
    "pending_review_days": ("evolution", "pendingReviewDays"),
    "triple_confirm": ("vault", "requireTripleConfirm"),
}


def load_tree_config(root: Path) -> TreeConfig:
    file = root / TREE_CONFIG
    try:
        source = read_source(file)
        if not source:
            return TreeConfig()
        from qmd.config.json_text import parsed  # the format's own example has comments

        data = parsed(source)
    except (ValueError, OSError, RecursionError, QmdError) as error:
        raise QmdError(f"cannot read {file}: {error}; correct the file") from error
    values = {}
    for field, (section, key) in KEYS.items():
        group = data.get(section, {}) if isinstance(data, dict) else None
        if not isinstance(group, dict):
            raise QmdError(f"{file}: '{section}' must be an object inside an object; correct the file")
        value = values[field] = group.get(key, TreeConfig._field_defaults[field])
        if field == "triple_confirm":
            if not isinstance(value, bool):
                raise QmdError(f"{file}: {section}.{key} must be true or false")
        elif isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < _TOO_LARGE:
            raise QmdError(f"{file}: {section}.{key} must be a number above 0")
    return TreeConfig(**values)  # type: ignore[arg-type]
