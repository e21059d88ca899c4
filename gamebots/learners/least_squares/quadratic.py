"""Q(s, a) = c(s) + b(s).a - a.H.a / 2, which is linear in its weights and has an exact best action.

c and b are linear in the state's features. A discrete choice adds a term to b for each of its options.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gamebots.arrays import Array, Doubles
from gamebots.learners.least_squares.maximise import SCRATCH_ROWS, best_actions


class Actions:
    """Continuous values between bounds, which may be infinite, then one index for each choice."""

    def __init__(self, low: ArrayLike = (), high: ArrayLike = (), choices: ArrayLike = ()) -> None:
        self.bounds = np.array([low, high], np.float64)
        self.choices = np.array(choices, np.int64)
        self.continuous = self.bounds.shape[1]
        self.options = int(self.choices.sum())
        self.slopes = self.continuous + self.options
        self.pairs = np.triu_indices(self.continuous)

    def linear_terms(self, actions: Array) -> Doubles:
        """The continuous values, then the options one-hot, centred so that c(s) is their mean value."""
        terms = np.empty((len(actions), self.slopes))
        terms[:, : self.continuous] = actions[:, : self.continuous]
        first = self.continuous
        for count, picked in zip(self.choices, actions[:, self.continuous :].T, strict=True):
            terms[:, first : first + count] = (picked[:, None] == np.arange(count)) - 1 / count
            first += count
        return terms

    def square_terms(self, actions: Array) -> Doubles:
        return actions[:, self.pairs[0]] * actions[:, self.pairs[1]]


@dataclass(frozen=True)
class QuadraticQ:
    """The weights are those of c, then those of each entry of b, then one for each product of two values."""

    actions: Actions
    features: int
    slope_features: int  # b uses this many of the leading features
    weights: Doubles
    least_curvature: float = 0.0  # least squares does not keep H positive definite, so acting floors it

    @classmethod
    def zero(cls, actions: Actions, features: int, slope_features: int | None = None) -> QuadraticQ:
        slope_features = features if slope_features is None else slope_features
        count = features + actions.slopes * slope_features + len(actions.pairs[0])
        return cls(actions, features, slope_features, np.zeros(count))

    @property
    def slope_weights(self) -> Doubles:
        return self.weights[self.features : self._squares_at].reshape(-1, self.slope_features)

    @cached_property
    def curvature(self) -> Doubles:
        """H, with its eigenvalues floored."""
        upper = np.zeros((self.actions.continuous,) * 2)
        upper[self.actions.pairs] = self.weights[self._squares_at :]
        values, vectors = np.linalg.eigh(-(upper + upper.T))
        floor = max(self.least_curvature, 1e-12 * np.abs(values).max(initial=0), 1e-30)
        return (vectors * np.maximum(values, floor)) @ vectors.T

    def slopes(self, features: Array) -> Doubles:
        """b, for each row of state features."""
        return (features[:, : self.slope_features] @ self.slope_weights.T.astype(features.dtype)).astype(
            float
        )

    def values(self, features: Array, actions: Array) -> Doubles:
        return self._values(features, self.slopes(features), actions)

    def greedy(self, features: Array, masks: Array | None = None) -> Doubles:
        """The best allowed action for each row of state features."""
        return self._greedy(self.slopes(features), masks)

    def best_values(self, features: Array, masks: Array | None = None) -> Doubles:
        slopes = self.slopes(features)
        return self._values(features, slopes, self._greedy(slopes, masks))

    def design(self, features: Array, actions: Array) -> Array:
        """The rows that the weights multiply."""
        linear = self.actions.linear_terms(actions).astype(features.dtype)
        rows = np.empty((len(features), len(self.weights)), features.dtype)
        rows[:, : self.features] = features
        for term, start in enumerate(range(self.features, self._squares_at, self.slope_features)):
            block = rows[:, start : start + self.slope_features]
            np.multiply(features[:, : self.slope_features], linear[:, term, None], out=block)
        rows[:, self._squares_at :] = self.actions.square_terms(actions)
        return rows

    def correlation(self, features: Array, actions: Array, errors: Doubles) -> Doubles:
        """`errors @ design(features, actions)`, at a small part of the cost."""
        linear = (self.actions.linear_terms(actions).T * errors).astype(features.dtype)
        return np.concatenate(
            [
                errors.astype(features.dtype) @ features,
                (linear @ features[:, : self.slope_features]).ravel(),
                errors @ self.actions.square_terms(actions),
            ]
        )

    @property
    def _squares_at(self) -> int:
        return self.features + self.actions.slopes * self.slope_features

    def _values(self, features: Array, slopes: Doubles, actions: Array) -> Doubles:
        return (
            features @ self.weights[: self.features].astype(features.dtype)
            + np.einsum("ij,ij->i", slopes, self.actions.linear_terms(actions))
            + self.actions.square_terms(actions) @ self.weights[self._squares_at :]
        )

    def _greedy(self, slopes: Doubles, masks: Array | None) -> Doubles:
        space = self.actions
        masks = (
            np.ones((len(slopes), space.options), np.uint8) if masks is None else masks.astype(np.uint8, "C")
        )
        best = np.empty((len(slopes), space.continuous + len(space.choices)))
        scratch = np.empty((space.continuous + SCRATCH_ROWS, space.continuous))
        best_actions(slopes, self.curvature, space.bounds, space.choices, masks, best, scratch)
        return best
