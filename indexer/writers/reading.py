"""A file, read into the document and entries that the catalog will hold."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, tzinfo
from itertools import count
from operator import eq
from typing import Literal, NamedTuple

from indexer.errors import QmdError
from indexer.notes.entry import DEFAULT_ENTRY_TOKENS, Entry, shape_key, vector_key
from indexer.notes.privacy import LISTING_MARK
from indexer.notes.transcripts.reader import Reader
from indexer.sources.collection import TRANSCRIPT_MARK, Collection, modified_ns
from indexer.store.catalog import Catalog, Document, StoredEntry, first_entry_id
from indexer.store.lexical import Terms
from indexer.store.transcripts import Bookmark
from indexer.support.digests import sha256_hex

_LATEST_TIMESTAMP = 2**37  # a file may claim a time that `datetime` cannot hold


class RecipeNames(NamedTuple):
    """A recipe as it is stored with a document. Each name holds only the settings that such a document depends on."""

    plain: str
    zoned: str
    """A note with a timestamp that depends on the time zone."""
    listing: str
    """A note that lists others, and so depends on which of them are private."""
    extended: str
    """A note whose last lines were cut apart from the rest. That will do until an update has time for it."""
    transcript: str

    @property
    def exact(self) -> tuple[str, ...]:
        return self.plain, self.zoned, self.listing, self.transcript


class Recipe(NamedTuple):
    """All that shapes a note's entries, besides its text."""

    entry_tokens: int = DEFAULT_ENTRY_TOKENS
    layer_rules: Mapping[str, str] = {}
    zone: tzinfo | None = None
    read_line: Reader | None = None
    """The reader of the transcripts that are not in our own Markdown form."""
    erased: frozenset[str] = frozenset()
    """The keys of the conversations that get no entries."""

    def names(self) -> RecipeNames:
        plain = f"{self.entry_tokens} {json.dumps(dict(self.layer_rules))}"
        offsets = [datetime(2020, month, 1, tzinfo=UTC).astimezone(self.zone).strftime("%z") for month in (1, 7)]
        zoned = f"{plain} {offsets}"
        return RecipeNames(plain, zoned, f"{zoned} {LISTING_MARK}", f"{plain} extended", f"{zoned} {TRANSCRIPT_MARK}")


class Change(NamedTuple):
    document: Document
    entries: list[StoredEntry]
    kind: Literal["replaced", "extended", "touched"] = "replaced"
    """The entries replace the old ones, or follow them; or the text is as it was."""
    bookmark: Bookmark | None = None
    """How far a transcript has been read."""
    terms: list[Terms] | None = None
    """The entries' terms, if a worker has made them. Else the commit does."""


def read_whole(collection: Collection, document: Document, old: Document | None, recipe: Recipe) -> Change:
    # Imported here, so that an update with nothing to do stays quick.
    from indexer.notes.frontmatter import is_private
    from indexer.notes.layers import is_generated, layer_of
    from indexer.notes.listing import tells_of_other_notes, without_withheld
    from indexer.notes.parse import parse_note
    from indexer.sources.decode import decode

    try:
        data, signature = collection.read(document.path)
        text, _, _, doubt = decode(data)
    except QmdError as error:
        return Change(document._replace(problem=f"Skipped {document.path}: {error}"), [])
    document = as_of(document, signature)
    if is_private(text):
        return Change(document, [])
    text = without_withheld(collection, document.path, text)
    document = _with_text(document, text)
    if old and old.digest == document.digest and old.recipe in recipe.names().exact and not old.problem and not doubt:
        return Change(document, [], "touched")
    note = parse_note(text, document.path, recipe.zone, recipe.entry_tokens)
    if is_generated(collection, document.path):  # it can still be read
        note = note._replace(entries=[], tail=text)
    problem = doubt or note.problem
    if tells_of_other_notes(text):
        document = document._replace(recipe=recipe.names().listing)
    elif note.zoned:
        document = document._replace(recipe=recipe.names().zoned)
    document = document._replace(
        title=note.title,
        layer=layer_of(collection, document.path, dated=note.dated, custom=recipe.layer_rules),
        entry_count=len(note.entries),
        tail=note.tail,
        problem=problem and f"{document.path}: {problem}",
    )
    return Change(document, numbered(note.entries, first_entry_id(document.id)))


def as_extension(catalog: Catalog, change: Change, old: Document, recipe: Recipe) -> Change:
    """If the old entries all stand as they were, only those after them need to be written."""
    document = change.document
    has_same_labels = (document.title, document.layer) == (old.title, old.layer)
    has_grown = 0 < old.entry_count < len(change.entries)
    if not has_grown or not has_same_labels or old.recipe not in recipe.names():
        return change
    added = change.entries[old.entry_count :]
    may_rename = any("alias" in (each.entry.lead + each.entry.text).lower() for each in added)
    if may_rename or not all(map(eq, catalog.entries_of(old.id), change.entries)):
        return change
    return Change(document, added, "extended", terms=change.terms and change.terms[old.entry_count :])


def read_appended(
    catalog: Catalog, collection: Collection, old: Document, recipe: Recipe, most_bytes: int
) -> Change | None:
    """Only the lines that were added to the end of a note. None if it changed otherwise, or by more than that."""
    from indexer.notes.frontmatter import is_private
    from indexer.notes.listing import tells_of_other_notes
    from indexer.notes.parse import parse_note
    from indexer.sources.decode import decode

    if not old.entry_count or old.recipe not in recipe.names():
        return None
    try:
        data, signature = collection.read(old.path)
        text, _, _, doubt = decode(data)
    except QmdError:
        return None
    if is_private(text) or tells_of_other_notes(text) or (doubt and not old.problem):
        return None
    encoded = text.encode()
    old_text = encoded[: old.size].decode(errors="ignore")
    if len(encoded) > old.size + most_bytes or sha256_hex(old_text) != old.digest:
        return None
    last_id = old.last_entry_id
    last = catalog.entries([last_id])[last_id].entry
    if last.retired:  # only the whole note tells whether the new lines are retired too
        return None
    added = parse_note(old.tail + text[len(old_text) :], old.path, recipe.zone, recipe.entry_tokens)
    document = _with_text(as_of(old, signature), text)._replace(
        recipe=recipe.names().extended, entry_count=old.entry_count + len(added.entries), tail=added.tail
    )
    return Change(document, numbered((_after(last, entry) for entry in added.entries), last_id + 1), "extended")


def _after(last: Entry, entry: Entry) -> Entry:
    """Until a new heading comes, added lines stand in the section of the last old one."""
    lines_above = last.end_line - 1
    entry = entry._replace(start_line=entry.start_line + lines_above, end_line=entry.end_line + lines_above)
    if entry.headings:
        return entry
    return entry._replace(headings=last.headings, day=entry.day or last.day)


def as_of(document: Document, signature: str) -> Document:
    """The document with this signature, and the time of change that it gives."""
    seconds = max(modified_ns(signature), 0) / 1e9
    moment = datetime.fromtimestamp(min(seconds, _LATEST_TIMESTAMP), UTC)
    modified_at = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return document._replace(signature=signature, modified_at=modified_at)


def _with_text(document: Document, text: str) -> Document:
    line_count = text.count("\n") + 1
    return document._replace(active=True, digest=sha256_hex(text), size=len(text.encode()), line_count=line_count)


def numbered(entries: Iterable[Entry], first_id: int) -> list[StoredEntry]:
    ids = count(first_id)
    return [StoredEntry(next(ids), vector_key(entry), shape_key(entry), entry) for entry in entries]
