"""What a scan leaves out, and why. A scan does not keep this, since every search and update would pay for it."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from indexer.monitor import Coded
from indexer.sources.collection import Collection
from indexer.sources.globs import folder_filter, matcher
from indexer.sources.scan import Links
from indexer.support.strings import encodable, some_of

OUTSIDE_THE_PATTERN = "outside the pattern"
_LINK = "link"
_MOST_LINKS_NAMED = 5


class Skip(NamedTuple):
    path: str
    """A folder's path ends in a slash."""
    reason: str


def link_problems(collection: Collection, links: Links) -> list[str]:
    """The warnings about links. All unfollowed links share one, since a search gives it too."""
    problems = [f"Skipped {path}: it is a link that leads nowhere" for path in links.broken[:_MOST_LINKS_NAMED]]
    if links.unfollowed:
        named = some_of(links.unfollowed[:_MOST_LINKS_NAMED], len(links.unfollowed))
        problems.append(
            f"Skipped {named}: links are not followed. In index.yml, give the collection '{collection.name}' "
            "`followLinks: true` and run `qmd trust`, or list them under `ignore`"
        )
    return [Coded(encodable(problem), "skipped") for problem in problems]


def left_out(collection: Collection, scanned: Iterable[str], followed_links: Container[str]) -> Iterator[Skip]:
    """What the scanned folders hold that is not indexed. A skipped folder is named, and not entered."""
    for folder in scanned:
        # The scan itself reports a folder that cannot be listed.
        with suppress(OSError), os.scandir(os.path.join(collection.root, folder)) as children:
            for child in children:
                path = folder + child.name
                if os.path.isdir(child):
                    reason = _folder_reason(collection, path, child)
                    path += "/"
                else:
                    reason = _file_reason(collection, path, child)
                if reason and not (reason == _LINK and path in followed_links):
                    yield Skip(path, reason)


def _folder_reason(collection: Collection, path: str, child: os.DirEntry[str]) -> str | None:
    if not collection.allows_folder_name(path) or collection.is_marked_by_a_tool(path):
        return "dot folder" if child.name.startswith(".") else "code or system folder"
    if collection.is_another_memory(path):
        return "repository with its own memory"
    if not folder_filter(collection.mask)(f"{path}/"):
        return OUTSIDE_THE_PATTERN
    return _ignored_or_linked(collection, path, child)


def _file_reason(collection: Collection, path: str, child: os.DirEntry[str]) -> str | None:
    if not matcher(collection.mask)(path):
        return OUTSIDE_THE_PATTERN
    if not collection.allows_file_name(child.name):
        return "dot file, backup or vault"
    reason = _ignored_or_linked(collection, path, child)
    return reason or (None if child.is_file() else "not a regular file")


def _ignored_or_linked(collection: Collection, path: str, child: os.DirEntry[str]) -> str | None:
    rule = collection.ignore and collection.ignore_rule(path)
    if rule:
        return f"ignored by '{rule}'"
    return _LINK if child.is_symlink() else None
