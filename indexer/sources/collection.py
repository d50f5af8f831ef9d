"""A folder of notes: which files belong to it, and the only way that they are read."""

import os
import stat
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.limits import MAX_FILE_BYTES, MAX_FOLDER_DEPTH
from indexer.sources.conventions import Conventions
from indexer.sources.globs import DEFAULT_MASK, folder_filter, matcher

_CODE_FOLDERS = frozenset(("node_modules", "vendor", "dist", "build"))
_CLOCK_TICK_NS = 10_000_000


class Listing(NamedTuple):
    files: dict[str, str]
    """Path to signature."""
    folders: dict[str, int]
    """Path, with its closing slash, to modification time."""
    unreadable: dict[str, str]
    """Path of a folder or file to the reason."""


def signature(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ctime_ns} {status.st_ino}"


def modified_ns(file_signature: str) -> int:
    return int(file_signature.partition(" ")[0] or 0)


def size_in(file_signature: str) -> int:
    return int(file_signature.split(" ")[1])


@cache
def _hidden_prefixes(vault_files: tuple[str, ...]) -> tuple[str, ...]:
    return (".", *(name.casefold().rpartition(".")[0] for name in vault_files))


class Collection(NamedTuple):
    name: str
    root: str
    conventions: Conventions
    mask: str = DEFAULT_MASK
    ignore: tuple[str, ...] = ()

    def identity(self) -> list[object]:
        """What the user has set, as a JSON value."""
        return [self.name, self.root, self.mask, list(self.ignore)]

    def is_open_folder(self, name: str) -> bool:
        if name.startswith("."):
            return name in self.conventions.dot_folders
        return name not in _CODE_FOLDERS and name not in self.conventions.skipped_folders

    def is_open_file(self, name: str) -> bool:
        lowered = name.casefold()
        is_backup = lowered.endswith((".bak", "~")) or ".bak." in lowered
        return not is_backup and not lowered.startswith(_hidden_prefixes(self.conventions.vault_files))

    def ignore_rule(self, path: str) -> str | None:
        """The rule that leaves out this path or a folder above it."""
        parts = path.split("/")
        ancestry = ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
        return next((rule for rule in self.ignore if any(map(matcher(rule.rstrip("/")), ancestry))), None)

    def admits(self, path: str) -> bool:
        """Whether a note at this relative path would be indexed, by its name alone."""
        *folders, name = parts = path.split("/")
        has_windows_syntax = os.sep != "/" and (os.sep in path or ":" in path)
        if "\0" in path or not all(parts) or has_windows_syntax or len(folders) > MAX_FOLDER_DEPTH:
            return False
        is_open = self.is_open_file(name) and all(map(self.is_open_folder, folders))
        return is_open and matcher(self.mask)(path) and not self.ignore_rule(path)

    def scan(self) -> Listing:
        """Raises `OSError` if the root cannot be listed. Links are not followed."""
        listing = Listing({}, {}, {})
        pending = [""]
        while pending:
            folder = pending.pop()
            try:
                pending += self._scan_folder(folder, listing)
            except OSError as error:
                if not folder:
                    raise
                if not isinstance(error, FileNotFoundError):
                    listing.unreadable[folder] = error.strerror or str(error)
        return listing

    def _scan_folder(self, folder: str, listing: Listing) -> list[str]:
        location = os.path.join(self.root, folder)
        listing.folders[folder] = os.stat(location).st_mtime_ns
        matches = matcher(self.mask)
        reaches = folder_filter(self.mask)
        ignored = [matcher(rule.rstrip("/")) for rule in self.ignore]
        subfolders = []
        with os.scandir(location) as children:
            for child in children:
                path = folder + child.name
                if ignored and any(rule(path) for rule in ignored):
                    continue
                if child.is_file(follow_symlinks=False):
                    if matches(path) and self.is_open_file(child.name):
                        try:
                            listing.files[path] = signature(child.stat(follow_symlinks=False))
                        except FileNotFoundError:
                            continue
                elif child.is_dir(follow_symlinks=False) and self.is_open_folder(child.name) and reaches(path + "/"):
                    if folder.count("/") < MAX_FOLDER_DEPTH:
                        subfolders.append(path + "/")
                    else:
                        listing.unreadable[path + "/"] = f"nested beyond the limit of {MAX_FOLDER_DEPTH} folders"
        return subfolders

    def locate(self, path: str) -> str:
        """The place on disk of a relative path, which must pass through no link."""
        location = self.root
        for part in path.split("/"):
            location = os.path.join(location, part)
            if part == ".." or os.path.islink(location):
                raise QmdError("it is reached through a link, and links are not followed")
        return location

    def read(self, path: str, *, most_bytes: int = -1) -> tuple[bytes, str]:
        """A note's bytes, and the signature that they had."""
        location = self.locate(path)
        flags = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
        descriptor = os.open(location, flags)
        try:
            status = os.fstat(descriptor)
            _check_is_note(status)
            _check_is_no_vault(location, status, self.conventions.vault_files)
            # File times move in ticks: a second write within this one would leave the signature unchanged.
            age = time.time_ns() - status.st_ctime_ns
            if 0 <= age < _CLOCK_TICK_NS:
                time.sleep((_CLOCK_TICK_NS - age) / 1e9)
            with open(descriptor, "rb", closefd=False) as stream:
                return stream.read(most_bytes), signature(status)
        finally:
            os.close(descriptor)


def _check_is_note(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise QmdError("it is not a regular file")
    if status.st_size > MAX_FILE_BYTES:
        raise QmdError(f"it is over the limit of {MAX_FILE_BYTES // 1024**2} MB for a file; split it")


def _check_is_no_vault(location: str, status: os.stat_result, vault_files: tuple[str, ...]) -> None:
    if status.st_nlink <= 1:
        return
    for folder in Path(location).parents:
        for name in vault_files:
            vault = folder / name
            if os.path.exists(vault) and os.path.samestat(status, vault.stat()):
                raise QmdError("it is a hard link to the vault")
