"""The line that shows how far long work has come, and how long the rest will take."""

import time
from collections.abc import Callable

_SECONDS_BETWEEN_LINES = 0.1
_SECONDS_BEFORE_AN_ESTIMATE = 3.0
_BAR_WIDTH = 24


def _rounded(seconds: float) -> str:
    if seconds < 60:
        return f"{max(round(seconds / 5), 1) * 5} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


class ProgressLine:
    """It is drawn on a terminal, over itself."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._drawn_at = self._started_at = time.monotonic()
        self._is_drawn = False
        self._task: tuple[str, int] | None = None
        self._done_at_the_start = 0

    def show(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done == total:
            self._task = None
            self.clear()
            return
        if self._task != (label, total):
            self._task, self._started_at, self._done_at_the_start = (label, total), now, done
        if now - self._drawn_at <= _SECONDS_BETWEEN_LINES:
            return
        self._drawn_at = now
        self._is_drawn = True
        filled = _BAR_WIDTH * done // total
        line = f"{label} {'█' * filled}{'░' * (_BAR_WIDTH - filled)} {100 * done // total}%"
        seconds, gained = now - self._started_at, done - self._done_at_the_start
        if seconds >= _SECONDS_BEFORE_AN_ESTIMATE and gained > 0:
            line += f", about {_rounded(seconds * (total - done) / gained)} left"
        self._write(f"\r{line}\x1b[K".encode())

    def clear(self) -> None:
        if self._is_drawn:
            self._is_drawn = False
            self._write(b"\r\x1b[K")
