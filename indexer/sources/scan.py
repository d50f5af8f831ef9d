"""Listing a collection's files. A link is followed if the user has said so, and else reported if it leads to notes."""

import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from indexer.limits import MAX_FOLDER_DEPTH
from indexer.sources import tool_folders, watching
from indexer.sources.collection import Collection, signature
from indexer.sources.folding import ignores_case
from indexer.sources.globs import rule_matcher

_MOST_NAMES_BEHIND_A_LINK = 500
"""How far a scan looks for notes behind a link that it does not follow. Every scan pays for the look."""


class Links(NamedTuple):
    followed: list[str]
    """In all these lists, a folder's path ends in a slash."""
    unfollowed: list[str]
    """The links that lead to notes which are not indexed."""
    broken: list[str]
    file_times: dict[str, int]
    """When each linked file was modified. It can be replaced with no change to a folder of the collection."""


class Listing(NamedTuple):
    files: dict[str, str]
    """Path to signature."""
    folders: dict[str, int]
    """Path, with its closing slash, to modification time."""
    unreadable: dict[str, str]
    """Path of a folder or file to the reason."""
    links: Links


class _Folder(NamedTuple):
    """What one folder holds directly."""

    modified: int
    files: dict[str, str]
    subfolders: list[str]
    links: list[str]


def scan(collection: Collection, *, quickly: bool = False) -> Listing:
    """The files of a collection. Raises `OSError` if its root cannot be listed.

    With `quickly`, a watched folder that has not changed is not listed again.
    """
    scanner = _Scanner(collection, trusts_watches=quickly and watching.is_on(collection))
    scanner.walk("")
    scanner.resolve_links()
    watching.note_size(collection, len(scanner.listing.files))
    return scanner.listing


