"""Where the parts of one index lie."""

from pathlib import Path
from typing import NamedTuple


class IndexPaths(NamedTuple):
    catalog: Path

    def beside(self, suffix: str) -> Path:
        return self.catalog.with_name(f"{self.catalog.stem}.{suffix}")

    @property
    def lexical(self) -> Path:
        return self.beside("tantivy")

    @property
    def vectors(self) -> Path:
        return self.beside("lance")

    def vector_table(self, space: str) -> Path:
        return table_in(self.vectors, space)

    @property
    def secret_places(self) -> Path:
        return self.beside("masks")

    @property
    def update_lock(self) -> Path:
        return self.beside("update.lock")

    @property
    def embed_lock(self) -> Path:
        return self.beside("embed.lock")

    @property
    def embed_command_lock(self) -> Path:
        """The lock of a command that has `embed_lock` or waits for it. Embedding in the background then gives way."""
        return self.beside("embed-command.lock")

    @property
    def job_lock(self) -> Path:
        """The lock of a process that was started only to embed in the background."""
        return self.beside("job.lock")

    def size(self) -> int:
        files = [self.catalog, *self.lexical.rglob("*"), *self.vectors.rglob("*")]
        total = 0
        for file in files:
            try:
                total += file.stat().st_size if file.is_file() else 0
            except FileNotFoundError:  # merged away by a writer
                continue
        return total


def table_in(folder: Path, space: str) -> Path:
    return folder / f"{space}.lance"
