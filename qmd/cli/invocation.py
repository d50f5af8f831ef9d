"""One run of the command: where its output goes, and the index that it opens."""

import json
import os
import re
from collections.abc import Callable
from typing import Any

from indexer.monitor import Monitor
from qmd.cli.progress import ProgressLine
from qmd.config.environment import Environment
from qmd.index.opened import Index
from qmd.secrets.masking import Masker

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STYLES = {"bold": "1", "dim": "2", "green": "32", "cyan": "36", "match": "1;33"}


class RunInCallerError(BaseException):
    """The resident process declines: the command needs the caller's terminal, or runs its hooks."""


def printable(text: str) -> str:
    """The text without control characters, so that a note's escape sequences cannot reach a terminal."""
    return _CONTROLS.sub("\ufffd", text)


class Invocation:
    def __init__(
        self,
        environment: Environment,
        write_out: Callable[[bytes], None],
        write_err: Callable[[bytes], None],
        terminals: tuple[bool, bool],
        started: float,
        *,
        check: Callable[[], None] | None = None,
    ) -> None:
        """`terminals` tells which of stdout and stderr is one. Only the resident process passes `check`, to cancel."""
        self.environment = environment
        self.started = started
        self.terminals = terminals
        self.index_name: str | None = None
        self.results_descriptor = 1
        self.write_out = write_out
        self._write_err = write_err
        self._check = check
        self.in_colour = terminals[0] and not environment.get("NO_COLOR") and environment.get("TERM") != "dumb"
        self._opened: list[Index] = []
        self._said: set[str] = set()
        self._progress_line = ProgressLine(write_err)

    def open(self, *, reveal: bool = False, progress: str = "Indexing") -> Index:
        monitor = Monitor(
            notify=self.notice,
            progress=lambda done, total: self._progress(progress, done, total),
            check=self._check or Monitor().check,
            downloading=lambda done, total: self._progress(f"Downloading {total:,} MB", done, total),
        )
        self._opened.append(Index(self.environment, self.index_name, monitor, started=self.started, reveal=reveal))
        return self._opened[-1]

    def needs_caller(self) -> None:
        """In the resident process, hand the command back to its caller."""
        if self._check:
            raise RunInCallerError

    def style(self, text: str, name: str) -> str:
        return f"\x1b[{_STYLES[name]}m{printable(text)}\x1b[0m" if self.in_colour else printable(text)

    def print_styled(self, text: str) -> None:
        """Print text whose parts have all been through `style` or `printable`."""
        self._progress_line.clear()
        self.write_out(f"{text}\n".encode(errors="replace"))

    def print(self, *lines: str) -> None:
        self.print_styled(printable("\n".join(lines)))

    def print_json(self, value: Any) -> None:
        text = json.dumps(value, indent=2, ensure_ascii=False)
        self.print_styled(_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text))

    def error(self, message: str) -> None:
        """Print a line on stderr, with secrets masked, since it may quote a note."""
        self.say(Masker(enabled=all(index.masker.enabled for index in self._opened)).mask(message))

    def say(self, message: str) -> None:
        """Print a line on stderr, unmasked."""
        self._progress_line.clear()
        self._write_err(f"{printable(message)}\n".encode(errors="replace"))

    def confirm(self, question: str) -> bool:
        """Ask the user. Without a terminal the answer is no, since stdin may be a pipe that never closes."""
        if not (os.isatty(0) and self.terminals[1]):
            return False
        self.say(f"{question} [y/N]")  # unmasked, since nothing that is approved may be hidden
        try:
            return input().strip().lower() in ("y", "yes")
        except EOFError:
            return False

    def notice(self, message: str, label: str = "note") -> None:
        """Print a labelled line on stderr, but only once."""
        if message not in self._said:
            self._said.add(message)
            self.error(f"{label}: {message}")

    def flush_warnings(self) -> None:
        for index in self._opened:
            for warning in index.warnings:
                self.notice(warning, "warning")

    def _progress(self, label: str, done: int, total: int) -> None:
        if self.terminals[1]:
            self._progress_line.show(label, done, total)
