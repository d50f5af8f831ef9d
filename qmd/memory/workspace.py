"""The folder that the verbs work in. Every write goes through here: locked, atomic and inside the folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from indexer.errors import QmdError
from indexer.limits import MAX_FILE_BYTES
from indexer.notes.frontmatter import is_private
from indexer.sources.collection import Collection, signature
from indexer.store.catalog import Catalog, Document
from indexer.support.atomic import write_atomically
from indexer.support.locks import file_lock
from qmd.config.layouts import BRAIN_FOLDER, CONVENTIONS, LOGS, Layout
from qmd.config.location import find_workspace, is_redirected, is_workspace
from qmd.config.tree import TreeConfig, load_tree_config
from qmd.index import freshness, heat
from qmd.index.opened import Index
from qmd.index.places import Place, places_on_disk, read_note, spellings
from qmd.memory.notefile import NoteFile
from qmd.secrets.patterns import find_secrets


def find_root(index: Index) -> Path:
    """The workspace that the caller stands in, else the one that the index's collections lie in."""
    here = find_workspace(index.environment)
    roots = {Path(collection.root) for collection in index.collections.values()}
    if here and (not roots or not is_redirected(index.environment, index.name) or index.covers(here)):
        return here
    roots = {root.parent if root.name in (LOGS, BRAIN_FOLDER) else root for root in roots}
    roots = set(filter(is_workspace, roots)) or roots or set(filter(None, [index.location.project]))
    if len(roots) != 1:
        problem = "several collections could be the memory" if roots else "there is no memory here"
        raise QmdError(
            f"{problem}; run this in the workspace or set QMD_WORKSPACE (`qmd init --layout daily` starts one)"
        )
    return roots.pop()


class Workspace:
    def __init__(self, index: Index, *, may_write: bool = True) -> None:
        self.index = index
        self._may_write = may_write
        self.now = index.environment.now()
        self.today = self.now.date()
        self._is_locked = self._has_changed = False

    @cached_property
    def root(self) -> Path:
        self.index.adopt_workspace()
        root = find_root(self.index)
        if not root.is_dir():
            raise QmdError(f"the workspace {root} is not there; is its disk mounted?")
        return root

    @cached_property
    def notes(self) -> Collection:
        return Collection("", str(self.root), CONVENTIONS)

    @cached_property
    def config(self) -> TreeConfig:
        return load_tree_config(self.root)

    def has_layout(self, layout: Layout) -> bool:
        return layout.is_used_in(self.root)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def checked(self, path: str) -> str:
        """A path from a caller, made relative to the workspace, if a note may be there."""
        relative = path.removeprefix("./")
        if os.path.isabs(path) and Path(path).is_relative_to(self.root):
            relative = path[len(str(self.root)) + 1 :]
        if not self.notes.admits(relative) or not relative.isprintable() or "\\" in relative:
            raise QmdError(f"'{path}' is refused: name a .md file inside the workspace, and not the vault or a backup")
        try:
            self.notes.locate(relative)
        except QmdError as error:
            raise QmdError(f"'{path}' is refused: {error}") from error
        return next((spelled for spelled in spellings(relative) if self.exists(spelled)), relative)

    def is_served(self, path: str) -> bool:
        return any(place.collection.admits(place.path) for place in places_on_disk(self.index, self.root / path))

    def read(self, path: str) -> str | None:
        """None if there is no such note. Refuses one that no collection would index."""
        if self.exists(path) and not self.is_served(path):
            raise QmdError(f"'{path}' is refused: it is in no collection of {self.index.location.config}")
        return read_note(self.index, Place(self.notes, path))

    def documents(self) -> dict[str, Document]:
        """The workspace's notes by path, brought up to date."""
        root = self.root.resolve()
        self.index.update()
        roots = {name: Path(collection.root).resolve() for name, collection in self.index.collections.items()}
        visible = (each for each in self.index.read(Catalog.documents) if freshness.is_visible(self.index, each))
        files = ((roots[document.collection] / document.path, document) for document in visible)
        return {file.relative_to(root).as_posix(): document for file, document in files if file.is_relative_to(root)}

    def free_path(self, path: str) -> str:
        """`path`, numbered if it is taken. Call it under the lock."""
        stem, _, suffix = path.rpartition(".")
        number = 1
        while self.exists(path):
            number += 1
            path = f"{stem}-{number}.{suffix}"
        return path

    @contextmanager
    def locked(self) -> Iterator[None]:
        if not self._may_write:
            raise QmdError("writing is off; start the server with `qmd mcp --write`")
        if self._is_locked:
            yield
            return
        with file_lock(self.root):
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    @contextmanager
    def editing(
        self, path: str, title: str | None = None, *, backup: bool = False, blind: bool = False
    ) -> Iterator[NoteFile]:
        """Yields the note, started under `title` if it is new, and saves it afterwards.

        A private note may be changed only by a `blind` edit: one that takes nothing out of it.
        """
        with self.locked():
            path = self.checked(path)
            data = b""
            signature_before = None
            if self.exists(path):
                data, signature_before = self.notes.read(path)
            note = NoteFile(path, data)
            if not blind and is_private(note.text):
                raise QmdError(f"'{path}' is refused: it is marked `private: true`")
            if title and not note.lines:
                note.append(title)
            yield note
            changed = note.to_bytes()
            if changed == data:
                return
            limit = min(self.config.max_file_size, MAX_FILE_BYTES)
            if len(changed) > limit and len(changed) > len(data):
                raise QmdError(f"{path} would pass the limit of {limit:,.0f} bytes for a file; save to another note")
            if backup and data:
                self.write_bytes(f"{path}.bak", data, (self.root / path).stat().st_mode & 0o777)
            if self._signature(path) != signature_before:
                raise QmdError(f"another program changed {path} just now, so nothing was written; try again")
            self.write_bytes(path, changed)
            if any(find_secrets("\n".join(note.added))):
                self.index.warn(
                    f"{path} now holds what looks like a secret; keep it in the vault: `qmd memory vault set NAME`"
                )

    def _signature(self, path: str) -> str | None:
        return signature(os.lstat(self.root / path)) if self.exists(path) else None

    def write_bytes(self, path: str, data: bytes, mode: int = 0o666) -> None:
        with self.locked():
            write_atomically(Path(self.notes.locate(path)), data, mode)
        self._has_changed = True
        if self.index.collections and self.notes.admits(path) and not self.is_served(path):
            self.index.warn(f"{path} is in no collection of {self.index.location.config}, so searches will not find it")

    def move(self, source: str, target: str) -> None:
        """Never over another file. The note's heat goes with it."""
        with self.locked():
            old, new = (Path(self.notes.locate(self.checked(path))) for path in (source, target))
            if self.exists(target):
                raise QmdError(f"{target} exists already; choose another name, or merge the two")
            new.parent.mkdir(parents=True, exist_ok=True)
            old.rename(new)
            self._has_changed = True
            self.carry_heat(source, target)

    def carry_heat(self, source: str, target: str) -> None:
        try:
            heat.follow_moves(self.index, self.notes, {source: target})
        except QmdError as error:
            self.index.warn(f"the heat of {source} was not carried over: {error}")

    def index_changes(self) -> None:
        """Make what was written searchable. It is safe on disk whether or not this works."""
        if not self._has_changed:
            return
        try:
            self.index.adopt_workspace()
            self.index.update()
        except (QmdError, OSError) as error:
            self.index.warn(f"saved, but not yet indexed ({error}); run `qmd update`")
