"""Where the memory has the same statements as a text."""

import re

from indexer.errors import QmdError
from indexer.notes.entry import Entry, has_content
from indexer.notes.layers import USUAL_LAYERS
from indexer.notes.statements import TAG, statement_key, without_marker
from indexer.store.catalog import Catalog, Document, Filters, document_of
from indexer.store.lexical import LexicalReader
from indexer.text.analysis import analyse
from qmd.index.places import places_on_disk
from qmd.memory.editing.citations import Citation
from qmd.memory.editing.clauses import sentences_in
from qmd.memory.workspace import Workspace
from qmd.operations.search_passages import shortest_path
from retrieval.reply.text_form import cite

_LONGEST_TEXT = 4000
_MOST_COMPARED = 50
_MOST_CITED = 3


def _sentences(text: str) -> list[str]:
    """The sentences of a text, without markers and tags."""
    plain = "\n".join(map(without_marker, re.sub(f" {TAG}", "", text).split("\n")))
    return [each.of(plain) for each in sentences_in(plain) if has_content(each.of(plain))]


def _says(entry: Entry, sentence: str) -> bool:
    return statement_key(sentence) in map(statement_key, _sentences(entry.text))


def _holders(catalog: Catalog, reader: LexicalReader, sentence: str) -> list[tuple[Document, Entry]]:
    terms = analyse(sentence).sequence
    if not terms:
        return []
    ids: list[int] = []
    for layer in USUAL_LAYERS:  # one by one, lest a log that repeats it crowd out the long-term memory
        ids += reader.search(reader.phrase(terms), reader.conditions(Filters(layers=(layer,))), _MOST_COMPARED).ids
    entries = catalog.entries(ids)
    documents = catalog.documents_by_id(set(map(document_of, entries)))
    saying = [each for each in ids if each in entries and _says(entries[each].entry, sentence)]
    return [(documents[document_of(each)], entries[each].entry) for each in saying]


def places_that_say(workspace: Workspace, text: str, *, apart_from: Citation) -> list[str]:
    """Citations, long-term memory before logs. Empty unless every sentence of the text is found. No model is loaded."""
    index = workspace.index
    if len(text) > _LONGEST_TEXT or not workspace.index_changes() or not index.collections:
        return []
    own = {(place.collection.name, place.path) for place in places_on_disk(index, workspace.root / apart_from.path)}

    def counts(document: Document, entry: Entry) -> bool:
        if (document.collection, document.path) in own:
            return apart_from.lines is not None and entry.start_line - 1 not in apart_from.lines
        return index.is_memory(document) and index.is_visible(document)

    def work(catalog: Catalog) -> list[str]:
        reader = LexicalReader(index.paths.lexical, catalog)
        citations = []
        for sentence in _sentences(text):
            holders = [each for each in _holders(catalog, reader, sentence) if counts(*each)]
            if not holders:
                return []
            for document, entry in holders:
                citations.append(cite(shortest_path(index, document), entry.start_line, entry.end_line))
        return list(dict.fromkeys(citations))[:_MOST_CITED]

    try:
        return index.read(work)
    except (QmdError, OSError) as error:
        index.warn(f"could not look up whether the memory holds the text elsewhere: {error}", "update_failed")
        return []
