"""Glob masks, with braces and comma lists."""

import math
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from indexer.errors import QmdError
from indexer.sources.folding import folded

DEFAULT_MASK = "**/*.md"
TRANSCRIPT_MASK = "**/*.jsonl"
MARKDOWN_SUFFIXES = (".md", ".markdown")
_TRANSCRIPT_ENDING = r"\.jsonl(?:\.reset\.[^/]+|\.zst)?$"


def split_list(text: str) -> list[str]:
    """Split at the commas that are not escaped, or inside braces or brackets."""
    items = [""]
    depth = 0
    for piece in re.findall(r"\\.|.", text, re.DOTALL):
        if piece in ("{", "["):
            depth += 1
        elif piece in ("}", "]"):
            depth = max(depth - 1, 0)
        if piece == "," and not depth:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items if item.strip()]


def _globs(mask: str) -> list[str]:
    return [glob.removeprefix("./") for glob in split_list(mask)]


@lru_cache(maxsize=256)
def matcher(mask: str) -> Callable[[str], bool]:
    """The test of a path. `*.md` also takes `.MD` and `.markdown`, and `**/*.jsonl` archived transcripts."""
    if mask == DEFAULT_MASK:
        return lambda path: path.lower().endswith(MARKDOWN_SUFFIXES)
    if mask == TRANSCRIPT_MASK:
        return lambda path: re.search(_TRANSCRIPT_ENDING, path) is not None
    if re.fullmatch(r"[\w -]+/\*\*", mask):  # the usual ignore rule spares searches an import
        return lambda path: path.startswith(mask[:-2])
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.CASE | glob.FORCEUNIX | glob.NEGATE
    try:
        compiled = glob.compile(_globs(mask), flags=flags)
    except Exception as error:
        raise QmdError(f"cannot use the mask '{mask[:200]}': {error}") from error

    def matches(path: str) -> bool:
        if compiled.match(path):
            return True
        return path.lower().endswith(MARKDOWN_SUFFIXES) and compiled.match(path.rpartition(".")[0] + ".md")

    return matches


@lru_cache(maxsize=256)
def rule_matcher(rule: str, *, any_case: bool = False) -> Callable[[str], bool]:
    """The test of a path by a rule of `ignore`, however the accents of the two are composed."""
    mask = rule.rstrip("/")
    exactly = matcher(mask)
    if any_case:
        loosely = matcher(folded(mask))
        return lambda path: exactly(path) or loosely(folded(path))
    if mask.isascii():
        return exactly
    composed = matcher(unicodedata.normalize("NFC", mask))
    return lambda path: composed(unicodedata.normalize("NFC", path))


@lru_cache(maxsize=256)
def folder_filter(mask: str) -> Callable[[str], bool]:
    """The test of whether a folder, written with its closing slash, can hold a match. It may say yes too often."""
    reaches = []
    for glob in _globs(mask):
        before_wildcards = re.split(r"[*?\[{\\]", glob)[0]
        fixed_folder = before_wildcards.rpartition("/")[0]
        if fixed_folder:
            fixed_folder += "/"
        depth = math.inf if "**" in glob else glob.count("/")
        reaches.append((fixed_folder, depth))

    def can_hold_a_match(folder: str) -> bool:
        for fixed_folder, depth in reaches:
            is_on_the_way = folder.startswith(fixed_folder) or fixed_folder.startswith(folder)
            if is_on_the_way and folder.count("/") <= depth:
                return True
        return False

    return can_hold_a_match


def is_glob(pattern: str) -> bool:
    return any(mark in pattern for mark in "*?[{")
