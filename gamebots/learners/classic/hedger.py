"""HEDGER (Smart and Kaelbling, 2000): Q-learning on stored points, which trusts only what they surround.

It learns values and does not imitate, so a person or a script can drive first and then be outdone. Their
steps are kept and rehearsed, since the points that they left are moved and replaced by later play.
"""

from collections import deque
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Bytes, Doubles, Floats, Ints, Tensors
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.exploration import dash
from gamebots.features import Features
from gamebots.horizon import decisions_in
from gamebots.learner import Settings, Turn
from gamebots.learners.classic import discretiser
from gamebots.learners.classic.base import ClassicLearner
from gamebots.learners.classic.local_fit import UNKNOWN, Memory, closeness, locate, predict
from gamebots.learners.classic.moves import AFTER, BEFORE, Episodes, Moves
from gamebots.learners.classic.settings import Discounting, Levels, Stepping, Straying, combine
from gamebots.learners.classic.td import FEATURE_DECAYS
from gamebots.learners.classic.units import scaled_points
from gamebots.learners.classic.values import ClassicPolicy
from gamebots.spaces import Spaces
from gamebots.steps import Steps

_MOST_DIMENSIONS, _MOST_CANDIDATES = 16, 128
_SAME = 0.04  # a new point replaces one whose squared distance, in radii, is below this
_DASH_SECONDS = 0.1
_MOST_SHOWN = 15_000  # steps
_FIRST_PASSES = 4  # over a demonstration: the first only lays the points that the others need
_REHEARSAL = 0.1  # shown steps for each step of its own


class _Locality(Settings, frozen=True):
    points: Annotated[int, Meta(ge=16, le=100_000, description="The most points that are stored.")] = 4000
    radius: Annotated[
        Annotated[float, Meta(ge=0.001, le=100)] | None,
        Meta(
            description="Of a neighbourhood, as a share of each input's range. Unset: more for more inputs."
        ),
    ] = None
    bandwidth: Annotated[
        float, Meta(ge=0.1, le=10, description="Of the kernel that weighs neighbours, in radii.")
    ] = 0.25
    unknown_value: Annotated[
        Annotated[float, Meta(ge=-1e12, le=1e12)] | None,
        Meta(description="Of a state that no points surround. Unset: the worst that the rewards allow."),
    ] = None


