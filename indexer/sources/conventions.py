"""What the names of files and folders mean. The caller knows that, and the indexer only applies it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Conventions(NamedTuple):
    dot_folders: frozenset[str]
    """Folders that are indexed although their names start with a dot."""
    skipped_folders: frozenset[str]
    vault_files: tuple[str, ...]
    """Files that are never read, nor is any whose name starts with one of theirs less its suffix."""
    layer_patterns: tuple[tuple[str, str], ...]
    """A layer, and a regular expression for the lower-case paths in it. The first match holds."""
    memory_pattern: str
    """A regular expression for the lower-case paths of the memory proper, as against guides, skills and copies."""
    generated_pattern: str
    """A regular expression for the lower-case paths of reports that only restage the memory. They have no entries."""
    precedence: tuple[str, ...]
    """Where these notes disagree with each other or with any other, the earlier one holds."""
    holds_a_memory: Callable[[Path], bool]

    def is_for_memory(self, folder: str) -> bool:
        """Whether a workspace keeps its memory proper in this relative folder."""
        return re.match(self.memory_pattern, f"{folder.lower().rstrip('/')}/") is not None