class _Scanner:
    def __init__(self, collection: Collection, *, trusts_watches: bool) -> None:
        self.listing = Listing({}, {}, {}, Links([], [], [], {}))
        self._trusts_watches = trusts_watches
        self._collection = collection
        any_case = bool(collection.ignore) and ignores_case(collection.root)
        self._ignore_rules = [rule_matcher(rule, any_case=any_case) for rule in collection.ignore]
        self._pending_links: list[str] = []
        self._listed_as = {os.path.realpath(collection.root): ""}
        """The path under which the root, and the target of each followed link, is listed."""

    def walk(self, top: str) -> None:
        pending = [top]
        while pending:
            folder = pending.pop()
            try:
                pending += self._list_folder(folder)
            except OSError as error:
                if not folder:
                    raise
                if not isinstance(error, FileNotFoundError):
                    self.listing.unreadable[folder] = error.strerror or str(error)

    def _list_folder(self, folder: str) -> list[str]:
        """Add a folder's files to the listing, and return the subfolders to enter."""
        location = os.path.join(self._collection.root, folder)
        if self._trusts_watches:
            found = watching.kept(location, (self._collection, folder), partial(self._read_folder, folder, location))
        else:
            found, _ = self._read_folder(folder, location)
        if found is None:
            return []
        self.listing.folders[folder] = found.modified
        self.listing.files.update(found.files)
        self._pending_links += found.links
        if folder.count("/") < MAX_FOLDER_DEPTH:
            return found.subfolders
        too_deep = f"nested beyond the limit of {MAX_FOLDER_DEPTH} folders"
        self.listing.unreadable.update(dict.fromkeys(found.subfolders, too_deep))
        return []

    def _read_folder(self, folder: str, location: str) -> tuple[_Folder | None, bool]:
        """What the folder holds, or None if it is left out; and whether a watch on it sees every change of that."""
        collection = self._collection
        own = os.stat(location)
        with os.scandir(location) as listed:
            children = {child.name: child for child in listed}
        if folder and not children.keys().isdisjoint(tool_folders.MARKS):
            return None, True
        is_a_repository = bool(folder) and ".git" in children
        if is_a_repository and collection.is_another_memory(folder):
            return None, False
        found = _Folder(own.st_mtime_ns, {}, [], [])
        is_watchable = not is_a_repository
        for name, child in children.items():
            path = folder + name
            if self._ignore_rules and any(rule(path) for rule in self._ignore_rules):
                continue
            if child.is_file(follow_symlinks=False):
                if collection.takes_file(path):
                    try:
                        status = _status_of(child)
                    except FileNotFoundError:
                        continue
                    found.files[path] = signature(status)
                    if status.st_nlink > 1 or status.st_dev != own.st_dev:  # it can be written from another folder
                        is_watchable = False
            elif child.is_symlink():
                found.links.append(path)
            elif child.is_dir(follow_symlinks=False) and collection.enters(path):
                found.subfolders.append(path + "/")
        return found, is_watchable

    def resolve_links(self) -> None:
        """Add what the followed links lead to, once each. A link among the memory's paths goes first."""
        while self._pending_links:
            batch = sorted(self._pending_links, key=lambda path: (not self._is_memory(path), path))
            self._pending_links.clear()
            for path in batch:
                self._resolve(path)

    def _resolve(self, path: str) -> None:
        collection = self._collection
        links = self.listing.links
        location = os.path.join(collection.root, path)
        if not os.path.exists(location):
            if self._probably_led_to_notes(path):
                links.broken.append(path)
            return
        if os.path.isdir(location):
            path += "/"
        if not self._may_hold_notes(path) or collection.link_refusal(path.rstrip("/")):
            return
        target = os.path.realpath(location)
        if self._is_listed_already(path, target):
            return
        if not collection.follow_links:
            if not path.endswith("/") or self._is_memory(path) or self._holds_notes(path):
                links.unfollowed.append(path)
            return
        self._listed_as[target] = path
        links.followed.append(path)
        if path.endswith("/"):
            self.walk(path)
        else:
            with suppress(FileNotFoundError):
                status = os.stat(location)
                self.listing.files[path] = signature(status)
                links.file_times[path] = status.st_mtime_ns

    def _is_memory(self, path: str) -> bool:
        return any(re.match(self._collection.conventions.memory_pattern, each.lower()) for each in (path, f"{path}/"))

    def _probably_led_to_notes(self, broken_link: str) -> bool:
        if "." in broken_link.rpartition("/")[2].lstrip("."):
            is_wanted = self._collection.takes_file(broken_link)
        else:
            is_wanted = self._may_hold_notes(f"{broken_link}/")
        return is_wanted and (self._collection.follow_links or self._is_memory(broken_link))

    def _may_hold_notes(self, path: str) -> bool:
        collection = self._collection
        if path.endswith("/"):
            return collection.enters(path[:-1]) and not collection.ignore_rule(path)
        return collection.takes_file(path) and os.path.isfile(os.path.join(collection.root, path))

    def _is_listed_already(self, path: str, target: str) -> bool:
        """Whether a link's target is listed under another path, which counts as memory if the link's does."""
        for location in map(str, (target, *Path(target).parents)):
            if location in self._listed_as:
                other = Path(self._listed_as[location], os.path.relpath(target, location)).as_posix()
                is_listed = other in self.listing.files or f"{other}/" in self.listing.folders
                if is_listed and (self._is_memory(other) or not self._is_memory(path)):
                    return True
        return False

    def _holds_notes(self, top: str) -> bool:
        collection = self._collection
        folders = [top]
        names = 0
        for folder in folders:
            with suppress(OSError), os.scandir(os.path.join(collection.root, folder)) as children:
                for child in children:
                    names += 1
                    if names > _MOST_NAMES_BEHIND_A_LINK:
                        return False
                    path = folder + child.name
                    if child.is_dir(follow_symlinks=False) and collection.enters(path):
                        folders.append(f"{path}/")
                    elif collection.takes_file(path) and collection.admits(path):
                        return True
        return False


def _status_of(child: os.DirEntry[str]) -> os.stat_result:
    status = child.stat(follow_symlinks=False)
    return status if status.st_ino else os.lstat(child.path)  # a listing on Windows lacks it, and may have stale times
