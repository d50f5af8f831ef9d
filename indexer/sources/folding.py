"""Disks that take several spellings of a name for one, as those of macOS and Windows do."""

import os
import unicodedata
from contextlib import suppress


def folded(path: str) -> str:
    """The path in lower case and NFC, without the closing dots and spaces that Windows drops."""
    parts = unicodedata.normalize("NFC", path.casefold()).split("/")
    return "/".join(part.rstrip(". ") or part for part in parts)


def ignores_case(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as children:
        for child in children:
            if child.name.isascii() and child.name.swapcase() != child.name:
                twin = os.path.join(folder, child.name.swapcase())
                return os.path.samestat(os.lstat(child.path), os.lstat(twin))
    return False


def as_on_disk(root: str, path: str) -> str:
    """Each part of a relative path as its folder lists it, where the folder has only another spelling."""
    parts: list[str] = []
    for part in path.split("/"):
        try:
            names = os.listdir(os.path.join(root, *parts))
        except OSError:
            names = []
        wanted = folded(part)
        twins = (name for name in names if folded(name) == wanted)
        parts.append(part if part in names else next(twins, part))
    return "/".join(parts)
