"""qmd: recall for agents that keep their memory in Markdown files.

import qmd

memory = qmd.Memory("path/to/workspace")
memory.update()
memory.embed()
for passage in memory.memory_search("why did we drop Redis?").results:
    print(passage.citation, passage.snippet)
"""

__version__ = "0.1.0"
__all__ = ["Memory", "QmdError", "__version__", "memory"]

# The command imports this package on its way to the resident process, so even `typing` must wait.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from indexer.errors import QmdError
    from qmd import memory
    from qmd.api import Memory


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name == "memory":
        return import_module("qmd.memory")
    if name in ("Memory", "QmdError"):
        return getattr(import_module("qmd.api"), name)
    raise AttributeError(f"module 'qmd' has no attribute '{name}'")
