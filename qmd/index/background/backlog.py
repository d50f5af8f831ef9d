"""Copying and indexing the conversations that a hook or a search had no time for.

This runs in a detached process, since a thread would slow the next search.
"""

import os
import time
from contextlib import ExitStack

from indexer.support.locks import file_lock
from qmd.conversations import folders
from qmd.conversations.keeping import Keeper
from qmd.index.background import auto_embed
from qmd.index.background.detached import detach
from qmd.index.opened import Index

_NICENESS = 10
_STEP_SECONDS = 1.0
_PAUSE_SECONDS = 0.05
"""The pause between steps lets a search take the update lock."""


def start(index: Index) -> None:
    detach(index, work_off)


def work_off(index: Index) -> None:
    """Reads this project's conversations, then the others'. One process works, and at most one more waits its turn."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    folder = folders.cache_of(index.found.project, index.environment)
    with ExitStack() as working:
        with file_lock(folder / "waiting.lock", wait=False) as is_next:
            if not is_next:
                return
            working.enter_context(file_lock(folder / "working.lock"))
        index.reload()  # the user may have removed a client during the wait
        index.keep_conversations(None)
        _index_in_steps(index)
    with file_lock(folders.all_caches(index.environment) / "working.lock", wait=False) as held:
        if held and index.found.clients:
            Keeper(index.environment, index.found.choices, None, index.monitor, index.warn).run(index.found.clients, [])
    if auto_embed.is_due(index):
        auto_embed.run_detached(index, *index.scope())


def _index_in_steps(index: Index) -> None:
    """Each step is committed, so the newest conversations answer while the rest are read."""
    names = [name for name, each in index.collections.items() if each.transcripts]
    generation = None
    while generation != (generation := index.read(lambda catalog: catalog.generation)):
        index.update(names, stop_at=time.monotonic() + _STEP_SECONDS)
        time.sleep(_PAUSE_SECONDS)
    index.update(names)
