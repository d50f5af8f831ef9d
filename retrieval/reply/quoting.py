"""A note's text in a reply must pass neither for qmd's own lines nor for the tags of a client's frame."""

import re

from indexer.text.recall_frame import OPENING

_LINE_START = r"(?:^|(?<=[\n\r\v\f\x85\u2028\u2029]))(?P<indent>(?:[^\S\n]|[\u200b-\u200f\u2060\ufeff]){0,40}+)"
_OWN_LINES = (
    r"[^\s*+>|#`\\-][^\n]{0,300}?\.\w{1,9}#L\d|(?:Confidence|Warning|Spark) ?[:：]|Nothing (?:in memory|of those days)"
    r"|\((?:cut\b|retired ?[:：]|the latest of|nextFrom|confidence today)|=== [^\n]{1,300} ==="
    r"|\[[^\n\[\]]{1,300}\.\w{1,9}(?: goes on at|\]$)|\[L\d+\] "
    r"|📋 Boot:|\[\[(?-i:[A-Z]+_[A-Z_]+)\]\]|Recalled notes, not|Paths start at|qmd://|@@ -\d"
)
_OF_A_FRAME = (
    r"system|reminder|instructions?|context|notification|memor(?:y|ies)|hook|antml|teammate|local-command"
    r"|(?:tool|function)_(?:results?|use|calls?|response|output)|command-(?:name|message|args)|user[-_](?:query|prompt)"
)
_FRAME_TAG = (
    rf"(?i)<(?=\||\s*+/?\s*+{OPENING.strip('<>')}"
    rf"|\s{{0,9}}(?:/\s{{0,9}}(?:[a-z]+[-_:][\w:-]*|user|assistant|human|result|output|{_OF_A_FRAME})\s*>"
    rf"|/?(?:[a-z]{{1,20}}[-_:]){{0,3}}(?:{_OF_A_FRAME})(?:[-_:][a-z]{{1,20}}){{0,3}}[\s>]))"
)


def without_frame_tags(text: str) -> str:
    return re.sub(_FRAME_TAG, "‹", text) if "<" in text else text


def quoted(text: str) -> str:
    """Puts a backslash before each line that looks like one of qmd's own."""
    return without_frame_tags(re.sub(rf"(?im){_LINE_START}(?={_OWN_LINES})", r"\g<indent>\\", text))


def retired_mark(reason: str) -> str:
    """Returns nothing for text that is in force. The reason may hold a note's words."""
    return reason and f"(retired: {without_frame_tags(reason)})"
