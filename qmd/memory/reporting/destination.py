"""Where a report may be written: never over another file, and never where it would be read back as memory."""

import os
from pathlib import Path

from indexer.errors import QmdError
from qmd.index.opened import Index
from qmd.index.places import refuse_if_indexed

MARK = '<meta name="generator" content="qmd memory report">'
_OPENING_BYTES = 500


def checked_destination(index: Index, name: str) -> Path:
    """The file to write. If the name is a symbolic link, that is its target."""
    typed = index.environment.path(name)
    file = Path(os.path.realpath(typed))
    if typed.suffix.lower() not in (".html", ".htm"):
        raise QmdError(f"'{name}' is refused: name a file that ends in .html")
    refuse_if_indexed(index, name, "report")
    if file.exists() and not _may_be_replaced(file):
        raise QmdError(f"{name} exists already, and is no earlier report; name a new file")
    return file


def _may_be_replaced(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        opening = stream.read(_OPENING_BYTES)
    return not opening or MARK.encode() in opening
