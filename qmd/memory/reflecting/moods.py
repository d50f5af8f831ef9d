"""MOOD_SUPPORT: the user's mood has fallen three times running."""

from datetime import timedelta
from itertools import pairwise

from qmd.memory.reflecting.events import Event
from qmd.memory.reflecting.triggers import MOOD_SUPPORT, History, Trigger, evidence_of

_RUN = 3
_SPAN = timedelta(days=3)
_LOW = -2


def _is_a_fall(run: list[Event]) -> bool:
    moods = [event.mood or 0 for event in run]
    if len(moods) < _RUN or moods[-1] >= 0:
        return False
    if moods[0] < 0:
        return all(later <= earlier for earlier, later in pairwise(moods))
    return all(later < earlier for earlier, later in pairwise(moods))


def falling_mood(history: History) -> list[Trigger]:
    scored = [event for event in history.events if event.mood is not None]
    # `memory event` writes 0 where it was given no mood, so a 0 neither breaks a fall nor ends one.
    felt = [event for event in scored if event.mood]
    for run in (felt[-_RUN:], scored[-_RUN:]):
        if not _is_a_fall(run):
            continue
        last = run[-1]
        if last.moment < history.fresh_since or last.moment - run[0].moment > _SPAN:
            continue
        if history.was_raised(MOOD_SUPPORT, last.moment):
            continue
        importance = 7 if (last.mood or 0) <= _LOW else 6
        moods = " → ".join(f"{event.mood:+}" for event in run)
        return [Trigger(MOOD_SUPPORT, importance, f"The mood has gone {moods}.", evidence_of(run))]
    return []
