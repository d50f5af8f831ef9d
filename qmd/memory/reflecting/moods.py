"""MOOD_SUPPORT: the user's mood keeps falling."""

from collections.abc import Iterator
from itertools import pairwise

from qmd.memory.reflecting.history import DAY, TIMES, History, Trigger


def _is_a_fall(moods: list[int]) -> bool:
    if len(moods) < TIMES or moods[-1] >= 0:
        return False
    if moods[0] < 0:
        return all(later <= earlier for earlier, later in pairwise(moods))
    return all(later < earlier for earlier, later in pairwise(moods))


def falling_mood(history: History) -> Iterator[Trigger]:
    scored = [event for event in history.events if event.mood is not None]
    # An episode has a mood of 0 if it was given none, so a 0 neither breaks a fall nor ends one.
    felt = [event for event in scored if event.mood]
    for run in (felt[-TIMES:], scored[-TIMES:]):
        moods = [event.mood or 0 for event in run]
        if not _is_a_fall(moods) or run[-1].moment - run[0].moment > 3 * DAY:
            continue
        if run[-1].moment >= history.fresh_since and not history.was_raised("MOOD_SUPPORT", run[-1].moment):
            summary = f"The mood has gone {' → '.join(f'{mood:+}' for mood in moods)}."
            yield Trigger("MOOD_SUPPORT", 7 if moods[-1] <= -2 else 6, summary, history.evidence(run))
            return
