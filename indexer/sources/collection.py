"""A folder of notes: which files belong to it, and the only way that they are read."""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

from indexer.errors import QmdError
from indexer.limits import MAX_FILE_BYTES, MAX_FOLDER_DEPTH
from indexer.sources import tool_folders
from indexer.sources.conventions import Conventions
from indexer.sources.folding import as_on_disk, folded, ignores_case
from indexer.sources.globs import DEFAULT_MASK, folder_filter, matcher, rule_matcher

TRANSCRIPT_MARK = "transcript"
"""Ends the recipe of a file that was read as a transcript."""
UNFINISHED = " unfinished"
"""Ends the signature of a transcript that was read only in part, so that it still counts as changed."""
_CLOCK_TICK_NS = 10_000_000
_IS_WINDOWS = os.name == "nt"
_WINDOWS_SYNTAX = r"[\\:]|[. ](?:/|$)|(?:^|/)[^/.]{1,6}~\d+(?:[.][^/.]{1,3})?(?:/|$)"
"""A separator, drive or stream, a closing dot or space, or a short name: each names a file by another path."""


def signature(status: os.stat_result) -> str:
    """A string that changes whenever the file does."""
    changed_at = 0 if _IS_WINDOWS else status.st_ctime_ns  # there, its meaning varies with the call
    return f"{status.st_mtime_ns} {status.st_size} {changed_at} {status.st_ino}"


def modified_ns(file_signature: str) -> int:
    return int(file_signature.partition(" ")[0] or 0)


def size_in(file_signature: str) -> int:
    return int(file_signature.split(" ")[1])


def has_only_grown(old: str, new: str) -> bool:
    """Whether two signatures are of the same file, which is either longer or untouched."""
    old = old.removesuffix(UNFINISHED)
    is_the_same_file = old.rpartition(" ")[2] == new.rpartition(" ")[2]
    return old == new or (is_the_same_file and size_in(new) > size_in(old))


@cache
def _vault_stems(vault_files: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.casefold().rpartition(".")[0] for name in vault_files)


def _ancestry(path: str) -> list[str]:
    """The folders above a path, outermost first, and then the path."""
    return list(accumulate(path.split("/"), "{}/{}".format))


