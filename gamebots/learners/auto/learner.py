"""What `auto` keeps, and how much work a step earns it."""

import numpy as np

from gamebots import chance, scaling
from gamebots.arrays import Tensors
from gamebots.horizon import default_discount
from gamebots.learner import Learner
from gamebots.learners.auto.policy import AutoPolicy, AutoSettings, actor_shape
from gamebots.learners.auto.replay import ADDED, Replay, remember
from gamebots.learners.auto.updates import GAUGES, MEAN, REWARD_SQUARE, SQUARE, Trainee, Tuning, update
from gamebots.neural.gradients import Slopes, blank_moments
from gamebots.neural.network import Network, Pass, Shape, initial_weights
from gamebots.spaces import Spaces
from gamebots.steps import Steps, record_width


def critic_shape(spaces: Spaces, settings: AutoSettings) -> Shape:
    return Shape(spaces.size + spaces.continuous, settings.hidden, 1 + spaces.options, settings.normalised)


class Auto(Learner):
    summary = "The default: frugal with samples, for any game"
    settings_type = AutoSettings
    policy_type = AutoPolicy
    stride = 16

    @classmethod
    def blank(
        cls, spaces: Spaces, settings: AutoSettings, rng: np.random.Generator
    ) -> tuple[Tensors, Tensors]:
        state: Tensors = {"gauges": np.zeros(GAUGES)}
        for name, shape in (
            ("actor", actor_shape(spaces, settings)),
            ("critic", critic_shape(spaces, settings)),
        ):
            state[name] = initial_weights(shape, rng, 0.1)
            state[f"{name}_moments"] = blank_moments(shape)
        return {
            "actor": state["actor"].copy(),
            "moments": scaling.blank_moments(spaces.size),
            "lost": np.ones(1),
        }, state

    def __init__(self, policy: AutoPolicy, state: Tensors, seed: int) -> None:
        super().__init__(policy, state, seed)
        spaces, settings = self.spaces, self.settings
        self.capacity = 200_000
        self.matches = settings.matches
        self._replay = Replay.empty(self.capacity, record_width(spaces))
        self._latest = np.full(16, -1, np.int64)
        self._actor = self._trainee("actor", actor_shape(spaces, settings))
        self._critic = self._trainee("critic", critic_shape(spaces, settings))
        self._tuning = Tuning(
            default_discount(spaces) if settings.discount is None else settings.discount,
            *[getattr(settings, name) for name in Tuning._fields[1:]],
        )
        self._picks = np.zeros(settings.batch, np.int64)
        self._stream = chance.stream(seed)
        self._owed = self._spare = 0.0

    def _trainee(self, name: str, shape: Shape) -> Trainee:
        network, rows = Network.of(shape, self.state[name]), self.settings.batch
        self.state[name] = network.weights
        return Trainee(
            network,
            Network.of(shape),
            self.state[f"{name}_moments"],
            Pass.of(shape, rows),
            Slopes.of(shape, rows),
        )

    def add(self, steps: Steps) -> None:
        self._remember(steps, True)
        if self._replay.counts[ADDED] >= self.settings.warmup:
            self._owed = min(self._owed + len(steps) * self.settings.updates, 2048)
            self._spare = min(self._spare + len(steps) * self.settings.practice, 5000)

    def recall(self, steps: Steps) -> None:
        self._remember(steps, False)

    def _remember(self, steps: Steps, fresh: bool) -> None:
        missing = steps.life.max(initial=0) + 1 - len(self._latest)
        if missing > 0:
            self._latest = np.pad(self._latest, (0, missing), constant_values=-1)
        remember(
            self._replay,
            steps.records,
            self._latest,
            self.spaces.bounds,
            self.policy.tensors["moments"],
            fresh,
        )

    def learn(self) -> int:
        count = self._update(self._owed)
        self._owed -= count
        return count

    def practise(self) -> int:
        count = self._update(self._spare)
        self._spare -= count
        return count

    def _update(self, earned: float) -> int:
        count = min(int(earned), 128)
        if count:
            tensors, gauges = self.policy.tensors, self.state["gauges"]
            update(
                self._replay,
                self._actor,
                self._critic,
                tensors["actor"],
                tensors["moments"],
                self.spaces.choice_sizes,
                gauges,
                self._tuning,
                self._picks,
                self._stream,
                count,
            )
            ratio = (gauges[SQUARE] - gauges[MEAN] ** 2) / (gauges[REWARD_SQUARE] + 1e-60)
            tensors["lost"][0] = 1 / (1 + (ratio / 4) ** 2)
        return count
