"""Splitting `qmd://collection/path`. A name may hold slashes, so the collections decide where it ends."""

import os
import re

from qmd.config.loading import UnknownCollectionError
from qmd.index.opened import Index
from qmd.index.places import Place

SCHEME = "qmd://"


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
    """As `places_named`, for a text that can mean nothing else."""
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
    """With collections named `team` and `team/docs`, one URI can name two notes."""
    if len(places) == 1:
        return
    notes = [place for place in places if place.collection.admits(place.path) and os.path.isfile(place.file)]
    if len({os.path.realpath(place.file) for place in notes}) > 1:
        names = " and ".join(f"'{place.collection.name}'" for place in notes)
        index.warn(f"{text} names a note in both {names}, and the first was taken; rename a collection", "config")
