"""Withholding an indexed note that has since been made private or ignored, before any update has run."""

import os
from collections.abc import Callable

from indexer.errors import QmdError
from indexer.notes.privacy import LISTING_MARK, reads_as_private
from indexer.sources.collection import Collection
from indexer.store.catalog import Document
from indexer.writers.survey import has_changed


class OutdatedError(QmdError):
    def __init__(self) -> None:
        super().__init__("a note has changed or turned private, so it is not sent to the server; run `qmd update`")


def is_visible(collection: Collection, document: Document, indexed_text: Callable[[], str]) -> bool:
    if collection.ignore and collection.ignore_rule(document.path):
        return False
    is_unchecked = not document.recipe or has_changed(collection, document)  # an older format knew fewer marks
    if is_unchecked and _may_have_turned_private(collection, document.path):
        return False
    may_list_notes = document.recipe.endswith(LISTING_MARK) or not (document.recipe or collection.transcripts)
    if not may_list_notes or not os.path.isdir(collection.root):
        return True
    from indexer.notes.listing import without_withheld

    text = indexed_text()  # a list of notes, which may give away the title of a private one
    return without_withheld(collection, document.path, text) == text


def _may_have_turned_private(collection: Collection, path: str) -> bool:
    """A note that is gone may have been made private and moved, unless its whole collection is away."""
    try:
        most_bytes = 0 if collection.transcripts else -1  # a transcript has no front matter
        return reads_as_private(collection.read(path, most_bytes=most_bytes)[0])
    except (FileNotFoundError, NotADirectoryError):
        return os.path.isdir(collection.root)
    except OSError:
        return False
    except QmdError:
        return True
