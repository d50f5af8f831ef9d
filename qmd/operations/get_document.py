"""`get`, `multi-get` and `ls`: indexed documents, found by any of their names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from indexer.errors import QmdError
from indexer.limits import MAX_LINE_OUTPUT_CHARS
from indexer.sources.globs import is_glob, matcher, split_list
from indexer.store.catalog import SCHEME, Catalog, Document, uri_of
from indexer.support.strings import encodable
from indexer.writers.survey import has_changed
from qmd.index import heat
from qmd.index.masked_notes import MaskedNote, line_offset
from qmd.index.opened import Index
from qmd.index.places import Place, spellings
from qmd.index.references import places_named, readings
from qmd.index.scope.filters import check_count
from qmd.operations.conversation import Conversation
from qmd.operations.note_references import first_few
from qmd.operations.snippets import numbered

DEFAULT_MAX_BYTES = 65_536
_MOST_LISTED_AS_LEFT_OUT = 300
_MOST_SUGGESTIONS = 5
_LEAST_SIMILARITY = 0.8
_LONGEST_COMPARED_NAME = 300
DOCID = re.compile(r"#?([0-9a-fA-F]{6,64})")
_RANGE = re.compile(r"(.+?):(\d{1,9})(?::(\d{1,9}))?")
_INDEX_SUFFIX = re.compile(r"(qmd://.+)\?index=([^/?:]+)((?::\d+){0,2})")


class NotFoundError(QmdError):
    pass


@dataclass(frozen=True, kw_only=True)
class DocumentText:
    docid: str
    collection: str
    path: str
    title: str
    context: str | None
    text: str
    from_line: int = 1
    omitted_lines: int = 0
    skipped: str | None = None
    """Why `text` is empty, for a file over the size limit."""
    _is_a_transcript: bool = False

    @property
    def uri(self) -> str:
        return uri_of(self.collection, self.path)

    def with_numbers(self) -> str:
        """The text, with its line numbers. Each turn of a conversation names its line already."""
        return self.text if self._is_a_transcript else numbered(self.text, self.from_line)

    def body(self, *, line_numbers: bool) -> str:
        """The text, with a note of the lines left out."""
        text = self.with_numbers() if line_numbers else self.text
        return f"{text}\n\n[... truncated {self.omitted_lines} more lines]" if self.omitted_lines else text


def split_index_suffix(reference: str) -> tuple[str, str | None]:
    """A search under a named index ends its URIs in `?index=NAME`."""
    match = _INDEX_SUFFIX.fullmatch(reference)
    return (match[1] + match[3], match[2]) if match else (reference, None)


def _places(index: Index, reference: str) -> Iterator[list[Place]]:
    """The readings of a reference. `collection/path` comes first, since hits are printed in that form."""
    yield from ([place] for place in places_named(index, reference))
    if not reference.startswith("qmd:"):
        yield from readings(index, reference)


def _matches(index: Index, catalog: Catalog, reference: str) -> list[Document]:
    for spelled in spellings(reference):
        for places in _places(index, spelled):
            found = [catalog.document_at(place.collection.name, place.path) for place in places]
            active = [document for document in found if document and document.active]
            if active:
                return active
    docid = DOCID.fullmatch(reference)
    by_id = docid and catalog.documents_with_hash(docid[1].lower())
    if by_id:
        return by_id
    if reference.startswith(("qmd:", "/", "~/")):
        return []
    endings = tuple("/" + spelled.lower().removeprefix("./") for spelled in spellings(reference))
    return [each for each in catalog.documents() if f"/{each.collection}/{each.path}".lower().endswith(endings)]


def find(index: Index, catalog: Catalog, reference: str) -> Document:
    reference = encodable(reference)
    found = [document for document in _matches(index, catalog, reference) if index.is_visible(document)]
    if len({Path(index.collections[each.collection].root, each.path).resolve() for each in found}) > 1:
        choices = ", ".join(each.uri for each in found[:_MOST_SUGGESTIONS])
        raise QmdError(f"Ambiguous reference {reference}; choose one of {choices}")
    if found:
        return found[0]
    raise NotFoundError(_why_not_found(index, catalog, reference))


def _why_not_found(index: Index, catalog: Catalog, reference: str) -> str:
    from difflib import get_close_matches

    for place in chain.from_iterable(_places(index, reference)):
        rule = Path(place.file).is_file() and place.collection.ignore_rule(place.path)
        if rule:
            return (
                f"Document is excluded by ignore rule: {reference}\nCollection: {place.collection.name}\n"
                f"Matched path: {place.path}\nIgnore rule: {rule}"
            )
    known = [each.path for each in catalog.documents() if index.is_visible(each)]
    name = reference
    if reference.startswith(SCHEME):
        name = next((place.path for place in places_named(index, reference)), reference.removeprefix(SCHEME))
    similar = get_close_matches(name[:_LONGEST_COMPARED_NAME], known, _MOST_SUGGESTIONS, _LEAST_SIMILARITY)
    lines = [f"Document not found: {reference}"]
    if similar:
        lines.append("Similar files:")
        lines += [f"  {path}" for path in similar]
    return "\n".join(lines)


def _shortened(line: str) -> str:
    if len(line) <= MAX_LINE_OUTPUT_CHARS:
        return line
    return line[:MAX_LINE_OUTPUT_CHARS] + "… [line truncated]"


def _lines_of_a_note(index: Index, note: MaskedNote, first: int, count: int | None) -> tuple[list[str], int]:
    """The lines that were asked for, and how many follow them."""
    body = note.catalog.body(note.document)
    heat.record_access(index, index.collections[note.document.collection], note.document.path, body)
    lines = body.split("\n")
    shown = lines[first - 1 :][: count or None]
    if shown:
        start = line_offset(lines, first)
        shown = note.masker.mask_part(body, start, start + len("\n".join(shown))).split("\n")
    return shown, max(len(lines) - (first - 1) - len(shown), 0)


def _lines_of_a_transcript(note: MaskedNote, first: int, count: int | None) -> tuple[list[str], int]:
    """What was said on those lines of the file, and how many of its lines follow them."""
    last = first + count - 1 if count else note.document.line_count
    conversation = Conversation(note)
    text = conversation.text_of(conversation.between(first, last))
    return text.split("\n"), max(note.document.line_count - last, 0)


def _text_of(
    index: Index, catalog: Catalog, document: Document, first: int, count: int | None, skipped: str | None = None
) -> DocumentText:
    note = MaskedNote(index.masker, catalog, document)
    is_a_transcript = index.collections[document.collection].transcripts
    shown: list[str]
    if skipped:
        shown, omitted = [], 0
    elif is_a_transcript:
        shown, omitted = _lines_of_a_transcript(note, first, count)
    else:
        shown, omitted = _lines_of_a_note(index, note, first, count)
    if count and any(len(line) > MAX_LINE_OUTPUT_CHARS for line in shown):
        index.warn(
            f"lines over {MAX_LINE_OUTPUT_CHARS:,} characters were cut; leave out the line count to get them whole",
            "cut",
        )
        shown = list(map(_shortened, shown))
    return DocumentText(
        docid=f"#{catalog.docid(document)}",
        collection=document.collection,
        path=document.path,
        title=note.title(),
        context=index.context_of(document),
        text="\n".join(shown),
        from_line=first,
        omitted_lines=omitted,
        skipped=skipped,
        _is_a_transcript=is_a_transcript,
    )


def get(index: Index, reference: str, from_line: int | None = None, lines: int | None = None) -> DocumentText:
    """`reference` may end in `:FROM` or `:FROM:COUNT`, which the arguments outrank."""
    check_count("the number of lines", lines)

    def work(catalog: Catalog) -> DocumentText:
        name = reference
        first = from_line
        count = lines
        ranged = _RANGE.fullmatch(reference)
        if ranged and not _matches(index, catalog, reference):
            name = ranged[1]
            first = first or int(ranged[2])
            count = count or int(ranged[3] or 0)
        document = find(index, catalog, name)
        if has_changed(index.collections[document.collection], document):
            index.warn(f"{document.path} has changed since this copy was indexed; run `qmd update`", "index_behind")
        return _text_of(index, catalog, document, max(first or 1, 1), count)

    return index.read(work)


def multi_get(
    index: Index,
    pattern: str,
    lines: int | None = None,
    max_bytes: int = DEFAULT_MAX_BYTES,
    total_bytes: int | None = None,
) -> list[DocumentText]:
    """`pattern` is a glob, or a comma list of paths and docids. A warning lists those that exceed `total_bytes`."""
    check_count("the number of lines", lines)
    check_count("the size limit", max_bytes)

    def globbed(catalog: Catalog, glob: str) -> list[Document]:
        matches = matcher(glob.removeprefix(SCHEME))
        named = (
            each for each in catalog.documents() if matches(each.path) or matches(f"{each.collection}/{each.path}")
        )
        return [document for document in named if index.is_visible(document)]

    def work(catalog: Catalog) -> list[DocumentText]:
        found: list[Document] = []
        items = split_list(pattern)
        for item in items or [pattern]:
            try:
                found += (is_glob(item) and globbed(catalog, item)) or [find(index, catalog, item)]
            except NotFoundError:
                if len(items) < 2:
                    raise NotFoundError(f"No files matched pattern: {pattern}") from None
                index.warn(f"File not found: {item}", "not_found")
        found = list(dict.fromkeys(found))
        texts: list[DocumentText] = []
        size = 0
        for document in found:
            text = _text_of(index, catalog, document, 1, lines, _too_large(document, max_bytes))
            if total_bytes:
                size += len(f"{text.uri}{text.context}{text.skipped or text.with_numbers()}".encode())
                if size > total_bytes and texts:
                    _warn_of_the_rest(index, found[len(texts) :], total_bytes)
                    break
            texts.append(text)
        return texts

    return index.read(work)


def _warn_of_the_rest(index: Index, documents: list[Document], total_bytes: int) -> None:
    names = first_few([f"{each.collection}/{each.path}" for each in documents], _MOST_LISTED_AS_LEFT_OUT, ", ")
    index.warn(f"a reply holds at most {total_bytes:,} bytes, so {len(documents):,} were left out: {names}", "cut")


def _too_large(document: Document, max_bytes: int) -> str | None:
    if document.size <= max_bytes:
        return None
    sizes = f"{round(document.size / 1024)}KB > {round(max_bytes / 1024)}KB"
    return f"File too large ({sizes}). Use 'qmd get {document.path}' to retrieve."
