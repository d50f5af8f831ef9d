"""A transcript's new lines, read into changes of a bounded size."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

from indexer.errors import CancelledError, QmdError
from indexer.limits import MAX_TRANSCRIPT_LINE_BYTES
from indexer.monitor import Monitor
from indexer.notes.layers import RAW
from indexer.notes.transcripts.clients import BROKEN, Reading, Speech, Unknown, read_line
from indexer.notes.transcripts.turns import entries_of
from indexer.sources.collection import UNFINISHED, Collection, has_only_grown, signature
from indexer.sources.lines import Line, lines_of, sample_before
from indexer.store.catalog import Catalog, Document, StoredEntry, first_entry_id
from indexer.store.transcripts import Bookmark, bookmark_of
from indexer.support.digests import sha256_hex
from indexer.writers.reading import Change, Recipe, as_of, numbered

_TOO_LONG = f"over {MAX_TRANSCRIPT_LINE_BYTES // 1024**2} MB"
_ENTRIES_IN_A_CHANGE = 4000
_QUICKLY_CUT_CHARS = 200_000
_MOST_UNKNOWN_KINDS = 50


def read_transcript(
    catalog: Catalog,
    collection: Collection,
    blank: Document,
    old: Document | None,
    recipe: Recipe,
    monitor: Monitor,
    stop_at: float | None,
) -> Iterator[Change]:
    """Each change can be committed without those after it. The last is `UNFINISHED` too if the time ran out."""
    blank = blank._replace(recipe=recipe.names().transcript)
    try:
        with collection.opened(blank.path) as (stream, status):
            _check_encoding(stream)
            bookmark = _place_to_go_on(catalog, stream, status, blank, old)
            start = old if old and bookmark else blank
            reader = _Reader(stream, as_of(start, signature(status)), bookmark, recipe)
            yield from reader.changes(status.st_size, monitor, stop_at)
    except CancelledError:
        raise
    except QmdError as error:
        yield Change(blank._replace(problem=f"Skipped {blank.path}: {error}"), [])


def _check_encoding(stream: BinaryIO) -> None:
    if b"\0" in stream.read(4):
        raise QmdError("it is UTF-16 or binary data, and a transcript must be UTF-8")


def _place_to_go_on(
    catalog: Catalog, stream: BinaryIO, status: os.stat_result, blank: Document, old: Document | None
) -> Bookmark | None:
    """None if the file must be read from its start."""
    if not old or old.recipe != blank.recipe or not has_only_grown(old.signature, signature(status)):
        return None
    bookmark = bookmark_of(catalog, old.id)
    if bookmark and bookmark.sample == sample_before(stream, bookmark.bytes_read):
        return bookmark
    return None


def _reading_of(line: Line) -> Reading:
    if line.data is None:
        return Unknown(_TOO_LONG)
    return None if line.data.isspace() else read_line(line.data)


class _Reader:
    def __init__(self, stream: BinaryIO, document: Document, bookmark: Bookmark | None, recipe: Recipe) -> None:
        self._stream = stream
        self._recipe = recipe
        self._is_afresh = bookmark is None
        self._bytes_read, self._newlines, _, unknown = bookmark or Bookmark()
        self._unknown = Counter(unknown)
        self._entries: list[StoredEntry] = []
        name = document.path.rpartition("/")[2]
        self._document = document._replace(title=name.rpartition(".")[0] or name, layer=RAW)

    def changes(self, size: int, monitor: Monitor, stop_at: float | None) -> Iterator[Change]:
        for done, line in enumerate(lines_of(self._stream, self._bytes_read, size)):
            monitor.check()
            reading = _reading_of(line)
            if not line.is_ended and reading in (Unknown(BROKEN), Unknown(_TOO_LONG)):
                break  # it is still being written
            is_slow = isinstance(reading, Speech) and len(reading.text) > _QUICKLY_CUT_CHARS
            if stop_at is not None and (is_slow or (done and time.monotonic() > stop_at)):
                yield self._change(is_last=False)
                return
            self._take(line, reading)
            if len(self._entries) >= _ENTRIES_IN_A_CHANGE:
                yield self._change(is_last=False)
        yield self._change(is_last=True)

    def _take(self, line: Line, reading: Reading) -> None:
        number = self._newlines + 1
        if isinstance(reading, Speech):
            self._add(reading, number)
        elif isinstance(reading, Unknown):
            has_room = reading.kind in self._unknown or len(self._unknown) < _MOST_UNKNOWN_KINDS
            self._unknown[reading.kind if has_room else "other"] += 1
        self._document = self._document._replace(line_count=number)
        self._bytes_read = line.end
        self._newlines += line.is_ended

    def _add(self, speech: Speech, line: int) -> None:
        document = self._document
        entries = entries_of(speech, line, self._recipe.zone, self._recipe.entry_tokens)
        self._entries += numbered(entries, first_entry_id(document.id) + document.entry_count)
        self._document = document._replace(
            active=True,
            # A chain, so that it comes out the same however many readings the file took.
            digest=sha256_hex(f"{document.digest} {line} {speech.speaker} {speech.moment} {speech.text}"),
            size=document.size + len(speech.text.encode()),
            entry_count=document.entry_count + len(entries),
        )

    def _change(self, *, is_last: bool) -> Change:
        document = self._document
        if not is_last:
            document = document._replace(signature=document.signature + UNFINISHED)
        sample = sample_before(self._stream, self._bytes_read)
        bookmark = Bookmark(self._bytes_read, self._newlines, sample, dict(self._unknown))
        change = Change(document, self._entries, bookmark=bookmark)
        if not self._is_afresh:
            change = change._replace(kind="extended" if self._entries else "touched")
        self._entries = []
        self._is_afresh = False
        return change
