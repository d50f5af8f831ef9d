"""One text's vector, kept beside a table. It shows when a server has put another model behind the same name."""

import json
from pathlib import Path

import numpy as np

from indexer.errors import QmdError
from indexer.models.interface import Floats
from indexer.models.spec import SAMPLE_SUFFIX
from indexer.support.atomic import make_private_folder, write_atomically

SAMPLE_TEXT = "A note."
_LEAST_COSINE = 0.9
"""Another quantisation of a model stays above this, and another model lies near 0."""


class Sample:
    def __init__(self, table: Path, url: str) -> None:
        self._table = table
        self._file = table.with_suffix(SAMPLE_SUFFIX)
        self._url = url
        self._kept: Floats | None = None

    def _stored(self) -> Floats | None:
        """The kept vector. A file that has outlived its table is ignored."""
        if not self._table.exists():
            return self._kept
        try:
            return np.array(json.loads(self._file.read_bytes()), np.float32).reshape(-1)
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def _changed(self, difference: str) -> QmdError:
        return QmdError(
            f"the model server {self._url} has changed its model: it gives {difference}. The stored vectors are kept; "
            "bring their model back, or run `qmd embed -f` to replace them"
        )

    def check(self, vector: Floats) -> None:
        stored = self._stored()
        if stored is None:
            return
        if len(stored) != len(vector):
            raise self._changed(f"vectors of {len(vector)} dimensions instead of {len(stored)}")
        if stored @ vector < _LEAST_COSINE:
            raise self._changed("another vector for the same text")

    def check_or_keep(self, vector: Floats) -> None:
        """Check the vector, and keep it if it is the first. The caller holds the embed lock."""
        self.check(vector)
        if self._stored() is None:
            make_private_folder(self._file.parent)
            write_atomically(self._file, json.dumps(vector.tolist()).encode(), 0o600)
            self._kept = vector
