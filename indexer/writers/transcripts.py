"""A transcript's new lines, read into parts of a bounded size, which can be cut into entries in any order."""

import copy
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import BinaryIO, NamedTuple

from indexer.errors import CancelledError, QmdError
from indexer.limits import MAX_TRANSCRIPT_LINE_BYTES
from indexer.monitor import Monitor
from indexer.notes.layers import RAW
from indexer.notes.transcripts.collected import Collected
from indexer.notes.transcripts.markdown import read_markdown
from indexer.notes.transcripts.reader import BROKEN, Conversation, Message, Reading, Undo, Unknown, name_of
from indexer.notes.transcripts.turns import entries_of
from indexer.sources.collection import UNFINISHED, Collection, has_only_grown, signature
from indexer.sources.globs import MARKDOWN_SUFFIXES
from indexer.sources.lines import Line, decompressed, lines_of, sample_before
from indexer.store.catalog import Catalog, Document, StoredEntry, first_entry_id
from indexer.store.transcripts import Bookmark, bookmark_of
from indexer.support.digests import sha256_hex
from indexer.writers.reading import Change, Recipe, as_of, numbered

_TOO_LONG = Unknown(f"over {MAX_TRANSCRIPT_LINE_BYTES // 1024**2} MB")
_CHARS_IN_A_PART = 400_000
_MESSAGE_OVERHEAD_CHARS = 100
_CHARS_CUT_IN_A_SECOND = 400_000
_QUICKLY_CUT_CHARS = 200_000


class Part(NamedTuple):
    change: Change
    """Without its entries."""
    messages: Sequence[Message] = ()


def cut_part(part: Part, recipe: Recipe) -> Change:
    """The entries are numbered from the document's first. See `following`."""
    entries = (entry for each in part.messages for entry in entries_of(each, recipe.zone, recipe.entry_tokens))
    return part.change._replace(entries=numbered(entries, first_entry_id(part.change.document.id)))


def following(change: Change, entry_count: int) -> Change:
    """A part that was cut, put behind the entries that its document has so far."""
    if change.kind == "replaced":
        entry_count = 0
    entries = [StoredEntry(each.id + entry_count, each.key, each.shape, each.entry) for each in change.entries]
    return change._replace(document=change.document._replace(entry_count=entry_count + len(entries)), entries=entries)


def read_transcript(
    catalog: Catalog,
    collection: Collection,
    blank: Document,
    old: Document | None,
    recipe: Recipe,
    monitor: Monitor,
    stop_at: float | None,
) -> Iterator[Part]:
    """Each part can be committed without those after it. The last is `UNFINISHED` too if the time ran out."""
    blank = blank._replace(recipe=recipe.names().transcript, title=name_of(blank.path), layer=RAW)
    try:
        with collection.opened(blank.path) as (file, status), decompressed(file, blank.path) as stream:
            parser = _Parser(stream, as_of(blank, signature(status)), recipe)
            bookmark = _usable_bookmark(catalog, stream, status, blank, old)
            if old and bookmark:
                parser.resume(as_of(old, signature(status)), bookmark)
            yield from parser.parts(monitor, stop_at)
    except CancelledError:
        raise
    except QmdError as error:
        yield Part(Change(blank._replace(problem=f"Skipped {blank.path}: {error}"), []))


def _usable_bookmark(
    catalog: Catalog, stream: BinaryIO, status: os.stat_result, blank: Document, old: Document | None
) -> Bookmark | None:
    """None if the file must be read from its start."""
    if not old or old.recipe != blank.recipe or not has_only_grown(old.signature, signature(status)):
        return None
    bookmark = bookmark_of(catalog, old.id)
    if bookmark and bookmark.sample == sample_before(stream, bookmark.bytes_read):
        return bookmark
    return None


