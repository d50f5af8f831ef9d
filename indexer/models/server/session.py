"""One command's dealings with model servers: how long it waits for them, and which it has given up on."""

import time
from collections.abc import Callable
from pathlib import Path

from indexer.monitor import Monitor

_SEARCH_SECONDS = 4.0
_SEARCH_ATTEMPTS = 4
_SECONDS_TO_ANSWER_WITHOUT = 0.1
_PATIENT_SECONDS = 180.0
_PATIENT_ATTEMPTS = 8
_ATTEMPTS_OVER_QUOTA = 14
"""Their pauses add up to 90 seconds at least, which outlasts a quota that is counted by the minute."""


class Session:
    def __init__(
        self, mask: Callable[[str], str], table_of: Callable[[str], Path], monitor: Monitor, stop_at: float | None
    ) -> None:
        """`mask` takes the secrets out of a question. `table_of` says where the vectors of a space lie."""
        self.mask = mask
        self.table_of = table_of
        self.monitor = monitor
        self.is_patient = False
        """True for `embed` and `pull`, which wait for a busy server far longer than a search does."""
        self.failures: dict[str, str] = {}
        """The error of each address, so that a command waits only once for a server that is down."""
        self.answered: set[str] = set()
        self.embed_until = float("inf")
        """The deadline of a patient command."""
        self._stop_at = stop_at

    def attempts(self, *, is_over_quota: bool) -> int:
        if not self.is_patient:
            return _SEARCH_ATTEMPTS
        return _ATTEMPTS_OVER_QUOTA if is_over_quota else _PATIENT_ATTEMPTS

    def give_up_at(self) -> float:
        """The deadline of a request that starts now, with all its attempts."""
        if self.is_patient:
            return min(time.monotonic() + _PATIENT_SECONDS, self.embed_until)
        if self._stop_at is None:
            return time.monotonic() + _SEARCH_SECONDS
        return self._stop_at - _SECONDS_TO_ANSWER_WITHOUT
