"""LSPI as Lagoudakis and Parr (2003) gave it: fixed features, a block of weights for each finite action."""

from itertools import islice
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Tensors
from gamebots.features import Features, FeatureSettings, feature_count
from gamebots.learner import Settings
from gamebots.learners.classic.base import LinearLearner
from gamebots.learners.classic.discretiser import action_count
from gamebots.learners.classic.moves import AFTER, BEFORE, Moves
from gamebots.learners.classic.settings import Discounting, Levels, Straying, combine
from gamebots.learners.least_squares import Actions, Method, QuadraticQ, Samples, lspi
from gamebots.spaces import Spaces
from gamebots.steps import Steps

_MOST_WEIGHTS = 1000
_SETTLED = 1e-3  # the relative change of the weights at which iterating stops


class _Solving(Settings, frozen=True):
    solve_every: Annotated[
        int, Meta(ge=1, le=10**6, description="The steps between solves, or a fifth of those stored if more.")
    ] = 500
    iterations: Annotated[int, Meta(ge=1, le=100, description="The most policy iterations of a solve.")] = 4
    memory: Annotated[int, Meta(ge=100, le=100_000, description="The most steps to solve over.")] = 30_000
    ridge: Annotated[
        float, Meta(ge=1e-6, le=1e4, description="The penalty on squared weights, in samples' worth.")
    ] = 1.0


class DiscreteLspi(LinearLearner):
    summary = "LSPI as first published, with fixed features and finite actions: when you know good features"
    settings_type = combine(
        Discounting,
        Straying,
        _Solving,
        Levels,
        FeatureSettings,
        features="polynomial",
        feature_count=50,
        epsilon=0.3,
    )

    @classmethod
    def refusal(cls, spaces: Spaces, settings: Any) -> str | None:
        if feature_count(spaces, settings) * (1 + action_count(spaces, settings.levels)) > _MOST_WEIGHTS:
            return f"it would solve for over {_MOST_WEIGHTS:,} weights; lower feature_count or levels"
        return None

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        tensors, _ = super().make_tables(spaces, settings, features)
        features_count, actions = tensors["weights"].shape
        return tensors, {"solution": QuadraticQ.zero(Actions(choices=[actions]), features_count).weights}

    def begin(self) -> None:
        self.capacity = max(self.capacity, self.settings.memory)
        self._stored: list[Moves] = []
        self._count = self._unsolved = 0

    def recall(self, steps: Steps) -> None:
        super().recall(steps)
        self._stored.append(self.maker.make(steps.records))
        self._count += len(steps)

    def update(self, moves: Moves) -> None:
        self._stored.append(moves)
        self._unsolved += len(moves.facts)
        if self._unsolved >= max(self.settings.solve_every, self._count / 5):
            # As plain bytes, since NumPy is slow to join arrays that have fields.
            facts = np.frombuffer(b"".join(each.facts.tobytes() for each in self._stored), moves.facts.dtype)
            rest = map(np.concatenate, list(zip(*self._stored, strict=True))[1:])
            self._stored = [Moves(*(part[-self.settings.memory :] for part in (facts, *rest)))]
            self._count, self._unsolved = len(self._stored[0].facts), 0
            self._solve(self._stored[0])

    def _dense(self, moves: Moves) -> Array:
        indices, values = self.describe(moves)
        features = np.zeros((*indices.shape[:2], len(self.weights)))
        np.put_along_axis(features, indices, values, 2)
        return np.ascontiguousarray(features.swapaxes(0, 1))

    def _solve(self, moves: Moves) -> None:
        facts, features, (rows, actions) = moves.facts, self._dense(moves), self.weights.shape
        samples = Samples(
            features[BEFORE], facts["action"][:, None], facts["reward"], features[AFTER], facts["discount"],
            moves.allowed[:, AFTER],
        )  # fmt: skip
        q = QuadraticQ(Actions(choices=[actions]), rows, rows, self.state["solution"])
        for new in islice(
            lspi(q, samples, Method(self.settings.ridge / len(facts))), self.settings.iterations
        ):
            q, change = new, np.abs(new.weights - q.weights).max()
            if change <= _SETTLED * np.abs(q.weights).max():
                break
        self.state["solution"] = q.weights
        self.weights[:] = q.weights[:rows, None] + q.slope_weights.T - q.slope_weights.mean(0)[:, None]
