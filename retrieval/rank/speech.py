"""The features of what was said in a conversation. All are 0 for a note, and are fitted on top of the others."""

import re
from collections.abc import Callable
from operator import sub

from indexer.notes.transcripts.speakers import ASSISTANT, COMMAND, USER
from indexer.store.transcripts import Turn
from indexer.text import stopwords
from retrieval.candidates.turns import is_advice
from retrieval.rank import features
from retrieval.rank.features import Candidates, Column, Feature, product, scaled

SPEECH_FEATURES: list[str] = []


def feature(function: Feature) -> Feature:
    SPEECH_FEATURES.append(function.__name__)
    return features.feature(function)


def _of_turns(candidates: Candidates, value: Callable[[Turn], float]) -> Column:
    turns = candidates.evidence.turns
    return (
        [float(value(turns[each])) if each in turns else 0.0 for each in candidates.ids] if turns else candidates.zeros
    )


@feature
def user(candidates: Candidates) -> Column:
    return _of_turns(candidates, lambda turn: turn.speaker == USER)


@feature
def advice(candidates: Candidates) -> Column:
    return _of_turns(candidates, is_advice)


@feature
def conclusion(candidates: Candidates) -> Column:
    """Any other last message of the assistant before the user speaks again."""
    return list(map(sub, _of_turns(candidates, lambda turn: turn.is_a_conclusion), candidates[advice]))


@feature
def at_work(candidates: Candidates) -> Column:
    """An earlier message of the assistant in its turn."""
    return _of_turns(candidates, lambda turn: turn.speaker == ASSISTANT and not turn.is_a_conclusion)


@feature
def command(candidates: Candidates) -> Column:
    return _of_turns(candidates, lambda turn: turn.speaker == COMMAND)


@feature
def command_asked_for(candidates: Candidates) -> Column:
    return scaled(candidates[command], candidates.asks(stopwords.ASKING_FOR_A_COMMAND))


@feature
def standing_rule(candidates: Candidates) -> Column:
    """The user says what is to hold from then on, and the question is not about the past."""
    if candidates.asks(stopwords.ASKING_ABOUT_THE_PAST):
        return candidates.zeros
    pairs = zip(candidates[user], candidates.entries, strict=True)
    return [
        said and float(re.search(stopwords.STATING_A_RULE, entry.text.lower()) is not None) for said, entry in pairs
    ]


@feature
def user_asks(candidates: Candidates) -> Column:
    """A user's question often tells a fact on the way, which a note's does not."""
    return product(candidates[user], candidates[features.only_asks])


@feature
def own_words(candidates: Candidates) -> Column:
    """The question speaks of the user."""
    return scaled(candidates[user], candidates.asks(stopwords.OF_THE_USER))


@feature
def opens_a_message(candidates: Candidates) -> Column:
    turns = candidates.evidence.turns
    return [float(each in turns and turns[each].first_id == each) for each in candidates.ids]


@feature
def spoken_vector(candidates: Candidates) -> Column:
    """All of a conversation is on one subject, so similarity tells less there."""
    return product(_of_turns(candidates, bool), candidates[features.vector])
