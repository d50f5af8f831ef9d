"""Glob masks, with braces and comma lists."""

import re
from collections.abc import Callable
from functools import lru_cache

from indexer.errors import QmdError

DEFAULT_MASK = "**/*.md"
MARKDOWN_SUFFIXES = (".md", ".markdown")


def split_list(text: str) -> list[str]:
    """Split at the commas that are not escaped, or inside braces or brackets."""
    items = [""]
    depth = 0
    for piece in re.findall(r"\\.|.", text, re.DOTALL):
        depth = max(depth + (piece in "{[") - (piece in "}]"), 0)
        if piece == "," and not depth:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items if item.strip()]


def _globs(mask: str) -> list[str]:
    return [glob.removeprefix("./") for glob in split_list(mask)]


@lru_cache(maxsize=256)
def matcher(mask: str) -> Callable[[str], bool]:
    """A mask for `*.md` also takes `.MD` and `.markdown`."""
    if mask == DEFAULT_MASK:
        return lambda path: path.lower().endswith(MARKDOWN_SUFFIXES)
    if re.fullmatch(r"[\w -]+/\*\*", mask):  # the usual ignore rule spares searches an import
        return lambda path: path.startswith(mask[:-2])
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.CASE | glob.FORCEUNIX | glob.NEGATE
    try:
        compiled = glob.compile(_globs(mask), flags=flags)
    except Exception as error:
        raise QmdError(f"cannot use the mask '{mask[:200]}': {error}") from error

    def matches(path: str) -> bool:
        return compiled.match(path) or (
            path.lower().endswith(MARKDOWN_SUFFIXES) and compiled.match(path.rpartition(".")[0] + ".md")
        )

    return matches


@lru_cache(maxsize=256)
def folder_filter(mask: str) -> Callable[[str], bool]:
    """Whether a folder, written with its closing slash, can hold a match. It may say yes too often."""
    reaches = []
    for glob in _globs(mask):
        fixed = re.split(r"[*?\[{\\]", glob)[0].rpartition("/")[0]
        reaches.append((fixed + "/" if fixed else "", None if "**" in glob else glob.count("/")))
    return lambda folder: any(
        (folder.startswith(fixed) or fixed.startswith(folder)) and (depth is None or folder.count("/") <= depth)
        for fixed, depth in reaches
    )
