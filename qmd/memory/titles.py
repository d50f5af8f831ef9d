"""The titles that verbs show. A search shows `Document.title`, which may be a section's heading, as in tobi/qmd."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from indexer.notes.blocks import read_blocks
from indexer.notes.comments import may_hold_comments
from indexer.notes.frontmatter import read_front_matter
from indexer.store.catalog import Catalog, Document
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import Masker

_OPENING_LINES = 15
_LONGEST_TITLE = 120


def titles_of(workspace: Workspace, documents: Mapping[str, Document]) -> dict[str, str]:
    """Each path's title: that of the front matter, else an opening `#` heading, else the file's name."""
    masker = workspace.index.masker
    return workspace.index.read(
        lambda catalog: {path: _title(masker, catalog, each) for path, each in documents.items()}
    )


def _title(masker: Masker, catalog: Catalog, document: Document) -> str:
    text = catalog.body(document)
    front = read_front_matter(text)
    if front.first("title"):
        return masker.mask_quote(document.title, text)
    opening = text.split("\n", front.line_count + _OPENING_LINES)[: front.line_count + _OPENING_LINES]
    first = next((number for number in range(front.line_count, len(opening)) if opening[number].strip()), 0)
    if opening[first].startswith("# ") and not may_hold_comments(opening[first]):
        del opening[first + 1 :]  # parsing the rest is most of the time that a long list of notes takes
    heading = next((block for block in read_blocks(opening, front.line_count) if block.kind == "heading"), None)
    if heading and heading.level == 1 and heading.title:
        return masker.mask_quote(" ".join(heading.title.split())[:_LONGEST_TITLE], text)
    return PurePosixPath(document.path).stem
