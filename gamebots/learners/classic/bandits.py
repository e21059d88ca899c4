"""Bandits: only the next reward counts. Each cell is a bandit of its own; `bins=1` makes it one in all."""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Doubles, Floats, Ints, Tensors
from gamebots.compiled import kernel
from gamebots.features import Features
from gamebots.learner import Settings
from gamebots.learners.classic.base import TableLearner
from gamebots.learners.classic.moves import BEFORE, Moves
from gamebots.learners.classic.settings import Averaging, Binning, Exploring, Hoping, Levels, combine
from gamebots.spaces import Spaces

_UNTRIED = 1e30  # the bound of an arm that has never been pulled
_PLAIN = Averaging, Exploring, Hoping, Binning, Levels


class Averager(TableLearner):
    """Counts the visits to each cell and action, so that its values can be sample averages."""

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        tensors, _ = super().make_tables(spaces, settings, features)
        return tensors, {"visits": np.zeros(tensors["weights"].shape)}

    def approach(self, cells: Array, actions: Array, targets: Array) -> None:
        cells, actions = np.array(cells, np.int64), np.array(actions, np.int64)
        _approach(
            self.weights, self.state["visits"], cells, actions, np.array(targets, float), self.step_size
        )


@kernel
def _approach(q: Floats, visits: Doubles, cells: Ints, actions: Ints, targets: Doubles, step: float) -> None:
    for t in range(len(cells)):
        pair = cells[t], actions[t]
        visits[pair] += 1
        q[pair] += (step if step else 1 / visits[pair]) * (targets[t] - q[pair])


class EpsilonGreedy(Averager):
    summary = "A bandit that tries a random arm now and then: for choices that pay at once"
    settings_type = combine(*_PLAIN)

    def update(self, moves: Moves) -> None:
        cells = self.cells(moves)[:, BEFORE]
        self.approach(cells, moves.facts["action"], moves.facts["reward"])
        self.guide(cells, moves)

    def guide(self, cells: Ints, moves: Moves) -> None:
        """Revise the tensor `guide`, in a bandit that explores by one."""


class Greedy(EpsilonGreedy):
    summary = "A bandit that never explores on purpose: the baseline to beat"
    settings_type = combine(*_PLAIN, epsilon=0.0)


class Softmax(EpsilonGreedy):
    summary = "A bandit that tries better arms more often: when some arms are costly"
    settings_type = combine(*_PLAIN, epsilon=0.0, temperature=0.2)


class Optimistic(EpsilonGreedy):
    summary = "A bandit that explores by being disappointed: when you know the highest reward"
    settings_type = combine(*_PLAIN, epsilon=0.0, initial_value=5.0, step_size=0.1)


class _Confidence(Settings, frozen=True):
    reward_range: Annotated[
        float, Meta(gt=0, le=1e12, description="The highest reward less the lowest; it scales the bonus.")
    ] = 1.0


class _Guided(EpsilonGreedy):
    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        tensors, state = super().make_tables(spaces, settings, features)
        return tensors | {"guide": np.full_like(tensors["weights"], _UNTRIED)}, state


class Ucb1(_Guided):
    summary = "A bandit that tries the arm that could be best: low regret with nothing to tune"
    settings_type = combine(Averaging, _Confidence, Binning, Levels)

    def guide(self, cells: Ints, moves: Moves) -> None:
        pulls = self.state["visits"][cells]
        bonus = math.sqrt(2) * np.sqrt(np.log(pulls.sum(1, keepdims=True)) / np.maximum(pulls, 1))
        bounds = self.weights[cells] + self.settings.reward_range * bonus
        self.tensors["guide"][cells] = np.where(pulls > 0, bounds, _UNTRIED)


class _Aspiring(Settings, frozen=True):
    aspiration: Annotated[
        Annotated[float, Meta(ge=-1e12, le=1e12)] | None,
        Meta(description="A reward above this is a win. Unset: the mean reward in the cell."),
    ] = None


class WinStay(_Guided):
    summary = "A bandit that stays after a win and shifts after a loss: when the best arm keeps changing"
    settings_type = combine(Averaging, _Aspiring, Binning, Levels)

    def guide(self, cells: Ints, moves: Moves) -> None:
        aspiration, pulls = self.settings.aspiration, self.state["visits"][cells]
        if aspiration is None:
            aspiration = (pulls * self.weights[cells]).sum(1) / pulls.sum(1)
        won = moves.facts["reward"].astype(np.float32) > aspiration
        pulled = moves.facts["action"][:, None] == np.arange(self.weights.shape[1])
        verdicts = pulled * np.where(won, 1, -1)[:, None]
        self.tensors["guide"][cells] = np.where(pulls > 0, verdicts, _UNTRIED)
