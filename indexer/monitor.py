"""The callbacks by which long work reports progress and notices, and warnings that carry a code."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Self

EXPIRED = float("-inf")
"""A deadline that passed before the work began, under which models are not even asked to load."""


def _ignore(*_: object) -> None:
    return None


class Monitor(NamedTuple):
    notify: Callable[[str], None] = _ignore
    progress: Callable[[int, int], None] = _ignore
    """Called with the amount done and the total."""
    check: Callable[[], None] = _ignore
    """Called between steps; raises `CancelledError` to stop the work."""
    downloading: Callable[[int, int], None] = _ignore
    """As `progress`, in megabytes."""


WarningCode = Literal[
    "index_behind",
    "update_failed",
    "vectors_missing",
    "model_unavailable",
    "deadline",
    "skipped",
    "doubtful_file",
    "config",
    "cut",
    "not_found",
    "respelled",
    "undated",
    "unknown_argument",
    "other",
]
"""The codes are public. Programs rely on them, so the wording of a warning is free to change."""


class Coded(str):
    """A warning's text, with its code."""

    code: WarningCode

    def __new__(cls, message: str, code: WarningCode = "other") -> Self:
        warning = super().__new__(cls, message)
        warning.code = code
        return warning


def code_of(warning: str) -> WarningCode:
    return warning.code if isinstance(warning, Coded) else "other"


def warning_fields(warnings: Sequence[str]) -> dict[str, list[str]]:
    """The fields in which every JSON reply gives its warnings."""
    return {"warnings": list(warnings), "warningCodes": [code_of(warning) for warning in warnings]}
