"""The verbs that write, load and tidy memory. Each takes a `qmd.Memory` first, and returns a `Reply`.

import qmd

memory = qmd.Memory("path/to/workspace")
qmd.memory.save(memory, "Moved the sessions to PostgreSQL.")
print(qmd.memory.recall(memory, "where are the sessions?").text)
"""

import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING

# qmd's other folders import from here, never from a file below: only then does a thread wait for every verb to load.
from qmd.memory import verbs
from qmd.memory.registry import VERBS as VERBS
from qmd.memory.registry import Group as Group
from qmd.memory.registry import Reply as Reply
from qmd.memory.registry import Verb as Verb
from qmd.memory.workspace import Workspace as Workspace
from qmd.memory.workspace import find_root as find_root

for _file in pkgutil.iter_modules(verbs.__path__):
    __import__(f"{verbs.__name__}.{_file.name}")  # which declares its verbs

_functions = {each.function.__name__: each.python_function() for each in VERBS.values()}
globals().update(_functions)
__all__ = ["Reply", *sorted(_functions)]

if TYPE_CHECKING:

    def __getattr__(name: str) -> Callable[..., Reply]: ...
