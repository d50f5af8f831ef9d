"""Reads `weights.json`, and says what its numbers mean. A gap between two hits is in log-odds."""

import json
import os
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

FILE = os.path.join(os.path.dirname(__file__), "weights.json")

Weights = Mapping[str, float]
Sets = Mapping[str, Weights]
"""Weights by the best source of evidence that a search has: `keywords`, `vectors` or `reranker`."""


class Fitted(NamedTuple):
    """`eval/fit.py` writes all but `priors` and `tuned`, which it keeps."""

    first: Sets  # for the ranking that chooses the leaders, and what the reranker reads
    final: Sets
    answered: Sets  # whether the memory answers a question
    unasked: Sets  # whether it helps with a prompt
    complete: Weights  # whether a reply holds all of the answer
    priors: Weights  # the weights that are set by hand, since no suite measures them
    tuned: Mapping[str, Any]


class Tuned(SimpleNamespace):
    """The numbers of `rank/` and `reply/` that were chosen by hand."""

    # Features
    nearness: list[tuple[int, float]]  # how much a term counts this many entries away, most first
    convincing_match: float  # the share of a wording from which its keywords are trusted in full
    date_days: float  # over which closeness to a date falls to 1/e
    story_days: float
    vague_period: float  # how much a season or a year counts, beside a day
    sentence_tokens: int
    short_question_tokens: int
    leaders: int
    worth_reranking: float  # the least chance
    rerank_for_files: float  # the reranker reads one entry, which says less about a whole file
    file_entries: int  # how many further entries count for a file

    # Priors
    recency_days: int
    precedence: float  # the gap within which a hold leads
    corrected: float  # the same for a corrected fact
    corrected_subject: float  # the share of the best coverage or similarity that it needs
    retired_subject: float  # the share of a retired hit's similarity that its rival needs
    named_note_step: float  # the gap between the entries of a note found by its name

    # Replies
    least_chance_a_token: float
    least_chance_a_token_with_also: float
    worthwhile: float  # the gap within which a hit is listed
    strong: float  # the gap within which a hit has a claim to its layer's share
    part: float  # the share of the best coverage that serves a part of the question
    part_gap: float
    brings_its_unit: float  # the least chance
    brings_its_topic: float
    largest_unit_share: float  # of the budget
    short_section_tokens: int
    names_its_heading: float  # the share of the question that a heading must hold to bring its section
    brief_headings_tokens: int
    joins_across_headings: float  # the largest gap
    contender: float  # the share of the best chance from which passages stand newest first
    contender_subject: float  # the share of the best coverage or similarity that they need for it

    # Confidence, as probabilities
    hopeless: float  # below this, no verb names or warms a note
    doubtful: float
    sure: float
    sure_with_also: float
    hook_looks: float
    hook_speaks: float


with open(FILE, encoding="utf-8") as _file:
    FITTED = Fitted(**json.load(_file))
TUNED = Tuned(**FITTED.tuned)
