"""Where the secrets of each long note stand, kept on disk so that a search need not read the note. No text is kept."""

import json
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from indexer.support.atomic import make_private_folder, write_atomically
from indexer.support.digests import sha256_hex


@cache
def _version() -> str:
    """A hash of the patterns' source, since a record must not outlive the rules that made it."""
    sources = sorted(Path(__file__).parents[1].glob("secret_patterns/*.py"))
    return sha256_hex("".join(file.read_text(encoding="utf-8") for file in sources))[:12]


class Records(NamedTuple):
    """One file of offsets for each note's digest. Only `update` writes them; a note without one is read instead."""

    folder: Path

    def _file(self, digest: str) -> Path:
        return self.folder / f"{digest}.{_version()}"

    def read(self, digest: str) -> list[tuple[int, int]] | None:
        try:
            return [(start, end) for start, end in json.loads(self._file(digest).read_bytes())]
        except (OSError, ValueError):
            return None

    def update(self, digests: Collection[str], text_of: Callable[[str], str]) -> None:
        """Keeps the records of these notes alone. The caller holds a lock."""
        wanted = set(map(self._file, digests))
        for file in set(self.folder.glob("*.*")) - wanted:
            file.unlink()
        for digest in digests:
            if self.read(digest) is None:
                from qmd.secret_patterns import find_secrets

                make_private_folder(self.folder)
                write_atomically(self._file(digest), json.dumps(list(find_secrets(text_of(digest)))).encode(), 0o600)
