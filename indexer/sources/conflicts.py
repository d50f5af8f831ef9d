"""The copies that sync tools leave when two machines change one file."""

import re
from collections.abc import Container

_TELLTALES = ("confl", "konfl", "冲突", "衝突", "競合")
_PHRASES = (
    r"conflict(?:ed|ing)? copy|(?:case|edit|sync|encoding|whitespace) conflict|sfconflict|in konflikt stehende"
    r"|copie en conflit|copia en conflicto|[冲衝]突的?(?:[副复複]本|文件|版本|拷贝)|競合コピー"
)
_MARKS = (
    r"\.sync-conflict-",  # Syncthing
    rf" ?[(（][^(（]*(?:{_PHRASES})",  # Dropbox, Nextcloud, Seafile, Obsidian Sync
    r" ?[(（\[](?:conflicted\b|(?:conflict|[冲衝]突)(?: on)?[ _-]?\d{4})",
    r"[-_ ](?:conflicted copy|[冲衝]突的?(?:副本|文件))[-_ ]",
    r"[-_.]conflict[-_]\d{8}[-_t]?\d{4}",  # ownCloud
    r"-nsconflict|-冲突-[^/]*\d{4}",  # Nutstore
    r"_[^_]+_[a-z]{3}-\d\d-\d{4,6}-\d{4}_[a-z]*conflict",  # Synology Drive
    r"\.conflict\d*(?=\.[a-z]+$)",  # Resilio, rclone
)
_NUMBER_OR_MACHINE = r"(?: [2-9]| ?\([1-9]\)|-(?:DESKTOP|LAPTOP)-\w+(?:-\d)?|-[^-]*(?:MacBook|iMac|Mac[ -]mini)[^.]*)"
_LONGEST_NAME = 255


def without_conflict_marks(path: str) -> str:
    """The path that a copy was made from. A mark runs to the suffix, and mostly holds the time of the conflict."""
    lowered = path.lower()
    if not any(word in lowered for word in _TELLTALES):  # spares a search the patterns
        return path
    return "/".join(map(_unmarked, path.split("/")))


def _unmarked(name: str) -> str:
    mark = re.search("|".join(_MARKS), name[:_LONGEST_NAME], re.IGNORECASE)
    if not mark:
        return name
    suffix = re.search(r"\.[a-zA-Z]+$", name)
    return name[: mark.start()] + (suffix[0] if suffix else "")


def is_conflict_copy(path: str, others: Container[str]) -> bool:
    """Whether a file is a conflict copy. One with only a number or a machine's name added needs its original."""
    if without_conflict_marks(path) != path:
        return True
    original = re.sub(rf"{_NUMBER_OR_MACHINE}(?=\.\w+$)", "", path)
    return original != path and original in others
