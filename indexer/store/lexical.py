"""The Tantivy index: one document for each entry, with the fields that filters need."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast

import tantivy
from tantivy import FieldType, Occur, Query

from indexer.errors import DamagedIndexError
from indexer.notes.entry import searchable_text
from indexer.store.catalog import Catalog, Document, Filters, StoredEntry, document_of
from indexer.store.damage import write_failure
from indexer.store.lexical_folder import damage_errors, open_to_read
from indexer.support.atomic import make_private_folder
from indexer.text.analysis import name_key, spaced_terms

BODY = "body"
CONTEXT = "context"
_WRITER_BYTES = 48_000_000

Terms = tuple[str, str]
"""The terms of an entry's body and of its context, with spaces between them."""


class Matches(NamedTuple):
    """Entries, best first."""

    ids: list[int]
    keys: list[int]
    """The keys of their vectors."""
    scores: list[float]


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
    return " ".join(spaced_terms(text, segment=True))


def _name_term(name: str) -> str:
    return f"name:{name_key(name)}"


def none_of(query: Query) -> Query:
    return Query.all_query().and_must_not_match(query)


def any_of(queries: Iterable[Query]) -> Query:
    """A query that matches any of these, with the sum of their scores."""
    return Query.boolean_query([(Occur.Should, query) for query in queries])


class LexicalReader:
    def __init__(self, folder: Path, catalog: Catalog) -> None:
        index = open_to_read(folder) or _build_in_memory(catalog)
        self._schema = index.schema
        self._searcher = index.searcher()
        self._folder = folder
        self.size = self._searcher.num_docs
        if not self.size and catalog.has_entries() and not catalog.dirty():
            raise DamagedIndexError(f"the keyword index {folder} is empty")

    def frequency(self, term: str, field: str = BODY) -> int:
        with damage_errors(self._folder):
            return min(self._searcher.doc_freq(field, term), self.size)

    def completions(self, prefix: str, limit: int) -> list[str]:
        with damage_errors(self._folder):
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

    def documents_named(self, name: str) -> set[int]:
        """The documents with this file name or alias."""
        term = _name_term(name)
        if term == _name_term("") or not self.frequency(term, "scope"):
            return set()
        return self.documents_matching(self.among("scope", [term]))

    def between(self, first_day: int, last_day: int) -> Query:
        return Query.range_query(self._schema, "day", FieldType.Integer, first_day, last_day)

    def _scoped(self, scope: str) -> Query:
        return Query.term_query(self._schema, "scope", scope, "basic")

    def _scopes(self, prefix: str) -> set[str]:
        with damage_errors(self._folder):
            return {term for term, _ in self._searcher.terms_with_prefix("scope", prefix)}

    def conditions(self, filters: Filters) -> list[Query]:
        found = [self._scoped(f"tag:{tag}") for tag in filters.tags]
        for prefix, names in (("collection:", filters.collections), ("layer:", filters.layers)):
            wanted = {prefix + name for name in names}
            if wanted and self._scopes(prefix) - wanted:  # one that rules nothing out would only slow the search
                found.append(any_of(map(self._scoped, wanted)))
        if filters.documents:
            found.append(self.among("document", filters.documents))
        days = filters.day_range()
        if days:
            found.append(self.between(*days))
        return found

    def search(self, query: Query, conditions: Iterable[Query], limit: int) -> Matches:
        """The best entries that meet the conditions, which do not score."""
        clauses = [(Occur.Must, query), *((Occur.Must, Query.const_score_query(each, 0.0)) for each in conditions)]
        limit = max(min(limit, self.size), 1)  # Tantivy allots room for this many, and refuses 0
        with damage_errors(self._folder):
            hits = self._searcher.search(Query.boolean_query(clauses), limit, count=False).hits
            addresses = [address for _, address in hits]
            return Matches(self._numbers("id", addresses), self._numbers("key", addresses), [hit[0] for hit in hits])

    def _numbers(self, field: str, addresses: list[tantivy.DocAddress]) -> list[int]:
        return cast(list[int], [value or 0 for value in self._searcher.fast_field_values(field, addresses)])

    def documents_matching(self, query: Query) -> set[int]:
        return set(map(document_of, self.search(query, (), self.size).ids))


class LexicalWriter:
    def __init__(self, writer: tantivy.IndexWriter) -> None:
        self._writer = writer

    def commit(self) -> None:
        self._writer.commit()

    def remove(self, document_id: int) -> None:
        self._writer.delete_documents_by_term("document", document_id)

    def add(self, document: Document, entries: Iterable[StoredEntry], terms: Iterable[Terms] | None = None) -> None:
        """`terms` are the `terms_of` these entries, if the caller has them already."""
        from indexer.notes.names import names_of

        scope = [f"collection:{document.collection}", f"layer:{document.layer}"]
        entries = list(entries)
        names = names_of(document.path, [each.entry for each in entries])
        if terms is None:
            terms = terms_of(document, entries)
        for (entry_id, key, shape, entry), (body, context) in zip(entries, terms, strict=True):
            row = tantivy.Document()
            row.add_integer("id", entry_id)
            row.add_integer("key", key)
            row.add_integer("document", document.id)
            row.add_integer("day", entry.day.toordinal() if entry.day else 0)
            for value in scope:
                row.add_text("scope", value)
            for tag in entry.tags:
                row.add_text("scope", f"tag:{tag}")
            if shape:
                row.add_text("scope", f"shape:{shape}")
            while names:  # only the first entry holds them
                row.add_text("scope", _name_term(names.pop()))
            row.add_text(BODY, body)
            row.add_text(CONTEXT, context)
            self._writer.add_document(row)


def terms_of(document: Document, entries: Iterable[StoredEntry]) -> Iterator[Terms]:
    name = _terms(f"{document.path.rpartition('.')[0]} {document.title}")
    above: tuple[str, str] | None = None
    context = ""
    for _, _, _, entry in entries:
        if above != (above := (entry.headings, entry.header)):  # neighbours mostly share them, and analysing is slow
            own = f"{entry.headings.removeprefix(document.title)} {entry.header}"
            context = f"{name} {_terms(own)}"
        yield _terms(searchable_text(entry)), context


def add_everything(writer: LexicalWriter, catalog: Catalog) -> None:
    for document in catalog.documents():
        writer.add(document, catalog.entries_of(document.id))
    writer.commit()


def _build_in_memory(catalog: Catalog) -> tantivy.Index:
    """The whole index, from the catalog. This is slow, but works where nothing at all can be written."""
    index = tantivy.Index(_schema())
    add_everything(LexicalWriter(index.writer(_WRITER_BYTES, 1)), catalog)
    index.reload()
    return index


@contextmanager
def writing(folder: Path, *, afresh: bool = False) -> Iterator[LexicalWriter]:
    """Open the index to write. The caller holds the update lock."""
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
        raise write_failure(folder, error) from error