class HedgerPolicy(ClassicPolicy):
    """A point is a state, then continuous values in [-1, 1], then options, which are a radius apart."""

    def __init__(self, spaces: Spaces, settings: Any, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        fitted = spaces.size + spaces.continuous
        self.memory = Memory.of(
            tensors["points"], tensors["weights"], fitted, 4 * (fitted + 1), settings.bandwidth
        )
        self.candidates = discretiser.unit_actions(spaces, self.actions.table)
        self.gap = 2 / (settings.levels - 1)
        self._radius = 2 * (settings.radius or 0.12 * spaces.size**0.5)
        np.clip(tensors["stored"], 0, None, out=tensors["stored"])

    @property
    def memory_size(self) -> int:
        return self.spaces.action_size + 1

    def queries(self, obs: Floats, actions: Floats) -> Doubles:
        states = scaled_points(self.features, obs) / self._radius
        return np.concatenate([states, discretiser.unit_actions(self.spaces, actions)], -1)

    def act(self, turn: Turn, explore: bool) -> None:
        spaces, count = self.spaces, len(self.candidates)
        shortest = max(decisions_in(_DASH_SECONDS, spaces), 1.0)
        odds = self.settings.epsilon * self.cooling / shortest
        queries = self.queries(turn.obs, np.zeros_like(turn.actions))
        _act(
            self.memory, self.tensors["stored"], queries, self.candidates, self.actions.needs, self.gap,
            spaces.choice_sizes, turn.mask, explore, odds, shortest,
            turn.memory, turn.rng, turn.actions, np.empty(count), np.empty(count, np.uint8),
        )  # fmt: skip
        values = turn.actions[:, : spaces.continuous]
        values[:] = discretiser.in_game_units(spaces, values)


@kernel
def _search(
    memory: Memory, stored: Ints, query: Doubles, candidates: Doubles, allowed: Bytes, gap: float,
    worths: Doubles,
) -> float:  # fmt: skip
    """Put the best known action into the query, and give its value. Parabolas refine the best candidate."""
    inputs, best = len(query) - candidates.shape[1], 0
    locate(memory, min(stored[0], len(memory.values)), query, inputs)
    for action in range(len(candidates)):
        for i in range(candidates.shape[1]):
            query[inputs + i] = candidates[action, i]
        worths[action] = predict(memory, query, inputs)[0] if allowed[action] else UNKNOWN
        if worths[action] > worths[best] or not allowed[best]:
            best = action
    highest = worths[best]
    for i in range(candidates.shape[1]):
        query[inputs + i] = candidates[best, i]
    for axis in range(inputs, len(memory.row) - 2 if highest > UNKNOWN else 0):
        middle = kept = query[axis]
        centre, left, right, place = highest, UNKNOWN, UNKNOWN, 0.0
        for probe in range(3):
            place = middle + (probe - 0.5) * gap
            if probe == 2:
                bend = left + right - 2 * centre
                place = middle + gap / 4 * (left - right) / bend if UNKNOWN < bend < 0 else 2.0
            query[axis] = place
            worth = predict(memory, query, inputs)[0] if abs(place) <= 1 else UNKNOWN
            left, right = right, worth
            if worth > highest:
                highest, kept = worth, place
        query[axis] = kept
    return highest


@kernel
def _act(
    memory: Memory, stored: Ints, queries: Doubles, candidates: Doubles, needs: Ints, gap: float,
    choices: Ints, mask: Bytes, explore: bool, odds: float, shortest: float, held: Floats, rng: Stream,
    actions: Floats, worths: Doubles, allowed: Bytes,
) -> None:  # fmt: skip
    for row in range(len(queries)):
        discretiser.allow(needs, mask[row], allowed)
        lost = _search(memory, stored, queries[row], candidates, allowed, gap, worths) == UNKNOWN
        for i in range(actions.shape[1]):
            actions[row, i] = queries[row, queries.shape[1] - actions.shape[1] + i]
        if explore:
            dash(actions[row], held[row], mask[row], choices, 1.0 if lost else odds, shortest, rng)


@kernel
def _learn(
    memory: Memory, stored: Ints, facts: Array, queries: Doubles, allowed: Bytes, candidates: Doubles,
    gap: float, step: float, unknown: float, worths: Doubles,
) -> None:  # fmt: skip
    values, room, inputs = memory.values, len(memory.values), queries.shape[2] - candidates.shape[1]
    for t in range(len(facts) - 1, -1, -1):  # backwards, so that a late reward reaches the start at once
        onward = _search(memory, stored, queries[t, AFTER], candidates, allowed[t, AFTER], gap, worths)
        target = facts[t]["reward"] + facts[t]["discount"] * (unknown if onward == UNKNOWN else onward)
        query = queries[t, BEFORE]
        locate(memory, min(stored[0], room), query, inputs)
        old, neighbours = predict(memory, query, inputs)
        old = unknown if old == UNKNOWN else old
        new = old + step * (target - old)
        for k in range(neighbours):
            values[memory.nearest[k]] += closeness(memory, k) * (new - values[memory.nearest[k]])
        # A few copies of a point are kept, since a regression needs them where states repeat exactly.
        crowded = neighbours >= len(memory.row) and memory.distances[len(memory.row) - 1] < _SAME
        crowded |= stored[0] >= room and neighbours >= len(memory.row)  # so that rare points outlast others
        slot = memory.nearest[0] if crowded else stored[0] % room
        stored[0] += not crowded
        values[slot] = new
        for i in range(len(query)):
            memory.points[i, slot] = query[i]


class Hedger(ClassicLearner):
    summary = "Q-learning on stored points that never extrapolates: learns from a few demonstrations"
    settings_type = combine(
        Discounting, Stepping, Straying, _Locality, Levels, step_size=0.8, epsilon=0.5, **FEATURE_DECAYS
    )
    policy_type = HedgerPolicy
    episode_limit = 1000
    matches = 4

    @classmethod
    def refusal(cls, spaces: Spaces, settings: Any) -> str | None:
        if (dimensions := spaces.size + spaces.continuous) > _MOST_DIMENSIONS:
            return f"points surround little in {dimensions} inputs and actions; it serves {_MOST_DIMENSIONS}"
        if discretiser.action_count(spaces, settings.levels) > _MOST_CANDIDATES:
            return f"each decision would fit a regression for over {_MOST_CANDIDATES} actions"
        return None

    @classmethod
    def make_features(
        cls, spaces: Spaces, settings: Any, rng: np.random.Generator, sample: Array | None
    ) -> Features:
        return discretiser.grid(spaces, 1, 1, sample)  # only for its scale

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        return {
            "points": np.zeros((spaces.size + spaces.action_size, settings.points), np.float32),
            "weights": np.zeros(settings.points, np.float32),
            "stored": np.zeros(1, np.int64),
        }, {"lowest_value": np.zeros(1)}

    def begin(self) -> None:
        self.capacity = 4 * _MOST_SHOWN  # a host keeps a quarter as many demonstrations
        self._shown: deque[Moves] = deque()
        self._shown_steps, self._rehearsed, self._earned = 0, 0, 0.0

    def recall(self, steps: Steps) -> None:
        super().recall(steps)
        for run in Episodes(self.episode_limit).all_of(Steps(self.spaces, steps.records[steps.human])):
            self._keep(self.maker.make(run))

    def update(self, moves: Moves) -> None:
        if moves.facts["shown"][0]:
            self._keep(moves)
            for _ in range(_FIRST_PASSES):
                self._train(moves)
            return
        self._train(moves)
        self._earned += _REHEARSAL * len(moves.facts) if self._shown else 0
        while self._earned > 0:
            self._rehearsed = (self._rehearsed + 1) % len(self._shown)
            self._earned -= len(self._shown[self._rehearsed].facts)
            self._train(self._shown[self._rehearsed])

    def _keep(self, moves: Moves) -> None:
        self._shown.append(moves)
        self._shown_steps += len(moves.facts)
        while self._shown_steps > _MOST_SHOWN:
            self._shown_steps -= len(self._shown.popleft().facts)

    def _train(self, moves: Moves) -> None:
        policy, unknown, lowest = self.policy, self.settings.unknown_value, self.state["lowest_value"]
        discounts = np.where(moves.facts["discount"], moves.facts["discount"], self.discount)
        lowest[0] = min(lowest[0], (moves.facts["reward"] / np.maximum(1 - discounts, 1e-3)).min())
        if unknown is None:  # below the value of good play, or the unknown would always win
            unknown = lowest[0]
        _learn(
            policy.memory, self.tensors["stored"], moves.facts, policy.queries(moves.obs, moves.applied),
            moves.allowed, policy.candidates, policy.gap, self.step_size, float(unknown),
            np.empty(len(policy.candidates)),
        )  # fmt: skip
