"""Comparing a collection's files with the catalog, without reading them."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from indexer.limits import MAX_COLLECTION_BYTES, MAX_FILE_BYTES
from indexer.monitor import Coded
from indexer.sources import watching
from indexer.sources.collection import TRANSCRIPT_MARK, Collection, signature, size_in
from indexer.sources.scan import Links, scan
from indexer.sources.skipped import link_problems
from indexer.store.catalog import Catalog, Document, FileState
from indexer.support.strings import encodable

Paths = tuple[list[str], list[str]]

_last_comparisons: dict[Collection, tuple[object, Paths]] = {}


class Survey(NamedTuple):
    collection: Collection
    changed: dict[str, str]
    """Path to signature, for new files too."""
    removed: list[FileState]
    unchanged: int
    problems: list[str]
    folders: dict[str, int]
    error: str | None = None
    refused: Mapping[str, str] = {}
    """Path to reason, for the files and folders among `problems` that never reach the catalog."""
    links: Links = Links([], [], [], {})

    @property
    def behind(self) -> int:
        """How many files the index would have to add, change or drop."""
        return len(self.changed) + len(self.removed)

    def size_notice(self) -> str | None:
        """What to say at once of a collection that is too large, since indexing the rest takes minutes."""
        count = sum(reason == _over_the_limit() for reason in self.refused.values())
        if not count:
            return None
        return (
            f"'{self.collection.name}' is over the limit of {_limit()}, which leaves out {count:,} of its largest"
            " files; ignore some of its folders, or make it several collections"
        )

    def fingerprint(self) -> str:
        """The folders' times, for `may_be_behind`. Empty if they may miss a change, as of a broken link's target."""
        if self.error or self.links.broken:
            return ""
        return json.dumps([self.collection.identity(), self.folders | self.links.file_times])


def file_warning(problem: str, *, is_indexed: bool) -> str:
    return Coded(problem, "doubtful_file" if is_indexed else "skipped")


def survey(catalog: Catalog, collection: Collection, recipes: Iterable[str], *, quickly: bool = False) -> Survey:
    """With `quickly`, a watched folder that has not changed is not listed again."""
    try:
        files, folders, unreadable, links = scan(collection, quickly=quickly)
    except OSError as error:
        reason = f"cannot read the folder {collection.root} ({error.strerror}); its entries were kept"
        return Survey(collection, {}, [], 0, [], {}, f"collection '{collection.name}': {reason}")
    recipes = [each for each in recipes if each.endswith(TRANSCRIPT_MARK) == collection.transcripts]
    compare = _doubtful_paths_once if quickly and watching.is_on(collection) else _doubtful_paths
    doubtful, gone = compare(catalog, collection, recipes, files)
    known = catalog.file_states(collection.name, filter(_is_utf8, doubtful + gone))
    problems = link_problems(collection, links)
    problems += [Coded(f"Skipped unreadable folder {path}: {reason}", "skipped") for path, reason in unreadable.items()]
    changed = {}
    refused = {}
    unchanged = len(files) - len(doubtful)
    for path in doubtful:
        state = known.pop(path, None)
        file_signature = files[path]
        if state and state.signature == file_signature and state.recipe in recipes:
            unchanged += state.active
            if state.problem:
                problems.append(file_warning(state.problem, is_indexed=state.active))
        elif _is_utf8(path):
            changed[path] = file_signature
        else:
            refused[path] = "its name is not valid UTF-8"
    if changed and not collection.transcripts:  # little of a transcript is kept, so its size says nothing
        changed = _within_size_limit(dict(sorted(changed.items())), files, refused)
    problems += [Coded(f"Skipped {encodable(path)}: {reason}", "skipped") for path, reason in refused.items()]
    refused |= {path: f"unreadable ({reason})" for path, reason in unreadable.items()}
    removed = [state for path, state in known.items() if not path.startswith(tuple(unreadable))]
    return Survey(collection, changed, removed, unchanged, problems, folders, refused=refused, links=links)


def _doubtful_paths(catalog: Catalog, collection: Collection, recipes: list[str], files: dict[str, str]) -> Paths:
    """Nearly all files are soundly indexed as they are. Returns the others, and the paths whose files are gone."""
    sound = catalog.sound_signatures(collection.name, recipes)
    doubtful = [path for path, file_signature in files.items() if sound.pop(path, "") != file_signature]
    return doubtful, list(sound)


def _doubtful_paths_once(catalog: Catalog, collection: Collection, recipes: list[str], files: dict[str, str]) -> Paths:
    """The same, from the last comparison if neither side has changed. Only a new generation makes a file doubtful."""
    with catalog.one_state():
        compared = (catalog.generation, recipes, files)
        last = _last_comparisons.get(collection)
        if not last or last[0] != compared:
            last = _last_comparisons[collection] = compared, _doubtful_paths(catalog, collection, recipes, files)
    return last[1]


def _is_utf8(path: str) -> bool:
    return path.isascii() or path == encodable(path)


def _limit() -> str:
    return f"{MAX_COLLECTION_BYTES / 1024**3:g} GB"


def _over_the_limit() -> str:
    return f"the workspace is over the limit of {_limit()}"


def _within_size_limit(changed: dict[str, str], files: dict[str, str], refused: dict[str, str]) -> dict[str, str]:
    """Over the limit, the largest changed files are left out."""
    sizes = {path: size_in(file_signature) for path, file_signature in files.items()}
    sizes = {path: size for path, size in sizes.items() if size <= MAX_FILE_BYTES}
    excess = sum(sizes.values()) - MAX_COLLECTION_BYTES
    if excess <= 0:
        return changed
    for path in sorted(changed.keys() & sizes.keys(), key=lambda path: -sizes[path]):
        excess -= sizes[path]
        del changed[path]
        refused[path] = _over_the_limit()
        if excess <= 0:
            break
    return changed


def _differs(collection: Collection, path: str, known_signature: str) -> bool:
    try:
        status = os.stat(f"{collection.root}/{path}", follow_symlinks=collection.follow_links)
    except OSError:
        return True
    return signature(status) != known_signature


def has_changed(collection: Collection, document: Document) -> bool:
    return _differs(collection, document.path, document.signature)


def may_be_behind(catalog: Catalog, collection: Collection) -> bool:
    """A quicker test than a survey. It lists no folder, as a new, moved or deleted file changes its folder's time."""
    fingerprint = catalog.meta(f"folders:{collection.name}")
    if not fingerprint or watching.is_on(collection):  # a survey is then the quicker
        return True
    surveyed_as, folder_times = json.loads(fingerprint)
    if surveyed_as != collection.identity():
        return True
    try:
        for folder, seen in folder_times.items():
            if os.stat(os.path.join(collection.root, folder)).st_mtime_ns != seen:
                return True
    except OSError:
        return True
    count = 0
    for path, known_signature in catalog.signatures(collection.name):
        if _differs(collection, path, known_signature):
            return True
        count += 1
    watching.note_size(collection, count)
    return False
