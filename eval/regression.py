"""The two regressions of the fit. Both are convex and start from zero, so the same data gives the same weights."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, softmax

from retrieval.rank.weights import Weights

Array = np.typing.NDArray[Any]

_PENALTY = 0.2
"""The L2 penalty. Features span about 1, so this expects weights of about 2."""
_LONGEST_STEP = 1.0
_SETTLED = 1e-3
_MOST_STEPS = 50
_DIGITS = 3


class Choice(NamedTuple):
    """The candidates of one search."""

    features: Array
    """The features' values, with a row for each candidate."""
    labels: Array
    """Each candidate's share of the evidence."""
    importance: float
    offsets: Array | float = 0.0
    """What features that are already fitted give each candidate."""

    def on_top_of(self, weights: Array) -> "Choice":
        """Turns the first features, whose weights are settled, into offsets."""
        settled = len(weights)
        return self._replace(features=self.features[:, settled:], offsets=self.features[:, :settled] @ weights)


def loss(choices: Sequence[Choice], weights: Array) -> float:
    """The cross-entropy of a softmax over each search's candidates."""
    return -sum(
        float(each.importance * each.labels @ log_softmax(each.features @ weights + each.offsets)) for each in choices
    )


def fit_softmax(choices: Sequence[Choice], start: Array) -> tuple[Array, Array]:
    """Fits a softmax by Newton's method. Returns the weights, and the Hessian there."""
    weights = start
    for _ in range(_MOST_STEPS):
        gradient, hessian = _PENALTY * weights, _PENALTY * np.eye(len(weights))
        for features, labels, importance, offsets in choices:
            chances = softmax(features @ weights + offsets)
            centred = features - chances @ features
            gradient -= importance * labels @ centred
            hessian += importance * labels.sum() * (centred.T * chances) @ centred
        step = np.linalg.solve(hessian, gradient)
        size = float(np.abs(step).max())
        weights = weights - step * _LONGEST_STEP / max(size, _LONGEST_STEP)
        if size < _SETTLED:
            break
    return weights, hessian


def without(feature: int, weights: Array, hessian: Array) -> Array:
    """The weights of a fit that lacks one feature, to second order."""
    covariances = np.linalg.inv(hessian)[feature]
    reduced: Array = weights - covariances * weights[feature] / covariances[feature]
    return reduced


def named(names: Sequence[str], weights: Array) -> Weights:
    return {name: round(float(weight), _DIGITS) for name, weight in zip(names, weights, strict=True) if weight}


def fit_logistic(
    rows: Sequence[Mapping[str, float]], outcomes: Sequence[bool], importances: Sequence[float]
) -> Weights:
    """Fits a logistic regression by Newton's method, with the penalty on standardised weights."""
    names = list(rows[0])
    values = np.array([[1.0, *(row[name] for name in names)] for row in rows])
    penalty = np.diag(values.var(axis=0) + _SETTLED**2)
    weights = np.zeros(len(names) + 1)
    for _ in range(_MOST_STEPS):
        chances = expit(values @ weights)
        gradient = (np.array(importances) * (chances - outcomes)) @ values + penalty @ weights
        step = np.linalg.solve((values.T * (importances * chances * (1 - chances))) @ values + penalty, gradient)
        weights -= step
        if np.abs(step).max() < _SETTLED:
            break
    return named(["base", *names], weights)
