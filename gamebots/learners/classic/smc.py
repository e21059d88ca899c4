"""SMC-learning (Lazaric, Restelli and Bonarini, 2007): each cell's actions are particles that move.

For a vector of actions a particle is a vector, and moves along each axis within the gaps on that axis.
"""

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from gamebots import chance
from gamebots.arrays import Array, Doubles, Floats, Ints, Tensors
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.features import Features
from gamebots.learner import Settings, Turn
from gamebots.learners.classic import discretiser
from gamebots.learners.classic.base import ClassicLearner
from gamebots.learners.classic.moves import AFTER, BEFORE, NO_ACTION, Moves
from gamebots.learners.classic.settings import Binning, Cooling, Discounting, Hoping, Stepping, combine
from gamebots.learners.classic.values import ClassicPolicy, draw, to_odds
from gamebots.spaces import Spaces


class _Particles(Settings, frozen=True):
    particles: Annotated[int, Meta(ge=2, le=256, description="The actions that each cell holds.")] = 5
    temperature: Annotated[
        float, Meta(ge=1e-6, le=1e9, description="In units of reward. Too low, and particles collapse early.")
    ] = 2.0
    resample_below: Annotated[
        float, Meta(ge=0, le=1, description="Resample once this share of the particles is all that counts.")
    ] = 0.5


class ParticlePolicy(ClassicPolicy):
    """`particles` holds actions in [-1, 1], `weights` their values and `odds` their probabilities."""

    def act(self, turn: Turn, explore: bool) -> None:
        tensors = self.tensors
        cells = discretiser.describe(self.features, turn.obs, len(tensors["odds"]))[0][:, 0]
        picks = tensors["weights"][cells].argmax(1)
        _draw_rows(tensors["odds"], cells if explore else cells[:0], turn.rng, picks)
        turn.actions[:] = discretiser.in_game_units(self.spaces, tensors["particles"][cells, picks])


@kernel
def _draw_rows(odds: Doubles, cells: Ints, rng: Stream, picks: Ints) -> None:
    for row in range(len(cells)):
        picks[row] = draw(odds[cells[row]], rng)


@kernel
def _nearest(particles: Floats, action: Doubles) -> int:
    """The particle that was drawn, or its heir if the cell has been resampled since."""
    nearest, least = 0, math.inf
    for k in range(len(particles)):
        distance = 0.0
        for i in range(len(action)):
            distance += (particles[k, i] - action[i]) ** 2
        if distance < least:
            nearest, least = k, distance
    return nearest


@kernel
def _resample(particles: Floats, q: Floats, odds: Doubles, rng: Stream, children: Floats) -> None:
    """Systematic resampling. A child keeps its parent's value, and moves by up to half of each gap."""
    count, size = particles.shape
    parent, covered, offset = 0, odds[0], chance.uniform(rng)
    for child in range(count):
        while covered < (child + offset) / count and parent < count - 1:
            parent += 1
            covered += odds[parent]
        children[child, size] = q[parent]
        for i in range(size):
            place, below, above = particles[parent, i], math.inf, math.inf
            for other in range(count):
                gap = particles[other, i] - place
                below, above = min(below, -gap) if gap < 0 else below, min(above, gap) if gap > 0 else above
            # At the edge a whole gap outwards, so that the set can reach past where it began.
            inner = min(below, above) if min(below, above) < math.inf else 0.0
            down, up = below / 2 if below < math.inf else inner, above / 2 if above < math.inf else inner
            children[child, i] = min(max(place + chance.between(rng, -down, up), -1.0), 1.0)
    for child in range(count):
        q[child] = children[child, size]
        for i in range(size):
            particles[child, i] = children[child, i]


@kernel
def _learn(
    particles: Floats, q: Floats, odds: Doubles, facts: Array, cells: Ints, actions: Doubles, step: float,
    temperature: float, resample_below: float, rng: Stream, children: Floats, everyone: Array,
) -> None:  # fmt: skip
    count = q.shape[1]
    for t in range(len(facts)):
        move, cell, next_cell = facts[t], cells[t, BEFORE], cells[t, AFTER]
        taken = _nearest(particles[cell], actions[t, BEFORE])
        following = _nearest(particles[next_cell], actions[t, AFTER])
        if move["next_action"] == NO_ACTION:
            following = draw(odds[next_cell], rng)
        change = step * (move["reward"] + move["discount"] * q[next_cell, following] - q[cell, taken])
        q[cell, taken] += change

        odds[cell, taken] *= math.exp(min(max(change / temperature, -30.0), 30.0))
        total, squares = 0.0, 0.0
        for k in range(count):
            total, squares = total + odds[cell, k], squares + odds[cell, k] ** 2
        for k in range(count):
            odds[cell, k] /= total
        if total**2 / (count * squares) < resample_below:
            _resample(particles[cell], q[cell], odds[cell], rng, children)
            for k in range(count):
                odds[cell, k] = q[cell, k]
            to_odds(odds[cell], everyone, 0.0, temperature)


class Smc(ClassicLearner):
    summary = "Keeps a few continuous actions in each cell and moves them to where they pay: for fine aim"
    settings_type = combine(Discounting, Stepping, Cooling, _Particles, Hoping, Binning, step_half_life=2e5)
    policy_type = ParticlePolicy
    on_policy = True

    @classmethod
    def refusal(cls, spaces: Spaces, settings: Any) -> str | None:
        return "its particles are continuous actions, and the game has choices" if spaces.choices else None

    @classmethod
    def make_features(
        cls, spaces: Spaces, settings: Any, rng: np.random.Generator, sample: Array | None
    ) -> Features:
        bins = settings.bins or discretiser.default_bins(spaces)
        return discretiser.grid(spaces, bins, settings.particles * (spaces.continuous + 3), sample)

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        shape, rng = (features.size, settings.particles), np.random.default_rng(0)
        # Evenly spaced along every axis, in an order of its own: a Latin hypercube.
        even = np.linspace(-1, 1, settings.particles, dtype=np.float32)
        spread = np.column_stack([even, *(rng.permutation(even) for _ in range(spaces.continuous - 1))])
        return {
            "particles": np.tile(spread, (features.size, 1, 1)),
            "weights": np.full(shape, settings.initial_value, np.float32),
            "odds": np.full(shape, 1 / settings.particles),
        }, {}

    def begin(self) -> None:
        count = self.settings.particles
        self._stream = chance.stream(int(self.rng.integers(2**62)))
        self._scratch = np.zeros((count, self.spaces.continuous + 1), np.float32), np.ones(count, np.uint8)

    def update(self, moves: Moves) -> None:
        settings = self.settings
        _learn(
            self.tensors["particles"], self.weights, self.tensors["odds"], moves.facts,
            self.describe(moves)[0].reshape(-1, 2), discretiser.unit_actions(self.spaces, moves.applied),
            self.step_size, max(settings.temperature * self.policy.cooling, 1e-9), settings.resample_below,
            self._stream, *self._scratch,
        )  # fmt: skip