class _Parser:
    """The state of one pass over a transcript. Messages wait here until they are given out in a part."""

    def __init__(self, stream: BinaryIO, blank: Document, recipe: Recipe) -> None:
        self._stream = stream
        self._blank = blank
        self._recipe = recipe
        self._read_line = read_markdown
        if recipe.read_line and not blank.path.endswith(MARKDOWN_SUFFIXES):
            self._read_line = recipe.read_line  # type: ignore[assignment]
        self._start_again(())

    def resume(self, document: Document, bookmark: Bookmark) -> None:
        self._document = document
        self._conversation, self._bytes_read, self._newlines, _, unknown, self._undone = bookmark
        self._start_a_part(unknown)
        self._stream.seek(self._bytes_read)

    def _start_a_part(self, unknown: Mapping[str, int]) -> None:
        self._waiting = Collected(unknown)
        self._waiting_chars = 0
        self._given_lines = self._newlines
        """The messages up to this line are in parts already."""
        self._is_afresh = False

    def _start_again(self, undone: Sequence[Sequence[int]]) -> None:
        self.resume(self._blank, Bookmark(Conversation(self._blank.title), undone=undone))
        self._is_afresh = True

    def parts(self, monitor: Monitor, stop_at: float | None) -> Iterator[Part]:
        is_late = False
        for line in lines_of(self._stream):
            monitor.check()
            if is_late:
                yield self._part(is_last=False)
                return
            number = self._newlines + 1
            before = copy.deepcopy(self._conversation) if stop_at and line.size > _QUICKLY_CUT_CHARS else None
            readings = self._readings(line, number)
            if not line.is_ended and list(readings) in ([BROKEN], [_TOO_LONG]):
                break  # it is still being written
            if before and any(isinstance(each, Message) and len(each.text) > _QUICKLY_CUT_CHARS for each in readings):
                self._conversation = before
                yield self._part(is_last=False)
                return
            self._document = self._document._replace(line_count=max(number, self._document.line_count))
            self._bytes_read += line.size
            self._newlines += line.is_ended
            self._take(readings, number)
            if self._conversation.is_left_out or self._conversation.key in self._recipe.erased:
                self._document, self._waiting.messages, self._is_afresh = self._blank, [], True
                self._conversation.is_left_out = True
                break
            if self._waiting_chars >= _CHARS_IN_A_PART:
                yield self._part(is_last=False)
            is_late = stop_at is not None and time.monotonic() + self._waiting_chars / _CHARS_CUT_IN_A_SECOND > stop_at
        yield self._part(is_last=True)

    def _readings(self, line: Line, number: int) -> Sequence[Reading]:
        return [_TOO_LONG] if line.data is None else self._read_line(line.data, number, self._conversation)

    def _take(self, readings: Sequence[Reading], number: int) -> None:
        for reading in readings:
            if isinstance(reading, Undo):
                if [reading.line, number] in self._undone:
                    continue
                self._undone = [*self._undone, [reading.line, number]]
                if reading.line <= self._given_lines:  # no change takes entries back, but one can replace them all
                    self._start_again(self._undone)
                    return
            elif isinstance(reading, Message):
                if any(first <= reading.line < last for first, last in self._undone):
                    continue
                self._waiting_chars += len(reading.text) + _MESSAGE_OVERHEAD_CHARS
            self._waiting.add(reading)

    def _add_to_the_document(self, message: Message) -> None:
        document = self._document
        self._document = document._replace(
            active=True,
            # A chain, so that it comes out the same however many readings the file took.
            digest=sha256_hex(f"{document.digest} {message.line} {message.speaker} {message.moment} {message.text}"),
            size=document.size + len(message.text.encode()),
            line_count=max(document.line_count, message.line),
        )

    def _part(self, *, is_last: bool) -> Part:
        messages = self._waiting.messages
        for message in messages:
            self._add_to_the_document(message)
        document = self._document
        if not is_last:
            document = document._replace(signature=document.signature + UNFINISHED)
        sample = sample_before(self._stream, self._bytes_read)
        place = (self._bytes_read, self._newlines, sample, dict(self._waiting.unknown), self._undone)
        change = Change(document, [], bookmark=Bookmark(copy.deepcopy(self._conversation), *place))
        if not self._is_afresh:
            change = change._replace(kind="extended" if messages else "touched")
        self._start_a_part(self._waiting.unknown)
        return Part(change, messages)
