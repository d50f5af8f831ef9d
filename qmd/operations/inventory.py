"""The details of `status`: where a collection's entries come from, and what was skipped."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from indexer.errors import QmdError
from indexer.sources.conflicts import is_conflict_copy
from indexer.sources.skipped import left_out, link_problems
from indexer.store.catalog import Catalog, Document
from indexer.store.transcripts import unknown_lines
from indexer.support.strings import encodable, some_of
from indexer.writers.survey import Survey
from qmd.conversations.ledger import open_ledger
from qmd.index.opened import Index

_MOST_SOURCES_OF_A_KIND = 5
_MOST_EXAMPLES = 3
_MOST_COPIES = 20
_OWN_FOLDER = ".qmd/"


def sources(index: Index, catalog: Catalog, name: str) -> list[dict[str, Any]]:
    """The top folders and files: memory first, largest first. A row without a path sums up the rest of its kind.

    The copies that sync tools have left come last, each in a row of its own.
    """
    documents = catalog.documents(name)
    paths = {document.path for document in documents}
    copies = []
    kinds: dict[bool, dict[str, list[Document]]] = {True: defaultdict(list), False: defaultdict(list)}
    for document in documents:
        top, slash, _ = document.path.partition("/")
        if is_conflict_copy(document.path, paths):
            copies.append(document)
        else:
            kinds[index.is_memory(document)][top + slash].append(document)
    rows = []
    for is_memory, groups in kinds.items():
        tops = sorted(groups, key=lambda top: -_entries_in(groups[top]))
        for top in tops[:_MOST_SOURCES_OF_A_KIND]:
            rows.append(_source_row(index.masker.mask(top), groups[top], is_memory))
        rest = [document for top in tops[_MOST_SOURCES_OF_A_KIND:] for document in groups[top]]
        if rest:
            rows.append(_source_row(None, rest, is_memory))
    return rows + _copy_rows(index, copies)


def _copy_rows(index: Index, copies: list[Document]) -> list[dict[str, Any]]:
    rows = [_source_row(index.masker.mask(copy.path), [copy], index.is_memory(copy)) for copy in copies[:_MOST_COPIES]]
    rest = copies[_MOST_COPIES:]
    if rest:
        rows.append(_source_row(None, rest, all(map(index.is_memory, rest))))
    return [{**row, "isConflictCopy": True} for row in rows]


def _entries_in(documents: list[Document]) -> int:
    return sum(document.entry_count for document in documents)


def _source_row(path: str | None, documents: list[Document], is_memory: bool) -> dict[str, Any]:
    return {"path": path, "documents": len(documents), "entries": _entries_in(documents), "isMemory": is_memory}


def skipped(index: Index, catalog: Catalog, found: Survey) -> list[dict[str, Any]]:
    """A row for each reason to skip, with a count of the files and folders and the first few of them."""
    paths: dict[str, list[str | None]] = defaultdict(list)
    for problem in link_problems(found.collection, found.links):
        index.warn(problem)
    unscanned = left_out(found.collection, found.folders, set(found.links.followed))
    for path, reason in (*unscanned, *found.refused.items(), *_unread(catalog, found)):
        if path != _OWN_FOLDER:
            paths[reason].append(path)
    rows = []
    for reason in sorted(paths):
        first_few = sorted(filter(None, paths[reason]))[:_MOST_EXAMPLES]
        examples = [index.masker.mask(encodable(path)) for path in first_few]
        rows.append({"reason": reason, "count": len(paths[reason]), "paths": examples})
    return rows


def _unread(catalog: Catalog, found: Survey) -> Iterator[tuple[str | None, str]]:
    """The notes that an update could not or would not take. A private one is not named."""
    removed = {state.id for state in found.removed}
    for path, state in catalog.file_states(found.collection.name).items():
        if state.active or state.id in removed or path in found.changed:
            continue
        if state.problem:
            yield path, state.problem.split(f"{path}: ", 1)[-1]
        else:
            yield None, "no conversation in it" if found.collection.transcripts else "private"
    # The catalog keeps no record of a file that cannot be opened: it stays among the changed ones.
    for path in found.changed:
        try:
            found.collection.read(path, most_bytes=0)
        except OSError as error:
            yield path, f"unreadable ({error.strerror})"
        except QmdError as error:
            yield path, str(error)


def of_transcripts(index: Index, catalog: Catalog, name: str) -> dict[str, Any]:
    """The further fields of a collection that holds transcripts."""
    if not index.collections[name].transcripts:
        return {}
    unknown = Counter(unknown_lines(catalog, name))
    if name == index.found.kept:
        with open_ledger(index.environment) as ledger:
            unknown += ledger.unknown_lines(index.found.project)
    return {"transcripts": True, "unknownLines": dict(unknown.most_common())}


def as_lines(row: dict[str, Any]) -> list[str]:
    """A collection's sources and skips, indented to stand under its name."""
    lines = []
    for title, described in (
        ("Sources", [_source_line(source, row) for source in row["sources"]]),
        ("Skipped", [_skip_line(skip) for skip in row["skipped"]]),
        ("Unknown lines", [f"{kind}: {count}" for kind, count in row.get("unknownLines", {}).items()]),
    ):
        if described:
            lines += [f"    {title}:", *(f"      {line}" for line in described)]
    return lines


def _source_line(source: dict[str, Any], row: dict[str, Any]) -> str:
    noun = "conversation" if row.get("transcripts") else "note"
    notes = noun if source["documents"] == 1 else f"{noun}s"
    entries = "entry" if source["entries"] == 1 else "entries"
    kind = "memory" if source["isMemory"] else "not memory"
    if row.get("transcripts"):
        kind = "raw layer"
    if source.get("isConflictCopy"):
        kind = "likely a copy from a sync conflict"
    return f"{source['path'] or 'the rest'} ({kind}): {source['documents']} {notes}, {source['entries']} {entries}"


def _skip_line(skip: dict[str, Any]) -> str:
    return f"{skip['reason']}: {some_of(skip['paths'], skip['count']) if skip['paths'] else skip['count']}"
