"""The policy of `lspi` and `fqi`: one player that explores, and the best that the guard has seen."""

import math

import numpy as np

from gamebots import chance
from gamebots.arrays import Array, Bytes, Doubles, Floats, Ints, Tensors
from gamebots.chance import Stream
from gamebots.compiled import kernel
from gamebots.exploration import drift, random_option
from gamebots.features import Features, check_features, encode, scaled
from gamebots.horizon import decisions_in
from gamebots.learner import Policy, Turn
from gamebots.learners.least_squares.maximise import SCRATCH_ROWS, best_action
from gamebots.learners.least_squares.quadratic import QuadraticQ
from gamebots.learners.least_squares.settings import LeastSquaresSettings
from gamebots.spaces import Spaces

BEST, PLAYING = "best", "playing"
_RANDOM_OPTIONS = 0.5  # the share of random options for each unit of `noise`


def state_features(features: Features, observations: Array) -> Floats:
    """1, the scaled inputs, then the chosen features: so a linear controller is always within reach."""
    out = np.empty((len(observations), 1 + observations.shape[1] + features.size), np.float32)
    _describe_rows(features, np.array(observations, np.float32, order="C"), out)
    return out


class QuadraticPolicy(Policy):
    def __init__(self, spaces: Spaces, settings: LeastSquaresSettings, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        continuous = spaces.continuous
        for role in (BEST, PLAYING):
            check_features(Features.within(tensors, role), spaces, settings)
        self.version = int(tensors["version"][0])
        self._scratch = (
            np.zeros(1 + spaces.size + Features.within(tensors, BEST).size, np.float32),
            np.zeros(continuous + spaces.options),
            np.zeros(spaces.action_size),
            np.zeros((continuous + SCRATCH_ROWS, continuous)),
            np.array([-np.ones(continuous), np.ones(continuous)]),
        )

    @staticmethod
    def blank(features: Features, q: QuadraticQ, noise: tuple[float, float]) -> Tensors:
        tensors = {"version": np.zeros(1, np.int64), "noise": np.array(noise, float)}
        for role in (BEST, PLAYING):
            tensors |= _player(role, features, q, q.slope_features)
        return tensors

    @property
    def memory_size(self) -> int:
        return self.spaces.action_size

    def act(self, turn: Turn, explore: bool) -> None:
        tensors, spaces, role = self.tensors, self.spaces, PLAYING if explore else BEST
        noise, seconds = tensors["noise"]
        persistence = math.exp(-1 / max(decisions_in(seconds, spaces), 1e-3))
        _act(
            Features.within(tensors, role), tensors[f"{role}.slopes"], tensors[f"{role}.curvature"],
            spaces.bounds, spaces.choice_sizes, float(noise) * explore, persistence, *turn, *self._scratch,
        )  # fmt: skip

    def play(self, features: Features, q: QuadraticQ) -> None:
        self.tensors |= _player(PLAYING, features, q, self.tensors[f"{BEST}.slopes"].shape[1])

    def play_best(self) -> None:
        self._copy(BEST, PLAYING)

    def keep_as_best(self) -> None:
        self._copy(PLAYING, BEST)

    def set_noise(self, deviation: float, seconds: float) -> None:
        """Every round starts with this, so it also makes a new version."""
        self.version += 1
        self.tensors |= {"version": np.array([self.version]), "noise": np.array([deviation, seconds], float)}

    def _copy(self, source: str, target: str) -> None:
        for name in [name for name in self.tensors if name.startswith(source)]:
            self.tensors[target + name.removeprefix(source)] = self.tensors[name].copy()


def _player(role: str, features: Features, q: QuadraticQ, width: int) -> Tensors:
    """Acting needs only Q's slopes, here padded to one shape, and its curvature."""
    slopes = np.pad(q.slope_weights, ((0, 0), (0, width - q.slope_features)))
    tensors = features.named(role) | {f"{role}.slopes": slopes, f"{role}.curvature": q.curvature}
    return {name: tensor.copy() for name, tensor in tensors.items()}


@kernel
def _describe(features: Features, obs: Floats, out: Floats) -> None:
    out[0] = 1
    for i in range(len(obs)):
        out[1 + i] = scaled(features, obs, i)
    encode(features, obs, out[1 + len(obs) :])


@kernel
def _describe_rows(features: Features, observations: Floats, out: Floats) -> None:
    for row in range(len(observations)):
        _describe(features, observations[row], out[row])


@kernel
def _jitter(action: Doubles, memory: Floats, noise: float, persistence: float, rng: Stream) -> float:
    """Add noise to continuous values, and give their density. A bound counts as a stretch of length 1."""
    drift(memory, persistence, rng)
    density = 1.0
    for i in range(len(memory)):
        best = action[i]
        action[i] = min(max(best + noise * memory[i], -1.0), 1.0)
        if abs(action[i]) == 1.0:
            density *= 0.5 * math.erfc(abs(action[i] - best) / (noise * math.sqrt(2.0)))
        else:
            density *= math.exp(-0.5 * memory[i] * memory[i]) / (noise * math.sqrt(2.0 * math.pi))
    return density


@kernel
def _stray(
    picks: Doubles, memory: Floats, mask: Bytes, choices: Ints, odds: float, persistence: float, rng: Stream
) -> float:
    """Now and then hold a random option for a while, and give the probability of the picks.

    `memory` is 0 at a life's start, -1 while a choice is greedy, and otherwise the held option plus 1.
    """
    probability, first = 1.0, 0
    for i in range(len(choices)):
        allowed, best = mask[first : first + choices[i]], picks[i]
        forbidden = memory[i] > 0 and not allowed[int(memory[i]) - 1]
        if memory[i] == 0 or forbidden or chance.uniform(rng) >= persistence:
            memory[i] = random_option(allowed, rng) + 1 if chance.uniform(rng) < odds else -1
        if memory[i] > 0:
            picks[i] = memory[i] - 1
        count = 0
        for flag in allowed:
            count += flag != 0
        probability *= odds / count + (1 - odds) * (picks[i] == best)
        first += choices[i]
    return probability


@kernel
def _act(
    features: Features, slope_weights: Doubles, curvature: Doubles, bounds: Floats, choices: Ints,
    noise: float, persistence: float, obs: Floats, mask: Bytes, memory: Floats, actions: Floats,
    density: Floats, rng: Stream, described: Floats, slopes: Doubles, action: Doubles, scratch: Doubles,
    unit_bounds: Doubles,
) -> None:  # fmt: skip
    continuous = len(curvature)
    for row in range(len(obs)):
        _describe(features, obs[row], described)
        for term in range(len(slopes)):
            slope = 0.0
            for i in range(slope_weights.shape[1]):
                slope += slope_weights[term, i] * described[i]
            slopes[term] = slope
        best_action(slopes, curvature, unit_bounds, choices, mask[row], action, scratch)
        density[row] = 1
        if noise > 0:
            odds = min(_RANDOM_OPTIONS * noise, 1.0)
            density[row] = _jitter(action, memory[row, :continuous], noise, persistence, rng) * _stray(
                action[continuous:], memory[row, continuous:], mask[row], choices, odds, persistence, rng
            )
        for i in range(len(action)):
            if i < continuous:
                share = 0.5 + 0.5 * action[i]
                action[i] = (1 - share) * bounds[0, i] + share * bounds[1, i]
            actions[row, i] = action[i]
