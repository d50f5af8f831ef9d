"""Small operations on strings."""

import re
from collections.abc import Sequence


def encodable(text: str) -> str:
    """The text with `?` for each lone surrogate, which a file's name or an argument may hold."""
    return text.encode(errors="replace").decode()


def letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def some_of(shown: Sequence[str], total: int, separator: str = ", ") -> str:
    """A list such as `a, b, and 3 more`."""
    rest = [f"and {total - len(shown):,} more"] if total > len(shown) else []
    return separator.join([*shown, *rest])


def fence_for(text: str) -> str:
    """A code fence that no run of backticks in the text can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
