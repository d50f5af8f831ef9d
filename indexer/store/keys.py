"""Arrays of vector keys, which are hashes."""

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]


def joined(parts: list[Keys]) -> Keys:
    return np.concatenate([np.empty(0, np.int64), *parts])


def matches(keys: Keys, wanted: Keys) -> tuple[Keys, Keys]:
    """The places in `wanted` of those that are among `keys`, and their places there.

    Both are first filtered by a bitmap, so that a long array is never sorted to find a few keys.
    """
    offered = _possibly_among(keys, wanted)
    asked = _possibly_among(wanted, keys[offered])
    offered = offered[np.argsort(keys[offered])]
    in_order = keys[offered]
    nearest = np.minimum(np.searchsorted(in_order, wanted[asked]), len(offered) - 1)
    is_found = in_order[nearest] == wanted[asked]
    return asked[is_found], offered[nearest[is_found]]


def places_in(keys: Keys, wanted: Keys) -> Keys:
    """Where each of `wanted` lies in `keys`; -1 if nowhere."""
    found, found_at = matches(keys, wanted)
    places = np.full(len(wanted), -1)
    places[found] = found_at
    return places


def is_among(keys: Keys, others: Keys) -> Mask:
    return places_in(others, keys) >= 0


def _possibly_among(keys: Keys, others: Keys) -> Keys:
    """The places of the keys that share their low 16 bits with one of the others."""
    is_taken = np.zeros(2**16, np.bool_)
    is_taken[others.astype(np.uint16)] = True
    return np.flatnonzero(is_taken.take(keys.astype(np.uint16)))
