"""Features of what was said in a conversation."""

import re
from collections.abc import Callable
from operator import sub

from indexer.notes.transcripts.speakers import ASSISTANT, COMMAND, USER
from indexer.store.transcripts import Turn
from retrieval.candidates.turns import is_advice
from retrieval.query import cues
from retrieval.rank.columns import Candidates, Column, product, scaled, speech_feature
from retrieval.rank.features.form import only_asks
from retrieval.rank.features.vectors import vector


def _of_turns(candidates: Candidates, value: Callable[[Turn], float]) -> Column:
    turns = candidates.evidence.turns
    return (
        [float(value(turns[each])) if each in turns else 0.0 for each in candidates.ids] if turns else candidates.zeros
    )


@speech_feature
def user(candidates: Candidates) -> Column:
    return _of_turns(candidates, lambda turn: turn.speaker == USER)


@speech_feature
def advice(candidates: Candidates) -> Column:
    return _of_turns(candidates, is_advice)


@speech_feature
def conclusion(candidates: Candidates) -> Column:
    """Any other last message of the assistant before the user speaks again."""
    return list(map(sub, _of_turns(candidates, lambda turn: turn.is_a_conclusion), candidates[advice]))


@speech_feature
def at_work(candidates: Candidates) -> Column:
    """An earlier message of the assistant in its turn."""
    return _of_turns(candidates, lambda turn: turn.speaker == ASSISTANT and not turn.is_a_conclusion)


@speech_feature
def command(candidates: Candidates) -> Column:
    return _of_turns(candidates, lambda turn: turn.speaker == COMMAND)


@speech_feature
def command_asked_for(candidates: Candidates) -> Column:
    return scaled(candidates[command], candidates.asks(cues.ASKING_FOR_A_COMMAND))


@speech_feature
def standing_rule(candidates: Candidates) -> Column:
    """The user says what is to hold from then on, and the question is not about the past."""
    if candidates.asks_about_the_past:
        return candidates.zeros
    pairs = zip(candidates[user], candidates.entries, strict=True)
    return [said and float(re.search(cues.STATING_A_RULE, entry.text.lower()) is not None) for said, entry in pairs]


@speech_feature
def user_asks(candidates: Candidates) -> Column:
    """A user's question often tells a fact on the way, which a note's does not."""
    return product(candidates[user], candidates[only_asks])


@speech_feature
def own_words(candidates: Candidates) -> Column:
    """The question speaks of the user."""
    return scaled(candidates[user], candidates.asks(cues.OF_THE_USER))


@speech_feature
def opens_a_message(candidates: Candidates) -> Column:
    turns = candidates.evidence.turns
    return [float(each in turns and turns[each].first_id == each) for each in candidates.ids]


@speech_feature
def spoken_vector(candidates: Candidates) -> Column:
    """All of a conversation is on one subject, so similarity tells less there."""
    return product(_of_turns(candidates, bool), candidates[vector])
