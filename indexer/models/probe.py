"""A few questions by which a model is known, whatever its name, and by which a broken one shows."""

from weakref import WeakKeyDictionary

import numpy as np

from indexer.models.interface import Embedder, Floats, Reranker
from indexer.models.spec import Role

QUESTIONS = ["What time does the bakery open?", "登录问题是怎么解决的？", "Where is the spare key kept?"]
ANSWERS = [
    "The bakery opens at 7:30, except on Sundays.",
    "改正 cookie 的域名后，登录问题解决了。",
    "The spare key is kept under the blue flowerpot.",
]
_DEFAULT_SCORES = {
    "embed": [[0.981, 0.694, 0.753], [0.681, 0.908, 0.741], [0.734, 0.719, 0.948]],
    "rerank": [[10.23, -9.03, -8.55], [-7.77, 3.83, -5.78], [-5.99, -6.66, 8.97]],
}
"""The scores of the default models on sentence-transformers, with a row for each question."""
_TOLERANCE = {"embed": 0.025, "rerank": 1.0}
"""Three times the difference that the export to int8 makes."""

_scores: WeakKeyDictionary[Embedder | Reranker, Floats] = WeakKeyDictionary()


def scores(runner: Embedder | Reranker) -> Floats:
    """Each question's cosine, or logit, with each answer. A loaded model is asked only once."""
    if runner not in _scores:
        _scores[runner] = np.stack([_ask(runner, question) for question in QUESTIONS])
    return _scores[runner]


def _ask(runner: Embedder | Reranker, question: str) -> Floats:
    if isinstance(runner, Reranker):
        return runner.score(question, ANSWERS)
    return runner.embed_documents(ANSWERS) @ runner.embed_query(question)


def answers_as_the_default(role: Role, runner: Embedder | Reranker) -> bool:
    return np.allclose(scores(runner), _DEFAULT_SCORES[role], rtol=0, atol=_TOLERANCE[role])


def finds_the_answers(runner: Embedder | Reranker) -> bool:
    """Only the English questions count, as a sound model may know no Chinese."""
    english = scores(runner)[::2, ::2]
    return bool(english[0, 0] > english[0, 1] and english[1, 1] > english[1, 0])
