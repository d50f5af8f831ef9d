"""Finds the notes whose name, path or alias is the whole question."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from indexer.store.catalog import SCHEME, Catalog, Document
from indexer.store.lexical import LexicalReader
from indexer.text.analysis import name_key
from retrieval.query.question import Question

_LONGEST_NAME = 400


class _Name(NamedTuple):
    """A question, read as the name of a note."""

    file: str
    """A file's name, with or without its extension, or an alias."""
    folders: tuple[str, ...] = ()


def named_notes(question: Question, catalog: Catalog, reader: LexicalReader) -> list[Document]:
    notes = []
    for name in _as_names(question):
        if ids := reader.documents_named(name.file):
            notes += _in_the_right_folder(name, catalog.documents_by_id(ids).values())
    return list(dict.fromkeys(notes))


def _as_names(question: Question) -> Iterator[_Name]:
    """Reads each wording as it stands, and as a path, a citation or a wiki link."""
    for wording in question.typed:
        if len(wording) > _LONGEST_NAME:
            continue
        yield _Name(wording)
        path = wording.strip(" `'\"")
        if "[[" in path:
            from indexer.notes.links import as_wikilink  # which loads the parser

            path = link.note if (link := as_wikilink(path)) else path
        path = path.removeprefix(SCHEME).replace("\\", "/").replace("%20", " ")
        before, extension, after = path.rpartition(".md")
        if after.startswith(("#", ":")) and " " not in after:
            path = before + extension
        *folders, file = path.split("/")
        if file != wording:
            yield _Name(file, tuple(folder for folder in folders if folder.strip(".")))


def _in_the_right_folder(name: _Name, documents: Collection[Document]) -> list[Document]:
    """Takes the notes with the right file name or alias. The fullest match comes first."""
    fitting = []
    for document in documents:
        *folders, file_name = document.path.split("/")
        own = [*document.collection.split("/"), *folders]
        pairs = zip(reversed(name.folders), reversed(own), strict=False)
        agree = [name_key(asked) == name_key(folder) for asked, folder in pairs]
        shared = [*agree, False].index(False)
        has_the_extension = name_key(name.file) == name_key(file_name)
        is_a_path_on_disk = has_the_extension and shared >= len(folders)
        if shared == len(name.folders) or is_a_path_on_disk:
            is_an_alias = not has_the_extension and name_key(name.file) != name_key(file_name.rpartition(".")[0])
            fitting.append(((is_an_alias, -shared, len(folders), name.file != file_name, document.path), document))
    return [document for _, document in sorted(fitting)]
