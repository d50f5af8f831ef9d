"""The list of all triggers."""

from qmd.memory.open_items import OpenItem
from qmd.memory.reflecting.blockers import blockers
from qmd.memory.reflecting.gaps import knowledge_gaps
from qmd.memory.reflecting.habits import habits
from qmd.memory.reflecting.history import MOST_LISTED, History, Trigger
from qmd.memory.reflecting.idle_tasks import idle_task, old_items
from qmd.memory.reflecting.moods import falling_mood


def find_triggers(history: History, items: list[OpenItem], message: str, *, with_habits: bool) -> list[Trigger]:
    """All triggers, the most important first. `message` is what the user has just said, masked."""
    triggers = [
        *blockers(history),
        *falling_mood(history),
        *idle_task(history),
        *knowledge_gaps(history, message),
        *old_items(history, items),
        *(habits(history)[:MOST_LISTED] if with_habits else ()),
    ]
    return sorted(triggers, key=lambda trigger: -trigger.importance)
