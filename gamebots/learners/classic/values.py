"""Action values that are linear in sparse features, and the policy that explores around them.

A table is the case of one active feature. Weights have a row for each feature and a column for each action.
"""

import math
from typing import Any

import numpy as np

from gamebots import chance
from gamebots.arrays import Bytes, Doubles, Floats, Ints, Tensors
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.features import DamagedFeatures, Features, check_features
from gamebots.features.encoding import BUMPS
from gamebots.learner import Policy, Turn
from gamebots.learners.classic.discretiser import CELLS, FiniteActions, allow, describe, within_room
from gamebots.learners.classic.settings import decayed
from gamebots.spaces import Spaces


class ClassicPolicy(Policy):
    """Has features, finite actions, and in `clock` the steps learned from, which drive the schedules."""

    def __init__(self, spaces: Spaces, settings: Any, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        self.actions = FiniteActions.of(spaces, getattr(settings, "levels", 1))
        self.features = Features.within(tensors)
        if hasattr(settings, "features"):
            check_features(self.features, spaces, within_room(spaces, settings))
        else:  # a grid or growing units, which may come from a stranger's file as well
            shape, count, _ = self.features.form
            kind, most = (BUMPS, self.features.active) if hasattr(settings, "units") else (CELLS, math.inf)
            if shape != kind or not 1 <= count <= most:
                raise DamagedFeatures

    @property
    def cooling(self) -> float:
        """The share of exploration that is left."""
        half_life = getattr(self.settings, "exploration_half_life", None)
        return decayed(1.0, self.tensors["clock"].item(), half_life, self.settings)


class ValuePolicy(ClassicPolicy):
    """Epsilon-greedy or softmax. While it explores it follows the tensor `guide`, if there is one."""

    def __init__(self, spaces: Spaces, settings: Any, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        count = len(self.actions.table)
        self._scratch = np.zeros(count), np.zeros(count, np.uint8)
        self._epsilon = getattr(settings, "epsilon", 0.0)
        self._temperature = getattr(settings, "temperature", 0.0)

    def act(self, turn: Turn, explore: bool) -> None:
        weights, cooling = self.tensors["weights"], self.cooling
        if explore:
            weights = self.tensors.get("guide", weights)
        _choose(
            weights, *describe(self.features, turn.obs, len(weights)), turn.mask, self.actions.table,
            self.actions.needs, explore, self._epsilon * cooling, self._temperature * cooling, turn.rng,
            turn.actions, turn.density, *self._scratch,
        )  # fmt: skip

    def values(self, turn: Turn) -> Floats:
        weights = self.tensors["weights"]
        indices, amounts = describe(self.features, turn.obs, len(weights))
        allowed = turn.mask[:, self.actions.needs].all(2)
        return np.where(allowed, np.einsum("rj,rja->ra", amounts, weights[indices]), -np.inf).max(1)


@kernel
def value(weights: Floats, indices: Ints, values: Floats, action: int) -> float:
    total = 0.0
    for j in range(len(indices)):
        total += weights[indices[j], action] * values[j]
    return total


@kernel
def best_action(weights: Floats, indices: Ints, values: Floats, allowed: Bytes) -> int:
    best, highest = 0, -math.inf
    for action in range(len(allowed)):
        worth = value(weights, indices, values, action)
        if allowed[action] and worth > highest:
            best, highest = action, worth
    return best


@kernel
def draw(odds: Doubles | Floats, rng: Stream) -> int:
    """An index, by odds that add up to 1."""
    left, picked = chance.uniform(rng), 0
    for index in range(len(odds)):
        if odds[index] > 0 and left >= 0:
            left, picked = left - odds[index], index
    return picked


@kernel
def to_odds(worths: Doubles, allowed: Bytes, epsilon: float, temperature: float) -> None:
    """Replace values by the probability of each action. With no temperature, the best ones share it."""
    highest, count, total = -math.inf, 0, 0.0
    for action in range(len(worths)):
        if allowed[action]:
            highest, count = max(highest, worths[action]), count + 1
    for action in range(len(worths)):
        behind = worths[action] - highest
        odds = math.exp(behind / temperature) if temperature > 0 else 1.0 * (behind == 0)
        worths[action] = odds if allowed[action] else 0.0
        total += worths[action]
    for action in range(len(worths)):
        worths[action] = (1 - epsilon) * worths[action] / total + epsilon * allowed[action] / count


@kernel
def _choose(
    weights: Floats, indices: Ints, values: Floats, mask: Bytes, table: Floats, needs: Ints, explore: bool,
    epsilon: float, temperature: float, rng: Stream, actions: Floats, density: Floats, odds: Doubles,
    allowed: Bytes,
) -> None:  # fmt: skip
    for row in range(len(actions)):
        allow(needs, mask[row], allowed)
        if explore:
            for action in range(len(odds)):
                odds[action] = value(weights, indices[row], values[row], action)
            to_odds(odds, allowed, epsilon, temperature)
            action = draw(odds, rng)
            density[row] = odds[action]
        else:
            action = best_action(weights, indices[row], values[row], allowed)
        for i in range(actions.shape[1]):
            actions[row, i] = table[action, i]
