"""The folder that the verbs work in. Every write goes through here: locked, whole or not at all, and inside it."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from indexer.errors import QmdError
from indexer.limits import MAX_FILE_BYTES
from indexer.notes.layers import layer_of
from indexer.sources.collection import Collection
from indexer.store.catalog import Catalog, Document
from indexer.support.atomic import create_atomically, rename_to_free_name, write_atomically
from indexer.support.locks import file_lock
from qmd.config.layouts import BRAIN_FOLDER, CONVENTIONS, LOGS, Layout, has_workspace_mark
from qmd.config.location import find_workspace, is_redirected, is_workspace
from qmd.config.tree import TreeConfig, load_tree_config
from qmd.conversations import folders
from qmd.index import freshness, heat
from qmd.index.opened import Index
from qmd.index.places import Place, places_on_disk, read_note, refuse_if_private, spellings
from qmd.memory import shared_file
from qmd.memory.notefile import NoteFile
from qmd.secret_patterns import find_secrets

_MOST_STEPS_NAMED = 20


def _workspace_of(root: Path) -> Path:
    """The workspace of a collection, which may be only its logs. But a workspace may be called `memory` too."""
    is_its_own = has_workspace_mark(root) and not has_workspace_mark(root.parent)
    if root.name in (LOGS, BRAIN_FOLDER) and not is_its_own:
        return root.parent
    return root


def find_root(index: Index) -> Path:
    """The workspace that the caller stands in, else the one that the index's collections lie in."""
    here = find_workspace(index.environment)
    roots = {Path(each.root) for name, each in index.note_collections.items() if name not in index.found.collections}
    if here and (not roots or not is_redirected(index.environment, index.name) or index.covers(here)):
        return here
    roots = set(map(_workspace_of, roots))
    roots = set(filter(is_workspace, roots)) or roots or set(filter(None, [index.location.project]))
    if not roots and (index.found.clients or index.found.notes.is_dir()):
        return index.found.notes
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
        self._is_locked = False
        self._done: list[str] = []
        self._indexed_steps = 0
        self._widest_mode = 0o777
        self._undoing: list[Callable[[], None]] = []

    @cached_property
    def root(self) -> Path:
        self.index.adopt_workspace()
        root = find_root(self.index)
        if root == self.index.found.notes and not root.is_dir():
            folders.make(root)
            self.index.reload()
            self.index.monitor.notify(f"this project has no notes of its own, so qmd keeps them in {root}")
        if not root.is_dir():
            raise QmdError(f"the workspace {root} is not there; is its disk mounted?")
        return root

    @cached_property
    def notes(self) -> Collection:
        follow_links = any(collection.follow_links for collection in self.collections)
        return Collection("", str(self.root), CONVENTIONS, follow_links=follow_links)

    @property
    def collections(self) -> list[Collection]:
        """The collections that hold the workspace, or a part of it."""
        return [each for each in self.index.note_collections.values() if each.overlaps(self.root)]

    @cached_property
    def config(self) -> TreeConfig:
        return load_tree_config(self.root)

    def has_layout(self, layout: Layout) -> bool:
        return layout.is_used_in(self.root)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def checked(self, path: str) -> str:
        """Make a caller's path relative to the workspace. Refuses one where no note may be."""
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
        places = places_on_disk(self.index, self.root / path)
        return any(collection.admits(within) and not collection.transcripts for collection, within in places)

    def layer_of(self, path: str, *, dated: bool) -> str:
        """A note's layer, by its path in the collection that holds it."""
        collection, within = next(places_on_disk(self.index, self.root / path), (self.notes, path))
        return layer_of(collection, within, dated=dated, custom=self.index.config.layer_rules)

    def last_changed(self, document: Document) -> datetime:
        """The local time of a note's file, and never one in the future."""
        changed = datetime.fromisoformat(document.modified_at).astimezone(self.index.environment.zone)
        return min(changed, self.now).replace(tzinfo=None)

    def read(self, path: str) -> str | None:
        """A note's text, or None if there is no such note. Refuses one that no collection would index."""
        if self.exists(path) and not self.is_served(path):
            raise QmdError(f"'{path}' is refused: it is in no collection of {self.index.location.config}")
        return read_note(self.index, Place(self.notes, path))

    def catch_up(self) -> None:
        """Update the index. Only a writer waits for that, or fails with it; a reader gets a warning instead."""
        _ = self.root  # finding it may add its collection
        names = tuple(self.index.note_collections)
        if self._is_locked:
            self.index.update(names)
            return
        with suppress(QmdError, OSError):
            if self.index.update(names, stop_at=self.index.stop_at, wait=False) is not None and not self.index.stop_at:
                return
        freshness.catch_up(self.index, names)

    def documents(self, folder: str = "") -> dict[str, Document]:
        """The notes of the workspace, or of one of its folders, by path. The index catches up first."""
        self.catch_up()
        return self.by_path(self.index.read(Catalog.documents), folder)

    def by_path(self, documents: list[Document], folder: str = "") -> dict[str, Document]:
        """Those of the documents that are notes of the workspace, or of one of its folders."""
        root = self.root.resolve()
        roots = {name: Path(collection.root).resolve() for name, collection in self.index.note_collections.items()}
        notes = (each for each in documents if each.collection in roots)
        # An empty note is indexed only so that its name can be found.
        notes = (each for each in notes if each.size > len(each.tail.encode()))
        visible = (each for each in notes if self.index.is_visible(each))
        files = ((roots[document.collection] / document.path, document) for document in visible)
        within = root / folder
        return {file.relative_to(root).as_posix(): document for file, document in files if file.is_relative_to(within)}

    def free_path(self, path: str) -> str:
        """The path, with a number if it is taken. Call this under the lock."""
        stem, _, suffix = path.rpartition(".")
        number = 1
        while self.exists(path):
            number += 1
            path = f"{stem}-{number}.{suffix}"
        return path

    def refuse_if_read_only(self) -> None:
        if not self._may_write:
            raise QmdError("writing is off; start the server with `qmd mcp --write`")

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.refuse_if_read_only()
        if self._is_locked:
            yield
            return
        with file_lock(self.root):
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    def load(self, path: str, *, blind: bool = False) -> NoteFile:
        """Load a note to change or copy from. Only a `blind` edit, which takes nothing out, may load a private one."""
        path = self.checked(path)
        note = NoteFile(path, self.bytes_of(path) or b"")
        if not blind:
            refuse_if_private(path, note.text)
        return note

    def bytes_of(self, path: str) -> bytes | None:
        return self.notes.read(path)[0] if self.exists(path) else None

    @contextmanager
    def editing(
        self,
        path: str,
        title: str | None = None,
        *,
        backup: bool = False,
        blind: bool = False,
        moves_text: bool = False,
    ) -> Iterator[NoteFile]:
        """Yields the note, started under `title` if it is new, and saves it afterwards.

        With `moves_text`, what is added to other notes meanwhile comes out of this one: see `all_or_nothing`.
        """
        with self.locked():
            note = self.load(path, blind=blind)
            opening = b""
            if title and not note.lines:
                note.append(title)
                opening = note.to_bytes()
            with self.all_or_nothing(note) if moves_text else nullcontext():
                yield note
                self._save(note, opening, backup=backup)

    @contextmanager
    def all_or_nothing(self, source: NoteFile) -> Iterator[None]:
        """Guard a move of text out of `source`. The copies get no wider a mode, and are undone if it is not saved."""
        self._widest_mode = 0o700 | self.mode_of(source.path)
        self._undoing = []
        steps = len(self._done)
        try:
            yield
        except (QmdError, OSError, MemoryError):
            with suppress(QmdError, OSError):  # a copy that cannot be taken back is named as done
                if self._is_unsaved(source):
                    for undo in reversed(self._undoing):
                        undo()
                    self._done[steps:] = [step for step in self._done[steps:] if not step.startswith("added to ")]
            raise
        finally:
            self._widest_mode = 0o777

    def _is_unsaved(self, note: NoteFile) -> bool:
        present, old = self.bytes_of(note.path), note.original
        if present is None:  # it was moved, or is yet to be made
            return not old
        with suppress(QmdError):
            new = note.to_bytes()
            return not present.startswith(new) or (len(new) <= len(old) and present.startswith(old))
        return True

    def mode_of(self, path: str) -> int:
        """A note's mode, without the rights of users who cannot enter its folders within the workspace."""
        if not self.exists(path):
            return 0o777
        mode = self.file_at(path).stat().st_mode & 0o777
        for folder in Path(path).parents[:-1]:
            rights = (self.root / folder).stat().st_mode
            mode &= 0o700 | 0o070 * bool(rights & stat.S_IXGRP) | 0o007 * bool(rights & stat.S_IXOTH)
        return mode

    def narrow(self, path: str, widest_mode: int) -> None:
        """Take from other users the rights that this mode does not give them."""
        if self.exists(path):
            file = self.file_at(path)
            mode = stat.S_IMODE(file.stat().st_mode)
            if mode & 0o077 & ~widest_mode:
                file.chmod(mode & (0o700 | widest_mode))

    def refuse_read_only(self, path: str) -> None:
        """Refuse a read-only note, which a writable folder would let us replace all the same."""
        if self.exists(path) and not self.file_at(path).stat().st_mode & stat.S_IWUSR:
            raise QmdError(f"{path} is read-only, so nothing was changed; `chmod u+w` makes it writable")

    def save(self, note: NoteFile) -> None:
        """Save a note that was loaded under the lock that is still held."""
        self._save(note, b"", backup=False)

    def _save(self, note: NoteFile, opening: bytes, *, backup: bool) -> None:
        path = note.path
        old = note.original
        new = note.to_bytes()
        if new == old:
            return
        limit = min(self.config.max_file_size, MAX_FILE_BYTES)
        if len(new) > limit and len(new) > len(old):
            raise QmdError(f"{path} would pass the limit of {limit:,.0f} bytes for a file; save to another note")
        file = self.file_at(path)
        self.refuse_read_only(path)
        is_new = not self.exists(path)
        self.narrow(path, self._widest_mode)
        if backup and old:
            self.narrow(f"{path}.bak", file.stat().st_mode)
            write_atomically(self.file_at(f"{path}.bak"), old, file.stat().st_mode & 0o777)
        # A row or an item that ends the note must stay with its table or section if outside lines have come since.
        is_only_longer = new.startswith(old) and not note.has_replaced_lines
        if is_only_longer and (note.is_appended_to or not old or file.stat().st_size == len(old)):
            title = b"" if old else opening
            added = new[len(old or title) :]
            landed = shared_file.append(file, added, note.newline, title=title, mode=0o666 & self._widest_mode)
            note.landed(landed)
            self._undoing.append(
                partial(_take_back, file, landed, added, note.newline, is_new=is_new and landed == new)
            )
            self._record(f"added to {path}", path)
        else:
            self.rewrite(path, old, new)
        if any(find_secrets("\n".join(note.added))):
            self.index.warn(
                f"{path} now holds what looks like a secret; keep it in the vault: `qmd memory vault set NAME`"
            )

    def file_at(self, path: str) -> Path:
        return Path(self.notes.locate(path))

    def _record(self, change: str, path: str) -> None:
        self._done.append(change)
        if self.index.collections and not self.is_served(path):
            self.index.warn(
                f"{path} is in no collection of {self.index.location.config}, so searches will not find it", "config"
            )

    def rewrite(self, path: str, old: bytes, new: bytes) -> None:
        with self.locked():
            self.refuse_read_only(path)
            if not shared_file.rewrite(self.file_at(path), old, new):
                self.index.warn(f"another program still has the old {path} open; it must open the note again")
        self._record(f"changed {path}", path)

    def create(self, path: str, data: bytes, mode: int = 0o666) -> None:
        """Write a new note. Raises `FileExistsError` if there is one already."""
        with self.locked():
            create_atomically(self.file_at(path), data, mode)
        self._record(f"wrote {path}", path)

    def move(self, source: str, target: str) -> None:
        """Move a note with its heat, never over another file."""
        with self.locked():
            old, new = (self.file_at(self.checked(path)) for path in (source, target))
            if (self.root / source).is_symlink():
                raise QmdError(f"{source} is a link, which a move would break; move the link itself with `mv`")
            new.parent.mkdir(parents=True, exist_ok=True)
            try:
                rename_to_free_name(old, new)
            except FileExistsError:
                raise QmdError(f"{target} exists already; choose another name, or merge the two") from None
            self._record(f"moved {source} → {target}", target)
            self.carry_heat(source, target)

    def carry_heat(self, source: str, target: str) -> None:
        try:
            heat.follow_moves(self.index, self.notes, {source: target})
        except QmdError as error:
            self.index.warn(f"the heat of {source} was not carried over: {error}")

    @contextmanager
    def accounting(self) -> Iterator[None]:
        """Index what a verb writes and, if a later step fails, name the finished steps in the error."""
        try:
            yield
        except (QmdError, OSError, MemoryError) as error:
            if not self._done:
                raise
            self.index_changes()
            steps = self._done[:_MOST_STEPS_NAMED]
            if len(self._done) > len(steps):
                steps.append(f"{len(self._done) - len(steps)} more")
            raise QmdError(f"Done: {'; '.join(steps)}. The next step failed: {_reason(error)}") from error
        self.index_changes()

    def index_changes(self) -> bool:
        """Make what was written searchable. False if that failed, though it is safe on disk."""
        if self._indexed_steps == len(self._done):
            return True
        self._indexed_steps = len(self._done)
        try:
            self.index.adopt_workspace()
            self.index.update(tuple(self.index.note_collections))
        except (QmdError, OSError, MemoryError) as error:
            self.index.warn(f"saved, but not yet indexed ({_reason(error)}); run `qmd update`", "update_failed")
            return False
        return True


def _take_back(file: Path, landed: bytes, added: bytes, newline: bytes, *, is_new: bool) -> None:
    if is_new and file.stat().st_size == len(landed):
        file.unlink()
    else:
        shared_file.take_back(file, len(landed) - len(added), len(added), newline)


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