class Collection(NamedTuple):
    name: str
    root: str
    conventions: Conventions
    mask: str = DEFAULT_MASK
    ignore: tuple[str, ...] = ()
    follow_links: bool = False
    transcripts: bool = False
    """Whether the files are JSONL records of conversations, rather than notes."""
    is_automatic: bool = False
    """Whether qmd made the collection for a workspace. A nested repository with its own memory is then left out."""

    def identity(self) -> list[object]:
        """What the user has set, as a JSON value."""
        return [
            self.name,
            self.root,
            self.mask,
            list(self.ignore),
            self.follow_links,
            self.transcripts,
            self.is_automatic,
        ]

    def allows_folder_name(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if name.startswith("."):
            return name in self.conventions.dot_folders
        return name not in self.conventions.skipped_folders and not tool_folders.is_named_by_a_tool(path)

    def is_marked_by_a_tool(self, folder: str) -> bool:
        return any(os.path.lexists(os.path.join(self.root, folder, mark)) for mark in tool_folders.MARKS)

    def is_another_memory(self, folder: str) -> bool:
        if not self.is_automatic or not os.path.lexists(os.path.join(self.root, folder, ".git")):
            return False
        return not self.conventions.is_for_memory(folder) and self.conventions.holds_a_memory(Path(self.root, folder))

    def allows_file_name(self, name: str) -> bool:
        lowered = name.casefold()
        if lowered.endswith((".bak", "~")) or ".bak." in lowered or name[:1] == ".":
            return False
        return not lowered.startswith(_vault_stems(self.conventions.vault_files))

    def enters(self, folder: str) -> bool:
        """Whether a scan enters a folder, judged by its name and the mask. The path has no closing slash."""
        return self.allows_folder_name(folder) and folder_filter(self.mask)(f"{folder}/")

    def takes_file(self, path: str) -> bool:
        """Whether a scan takes a file, judged by its name and the mask."""
        return matcher(self.mask)(path) and self.allows_file_name(path.rpartition("/")[2])

    def ignore_rule(self, path: str) -> str | None:
        """The rule that leaves out this path or a folder above it. Case counts only where it does to the disk."""
        ancestry = _ancestry(path)
        for rule in self.ignore:
            if any(map(rule_matcher(rule), ancestry)):
                return rule
            if any(map(rule_matcher(rule, any_case=True), ancestry)) and ignores_case(self.root):
                return rule
        return None

    def overlaps(self, folder: Path) -> bool:
        """Whether the collection holds the folder, or a part of it."""
        root, other = Path(self.root).resolve(), folder.resolve()
        return root.is_relative_to(other) or other.is_relative_to(root)

    def admits(self, path: str) -> bool:
        """Whether a note at this relative path would be indexed, whatever its text."""
        parts = path.split("/")
        if "\0" in path or not all(parts) or len(parts) > MAX_FOLDER_DEPTH + 1:
            return False
        if (_IS_WINDOWS and re.search(_WINDOWS_SYNTAX, path)) or not self._admits_name(path):
            return False
        # The disk may open `HR/pay.md` as `hr/pay.md`. Listing its folders is slow, so only a doubt leads to that.
        if not self._folded()._admits_name(folded(path)) and not self._admits_name(as_on_disk(self.root, path)):
            return False
        if any(self.is_marked_by_a_tool(each) or self.is_another_memory(each) for each in _ancestry(path)[:-1]):
            return False
        return not (self.follow_links and self.link_refusal(path))

    def _admits_name(self, path: str) -> bool:
        is_allowed = self.takes_file(path) and all(map(self.allows_folder_name, _ancestry(path)[:-1]))
        return is_allowed and not self.ignore_rule(path)

    def _folded(self) -> "Collection":
        skipped = frozenset(map(folded, self.conventions.skipped_folders))
        conventions = self.conventions._replace(skipped_folders=skipped)
        return self._replace(conventions=conventions, mask=folded(self.mask), ignore=tuple(map(folded, self.ignore)))

    def link_refusal(self, path: str) -> str | None:
        """Why the links on this path may never be followed. None if they may be."""
        root = Path(os.path.realpath(self.root))
        target = root
        for part in path.split("/"):
            folder = target
            target = folder / part
            if not os.path.islink(target):
                continue
            target = Path(os.path.realpath(target))
            if root.is_relative_to(target) or folder.is_relative_to(target):
                return "it is reached through a link that leads back to a folder above it"
        if target == root / path:
            return None
        vault = _vault_stems(self.conventions.vault_files)
        if target.name.casefold().startswith(vault) and not Path(path).name.casefold().startswith(vault):
            return "it is a link to the vault"
        if target.is_relative_to(root) and self.ignore_rule(target.relative_to(root).as_posix()):
            return "it is reached through a link to what the collection ignores"
        return None

    def locate(self, path: str) -> str:
        """The location on disk of a relative path. For a followed link it is the target, so a write keeps the link."""
        if ".." in path.split("/"):
            raise QmdError("its path holds '..'")
        location = os.path.join(self.root, path)
        links = [each for each in _ancestry(path) if os.path.islink(os.path.join(self.root, each))]
        if not links:
            return location
        refusal = self.link_refusal(path)
        if refusal:
            raise QmdError(refusal)
        if not self.follow_links:
            raise QmdError(
                "it is reached through a link, and links are not followed; "
                "in index.yml, give its collection `followLinks: true` and run `qmd trust`"
            )
        for link in links:
            if not os.path.exists(os.path.join(self.root, link)):  # a write would make the folders of an absent disk
                raise QmdError(f"{link} is a link that leads nowhere")
        return os.path.realpath(location)

    def read(self, path: str, *, most_bytes: int = -1) -> tuple[bytes, str]:
        """A note's bytes, and the signature that they had."""
        with self.opened(path) as (stream, status):
            return stream.read(most_bytes), signature(status)

    @contextmanager
    def opened(self, path: str) -> Iterator[tuple[BinaryIO, os.stat_result]]:
        location = self.locate(path)
        flags = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
        descriptor = os.open(location, flags)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise QmdError("it is not a regular file")
            if status.st_size > MAX_FILE_BYTES and not self.transcripts:
                raise QmdError(f"it is over the limit of {MAX_FILE_BYTES // 1024**2} MB for a file; split it")
            for place in {location, os.path.join(self.root, path)}:
                _check_is_no_vault(place, status, self.conventions.vault_files)
            # File times move in ticks: a second write within this one would leave the signature unchanged.
            age = time.time_ns() - status.st_ctime_ns
            if 0 <= age < _CLOCK_TICK_NS:
                time.sleep((_CLOCK_TICK_NS - age) / 1e9)
            with open(descriptor, "rb", closefd=False) as stream:
                yield stream, status
        finally:
            os.close(descriptor)


def _check_is_no_vault(location: str, status: os.stat_result, vault_files: tuple[str, ...]) -> None:
    if status.st_nlink <= 1:
        return
    for folder in Path(location).parents:
        for name in vault_files:
            vault = folder / name
            if os.path.exists(vault) and os.path.samestat(status, vault.stat()):
                raise QmdError("it is a hard link to the vault")
