"""A tokenizer's pieces as a trie in mapped files, so that nothing is read until a text needs it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

_ROOT = 0
_NO_PIECE = -1


def write_vocabulary(
    folder: Path, ids: Mapping[str, int], scores: Mapping[str, float], merges: Iterable[tuple[str, str]]
) -> None:
    """Each prefix of a piece is a node. They are numbered level by level, so that siblings lie together, in order."""
    prefixes = {piece[:length] for piece in ids for length in range(len(piece) + 1)}
    nodes = sorted(sorted(prefixes), key=len)
    child_counts = Counter(node[:-1] for node in nodes[1:])
    merges_by_result: dict[str, list[tuple[int, int]]] = {}
    for rank, (left, right) in enumerate(merges):
        merges_by_result.setdefault(left + right, []).append((rank, len(left)))
    merges_by_node = [merges_by_result.get(node, ()) for node in nodes]
    columns = {
        "letters": [0, *(ord(node[-1]) for node in nodes[1:])],
        "first_child": list(accumulate((child_counts[node] for node in nodes), initial=1)),
        "ids": [ids.get(node, _NO_PIECE) for node in nodes],
        "first_merge": list(accumulate(map(len, merges_by_node), initial=0)),
        "merge_ranks": [rank for found in merges_by_node for rank, _ in found],
        "merge_cuts": [cut for found in merges_by_node for _, cut in found],
    }
    for name, column in columns.items():
        np.save(folder / name, np.array(column, np.int32))
    np.save(folder / "scores", np.array([scores[piece] for piece in sorted(scores, key=ids.__getitem__)], np.float64))


class Vocabulary:
    def __init__(self, folder: Path, longest_piece: int) -> None:
        def mapped(name: str) -> Any:
            """A view gives plain numbers, several times faster than the array."""
            return memoryview(np.load(folder / f"{name}.npy", mmap_mode="r"))

        self._longest_piece = longest_piece
        self._letters = mapped("letters")
        self._first_child = mapped("first_child")
        self._ids = mapped("ids")
        self._first_merge = mapped("first_merge")
        self._merge_ranks = mapped("merge_ranks")
        self._merge_cuts = mapped("merge_cuts")
        self._scores = mapped("scores")

    def pieces_in(self, words: Iterable[str]) -> dict[str, int]:
        """Every piece that occurs anywhere in one of the words, with its node."""
        longest = self._longest_piece
        return self._pieces_that_begin({word[start : start + longest] for word in words for start in range(len(word))})

    def pieces_among(self, words: set[str]) -> dict[str, int]:
        """The words that are pieces, with their nodes."""
        return {piece: node for piece, node in self._pieces_that_begin(words).items() if piece in words}

    def _pieces_that_begin(self, texts: set[str]) -> dict[str, int]:
        letters, first_child, ids = self._letters, self._first_child, self._ids
        found = {}
        for text in texts:
            node = _ROOT
            for length, letter in enumerate(map(ord, text), 1):
                end = first_child[node + 1]
                node = bisect_left(letters, letter, first_child[node], end)
                if node == end or letters[node] != letter:
                    break
                if ids[node] != _NO_PIECE:
                    found[text[:length]] = node
        return found

    def ids(self, nodes: Iterable[int]) -> list[int]:
        return [self._ids[node] for node in nodes]

    def scores(self, nodes: Iterable[int]) -> list[float]:
        return [self._scores[self._ids[node]] for node in nodes]

    def merges(self, pieces: Mapping[str, int]) -> list[tuple[str, str]]:
        """The merges that give one of the pieces, in the tokenizer's order."""
        ranked = {}
        for piece, node in pieces.items():
            for merge in range(self._first_merge[node], self._first_merge[node + 1]):
                cut = self._merge_cuts[merge]
                ranked[self._merge_ranks[merge]] = piece[:cut], piece[cut:]
        return [ranked[rank] for rank in sorted(ranked)]
