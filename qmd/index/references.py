"""The places that a URI or a typed path may mean. A collection's name may hold slashes, so there can be several."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from indexer.store.catalog import SCHEME
from qmd.config.loading import UnknownCollectionError
from qmd.index.opened import Index
from qmd.index.places import Place, places_on_disk, spellings

LONGEST_PATH = 4096


def climbs(path: str) -> bool:
    return ".." in re.split(r"[/\\]", path)


def readings(
    index: Index, path: str, on_disk: Callable[[Index, Path], Iterable[Place]] = places_on_disk
) -> Iterator[list[Place]]:
    """What a path may mean, likeliest first. The places in one list are equally likely.

    A plain relative path is sought in each collection, then as `collection/path`, and last from the current directory.
    """
    if path.startswith(SCHEME):
        yield from ([place] for place in required_places(index, path))
        return
    start = path.partition("/")[0]
    is_from_the_disk = start in ("", "~", ".", "..")
    if is_from_the_disk:
        yield list(on_disk(index, index.environment.path(path)))
    # A server's own directory means nothing to its client, but `.` must not come to mean everything.
    if not is_from_the_disk or (start == "." and os.path.normpath(path) != "."):
        yield [Place(collection, path.removeprefix("./")) for collection in index.collections.values()]
    yield from ([place] for place in places_named(index, path))
    if not is_from_the_disk:
        yield list(on_disk(index, index.environment.path(path)))


def note_places(index: Index, path: str) -> list[Place]:
    """The readings of a path at which a collection would index a note, whether or not one is there."""
    places = []
    for spelled in spellings(path):
        places += [place for reading in readings(index, spelled) for place in reading]
        if spelled.startswith("qmd/"):  # OpenClaw's older back end cites `qmd/collection/path`
            places += places_named(index, spelled.removeprefix("qmd/"))
    return [place for place in places if place.collection.admits(place.path)]


def places_named(index: Index, text: str) -> list[Place]:
    """The readings of `qmd://collection/path`, `//collection/path` or `collection/path`, longest name first."""
    for spelled in _without_scheme(text):
        names = [name for name in index.collections if f"{spelled}/".startswith(f"{name}/")]
        if names:
            names.sort(key=len, reverse=True)
            places = [Place(index.collections[name], spelled[len(name) + 1 :]) for name in names]
            _warn_of_rivals(index, text, places)
            return places
    return []


def required_places(index: Index, text: str) -> list[Place]:
    """The `places_named` by a text that can mean nothing else, so that an unknown collection is an error."""
    places = places_named(index, text)
    if places:
        return places
    name = _without_scheme(text)[0]
    if not any("/" in known for known in index.collections):
        name = name.lstrip("/").partition("/")[0]
    raise UnknownCollectionError(name)


def _without_scheme(text: str) -> list[str]:
    """People and programs add and drop slashes after the scheme, so the exact spelling is only the first."""
    if not text.startswith((SCHEME, "//")):
        return [text]
    rest = text.removeprefix("qmd:").removeprefix("//")
    rest = re.sub(r"\?index=[^/:?]*$", "", rest)
    bare = rest.lstrip("/")
    return [rest, bare, f"/{bare}", text]


def _warn_of_rivals(index: Index, text: str, places: list[Place]) -> None:
    """Warns of a URI that names two notes, as it can with collections called `team` and `team/docs`."""
    if len(places) == 1:
        return
    notes = [place for place in places if place.collection.admits(place.path) and os.path.isfile(place.file)]
    if len({os.path.realpath(place.file) for place in notes}) > 1:
        names = " and ".join(f"'{place.collection.name}'" for place in notes)
        index.warn(f"{text} names a note in both {names}, and the first was taken; rename a collection", "config")
