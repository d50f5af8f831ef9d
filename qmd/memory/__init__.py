"""The verbs that write, load and tidy memory. Each takes a `qmd.Memory` first, and returns a `Reply`.

import qmd

memory = qmd.Memory("path/to/workspace")
qmd.memory.save(memory, "Moved the sessions to PostgreSQL.")
print(qmd.memory.recall(memory, "where are the sessions?").text)
"""

# qmd's other folders import from here, never from a file below: only then does a thread wait for every verb to load.
from qmd.memory.registry import VERBS as VERBS
from qmd.memory.registry import Reply
from qmd.memory.registry import Verb as Verb
from qmd.memory.verbs.archiving import archive
from qmd.memory.verbs.booting import boot
from qmd.memory.verbs.brain import decay, entity, event, fact, relation
from qmd.memory.verbs.branches import merge, move, rebuild_index
from qmd.memory.verbs.contexts import load, recall, sparks
from qmd.memory.verbs.corrections import correct, forget
from qmd.memory.verbs.daily import daily_append, daily_get, day, longterm_append, longterm_search, save, time_context
from qmd.memory.verbs.dory import active, done, hold, release, stage
from qmd.memory.verbs.exchange import export, import_notes
from qmd.memory.verbs.queue import approve, expire, pending, propose, reject
from qmd.memory.verbs.reflection import reflect
from qmd.memory.verbs.reports import heat, list_notes, report, stats
from qmd.memory.verbs.reviewing import review
from qmd.memory.verbs.sync import checkpoint, decide, recent
from qmd.memory.verbs.todo import todo
from qmd.memory.workspace import Workspace as Workspace
from qmd.memory.workspace import find_root as find_root

__all__ = [
    "Reply", "active", "approve", "archive", "boot", "checkpoint", "correct", "daily_append", "daily_get", "day",
    "decay", "decide", "done", "entity", "event", "expire", "export", "fact", "forget", "heat", "hold",
    "import_notes", "list_notes", "load", "longterm_append", "longterm_search", "merge", "move", "pending", "propose",
    "rebuild_index", "recall", "recent", "reflect", "reject", "relation", "release", "report", "review", "save",
    "sparks", "stage", "stats", "time_context", "todo",
]  # fmt: skip
