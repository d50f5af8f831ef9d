"""A BPE or Unigram tokenizer that loads in milliseconds, and holds next to no memory.

The default models' whole tokenizers would take about 330 MB and two seconds to load.

The tokens of a text depend only on the pieces that occur in it. So for each text the `tokenizers` library is given just
those, from a `Vocabulary`. It numbers them afresh: 0 is for a word not yet looked up, then come the added tokens, such
as `<s>`, and then the pieces.
"""

import json
import threading
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, models

from indexer.models.local.manifest import VOCABULARY_FOLDER
from indexer.models.local.vocabulary import Vocabulary, write_vocabulary

Tokens = tuple[list[int], list[int]]
"""Token ids, and the ids of their segments."""

_SETTINGS = "settings.json"
_WORD = 0
# To a model without pieces, each word is one unknown token, which keeps the word's text.
_NO_PIECES = {"type": "Unigram", "unk_id": _WORD, "vocab": [["", 0.0]]}
_UNSUPPORTED_OPTIONS = ("byte_fallback", "continuing_subword_prefix", "dropout", "end_of_word_suffix", "unk_token")


def write_lean_form(tokenizer: Any, folder: Path) -> bool:
    """Writes what a `LeanTokenizer` reads. False if the tokenizer is of another kind."""
    frame = json.loads(tokenizer.to_str())
    model = frame["model"]
    if model["type"] not in ("BPE", "Unigram") or any(map(model.get, _UNSUPPORTED_OPTIONS)):
        return False
    settings = {"type": model["type"], "added_ids": [token["id"] for token in frame["added_tokens"]]}
    if model["type"] == "BPE":
        ids = model["vocab"]
        scores = {}
        settings["ignore_merges"] = model["ignore_merges"]
    else:
        ids = {piece: number for number, (piece, _) in enumerate(model["vocab"])}
        scores = dict(model["vocab"])
        settings["unknown_piece"] = model["vocab"][model["unk_id"]][0]
        settings["lowest_score"] = min(scores.values())
    for number, token in enumerate(frame["added_tokens"], _WORD + 1):
        token["id"] = number
    settings["longest_piece"] = max(map(len, ids))
    settings["frame"] = json.dumps(frame | {"model": _NO_PIECES, "truncation": None, "padding": None})
    folder.mkdir()
    write_vocabulary(folder, ids, scores, model.get("merges", ()))
    (folder / _SETTINGS).write_text(json.dumps(settings), encoding="utf-8")
    return True


class LeanTokenizer:
    def __init__(self, model_folder: Path, max_tokens: int) -> None:
        folder = model_folder / VOCABULARY_FOLDER
        self._settings = json.loads((folder / _SETTINGS).read_text(encoding="utf-8"))
        self._vocabulary = Vocabulary(folder, self._settings["longest_piece"])
        self._reserved_ids = [_WORD, *self._settings["added_ids"]]
        self._splitter = Tokenizer.from_str(self._settings["frame"])
        self._encoder = Tokenizer.from_str(self._settings["frame"])
        self._encoder.enable_truncation(max_tokens)
        self._lock = threading.Lock()

    def encode(self, text: str, pair: str | None = None) -> Tokens:
        words = set(self._splitter.encode(text, pair, add_special_tokens=False).tokens)
        if self._settings["type"] == "BPE":
            pieces, model = self._bpe_for(words)
        else:
            pieces, model = self._unigram_for(words)
        with self._lock:
            self._encoder.model = model
            encoding = self._encoder.encode(text, pair)
        true_ids = self._reserved_ids + self._vocabulary.ids(pieces.values())
        # What the template puts round a text has its true id already.
        numbered = zip(encoding.ids, encoding.special_tokens_mask, strict=True)
        return [number if is_template else true_ids[number] for number, is_template in numbered], encoding.type_ids

    def _bpe_for(self, words: set[str]) -> tuple[dict[str, int], Any]:
        takes_whole_words = self._settings["ignore_merges"]
        whole_words = self._vocabulary.pieces_among(words) if takes_whole_words else {}
        other_words = words.difference(whole_words)
        pieces = self._vocabulary.pieces_in(other_words)
        # BPE drops a letter that is no piece, such as NUL, and may then join its neighbours.
        dropped = dict.fromkeys(map(ord, set("".join(other_words)).difference(pieces)))
        if dropped:
            pieces |= self._vocabulary.pieces_in(word.translate(dropped) for word in other_words)
        merges = self._vocabulary.merges(pieces)
        pieces |= whole_words
        numbers = {piece: number for number, piece in enumerate(pieces, len(self._reserved_ids))}
        return pieces, models.BPE(numbers, merges, cache_capacity=0, ignore_merges=takes_whole_words)

    def _unigram_for(self, words: set[str]) -> tuple[dict[str, int], Any]:
        unknown = self._settings["unknown_piece"]
        pieces = self._vocabulary.pieces_in([*words, unknown])
        # Empty pieces match nothing. They hold the reserved numbers, and the score from which an unknown one is judged.
        scored = [("", self._settings["lowest_score"])] * len(self._reserved_ids)
        unknown_number = len(scored) + list(pieces).index(unknown)
        scored += zip(pieces, self._vocabulary.scores(pieces.values()), strict=True)
        return pieces, models.Unigram(scored, unknown_number, False)
