"""Keeping a note's text as text in CSV and XML, and naming files by their path on disk."""

import os
import re
from pathlib import Path

from qmd.index.opened import Index


def csv_row(*cells: object) -> str:
    return ",".join(_csv_cell("" if cell is None else str(cell)) for cell in cells)


def _csv_cell(text: str) -> str:
    # A spreadsheet would run a cell that starts like a formula. A snippet's own header is not one.
    if text.lstrip().startswith(("=", "+", "-", "@")) and not text.startswith("@@ -"):
        text = "'" + text
    return quoted(text) if re.search(r'[",\n\r]', text) else text


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def xml_text(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
    return text.replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def disk_path(index: Index, collection: str, path: str) -> str | None:
    """The path that `--full-path` shows. If the file has gone, there is a warning and no path."""
    file = Path(index.collections[collection].root, path)
    if not os.path.lexists(file):
        index.warn(
            f"--full-path could not resolve qmd://{collection}/{path}, which is no longer on disk; run `qmd update`",
            "index_behind",
        )
        return None
    here = index.environment.directory
    is_root = here == here.parent
    if is_root or not file.is_relative_to(here):
        return str(file)
    return f"./{file.relative_to(here)}"
