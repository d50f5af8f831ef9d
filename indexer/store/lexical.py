"""The Tantivy index: one document for each entry, with the fields that filters need."""

import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur, Query

from indexer.errors import DamagedIndexError, QmdError
from indexer.store.catalog import Document, Filters, StoredEntry, document_of
from indexer.support.atomic import make_private_folder
from indexer.text.analysis import analyse

BODY = "body"
CONTEXT = "context"
_WRITER_BYTES = 48_000_000
_OPEN_ATTEMPTS = 3
_RETRY_SECONDS = 0.005


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("key", fast=True)
    builder.add_integer_field("document", indexed=True)
    builder.add_integer_field("day", fast=True)
    builder.add_text_field("scope", tokenizer_name="raw", index_option="basic")
    builder.add_text_field(BODY, tokenizer_name="whitespace")
    builder.add_text_field(CONTEXT, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


def _terms(text: str) -> str:
    terms = analyse(text, segment=True)
    return " ".join(terms.sequence + terms.compounds)


@contextmanager
def _damage_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError | FileNotFoundError) and type(error).__name__ != "PanicException":
            raise
        cause = " ".join(str(error).split())[:160]
        raise DamagedIndexError(f"the keyword index {folder} is damaged ({cause})") from error


def verify_checksums(folder: Path, *, everything: bool = False) -> None:
    """Segments never change once listed, so by default only a file younger than the list is read."""
    with _damage_errors(folder):
        listed_at = (folder / "meta.json").stat().st_mtime_ns
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        names = {segment["segment_id"].replace("-", "") for segment in segments}
        for file in os.scandir(folder):
            is_listed = file.name.partition(".")[0] in names and not file.name.endswith(".del")
            if is_listed and (everything or file.stat().st_mtime_ns > listed_at):
                _verify_checksum(Path(file))


def _verify_checksum(file: Path) -> None:
    """Tantivy ends a file with a JSON footer, the footer's length in four bytes, and four magic bytes."""
    data = file.read_bytes()
    footer_length = int.from_bytes(data[-8:-4], "little")
    footer_start = len(data) - 8 - footer_length
    footer = json.loads(data[footer_start:-8])
    if footer["crc"] != zlib.crc32(memoryview(data)[:footer_start]):
        raise ValueError(f"{file.name} fails its checksum")


def _open(folder: Path) -> tantivy.Index:
    """A writer may remove a segment between our reading the list and opening it, so try again."""
    attempts = _OPEN_ATTEMPTS
    while True:
        try:
            verify_checksums(folder)
            with _damage_errors(folder):
                return tantivy.Index.open(str(folder))
        except DamagedIndexError:
            attempts -= 1
            if not attempts:
                raise
            time.sleep(_RETRY_SECONDS)


class LexicalReader:
    def __init__(self, folder: Path) -> None:
        index = _open(folder)
        self._schema = index.schema
        self._searcher = index.searcher()
        self._folder = folder
        self.size = self._searcher.num_docs

    def frequency(self, term: str, field: str = BODY) -> int:
        with _damage_errors(self._folder):
            return min(self._searcher.doc_freq(field, term), self.size)

    def completions(self, prefix: str, limit: int) -> list[str]:
        with _damage_errors(self._folder):
            return [
                term for term, _ in self._searcher.terms_with_prefix(BODY, prefix, limit=limit + 1) if term != prefix
            ]

    def term(self, term: str, field: str = BODY) -> Query:
        return Query.term_query(self._schema, field, term, "freq")

    def phrase(self, terms: Iterable[str]) -> Query:
        words: list[str | tuple[int, str]] = list(terms)
        if len(words) == 1:
            return self.term(str(words[0]))
        return Query.phrase_query(self._schema, BODY, words)

    def among(self, field: str, values: Iterable[int | str]) -> Query:
        return Query.term_set_query(self._schema, field, list(values))

    def shaped(self, shapes: Iterable[int]) -> Query:
        return self.among("scope", (f"shape:{shape}" for shape in shapes))

    def between(self, first_day: int, last_day: int) -> Query:
        return Query.range_query(self._schema, "day", FieldType.Integer, first_day, last_day)

    def conditions(self, filters: Filters) -> list[Query]:
        groups = [[f"collection:{name}" for name in filters.collections], [f"layer:{name}" for name in filters.layers]]
        groups += [[f"tag:{tag}"] for tag in filters.tags]
        found = [self.among("scope", group) for group in groups if group]
        if filters.documents:
            found.append(self.among("document", filters.documents))
        days = filters.day_range()
        if days:
            found.append(self.between(*days))
        return found

    def search(self, query: Query, conditions: Iterable[Query], limit: int) -> list[tuple[int, int, float]]:
        """The id, vector key and score of the best entries that meet the conditions, which do not score."""
        clauses = [(Occur.Must, query), *((Occur.Must, Query.const_score_query(each, 0.0)) for each in conditions)]
        limit = max(min(limit, self.size), 1)  # Tantivy allots room for this many, and refuses 0
        with _damage_errors(self._folder):
            hits = self._searcher.search(Query.boolean_query(clauses), limit, count=False).hits
            addresses = [address for _, address in hits]
            ids, keys = (self._searcher.fast_field_values(field, addresses) for field in ("id", "key"))
        return [(int(id_ or 0), int(key or 0), hit[0]) for id_, key, hit in zip(ids, keys, hits, strict=True)]

    def documents_matching(self, query: Query) -> set[int]:
        return {document_of(entry_id) for entry_id, _, _ in self.search(query, (), self.size)}


class LexicalWriter:
    def __init__(self, writer: tantivy.IndexWriter) -> None:
        self._writer = writer

    def commit(self) -> None:
        self._writer.commit()

    def remove(self, document_id: int) -> None:
        self._writer.delete_documents_by_term("document", document_id)

    def add(self, document: Document, entries: Iterable[StoredEntry]) -> None:
        scope = [f"collection:{document.collection}", f"layer:{document.layer}"]
        name = _terms(f"{document.path.rpartition('.')[0]} {document.title}")
        above = None
        context = ""
        for entry_id, key, shape, entry in entries:
            own = f"{entry.headings.removeprefix(document.title)} {entry.header}"
            if own != above:  # neighbours mostly share it, and analysing it is slow
                above = own
                context = f"{name} {_terms(own)}"
            row = tantivy.Document()
            row.add_integer("id", entry_id)
            row.add_integer("key", key)
            row.add_integer("document", document.id)
            row.add_integer("day", entry.day.toordinal() if entry.day else 0)
            for value in (*scope, *(f"tag:{tag}" for tag in entry.tags)):
                row.add_text("scope", value)
            if shape:
                row.add_text("scope", f"shape:{shape}")
            row.add_text(BODY, _terms(entry.lead + entry.text))
            row.add_text(CONTEXT, context)
            self._writer.add_document(row)


@contextmanager
def writing(folder: Path, *, afresh: bool = False) -> Iterator[LexicalWriter]:
    """The caller holds the update lock."""
    if afresh:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)
        folder.unlink(missing_ok=True)
    make_private_folder(folder)
    try:
        writer = tantivy.Index(_schema(), str(folder)).writer(_WRITER_BYTES, 1)
        try:
            writer.garbage_collect_files()  # a killed commit leaves files under the names that the next one needs
            yield LexicalWriter(writer)
        finally:
            writer.wait_merging_threads()
    except ValueError as error:
        raise QmdError(
            f"cannot write to {folder} ({' '.join(str(error).split())[:200]}); check the free space"
        ) from error
