"""What `auto` keeps, how much work a step earns it, and how its pace changes as it learns."""

import math

import numpy as np

from gamebots import chance, scaling
from gamebots.arrays import Tensors
from gamebots.horizon import default_discount
from gamebots.learner import Learner
from gamebots.learners.auto import gauges
from gamebots.learners.auto.critic import critic_shape
from gamebots.learners.auto.inheritance import Inherited
from gamebots.learners.auto.policy import LOST, NOISE, AutoPolicy, AutoSettings
from gamebots.learners.auto.replay import ADDED, Replay, remember
from gamebots.learners.auto.updates import BATCH, Pace, Trainee, update
from gamebots.neural.actor import actor_shape, blank_actor
from gamebots.neural.gradients import Slopes, blank_moments
from gamebots.neural.network import Network, Pass, Shape, initial_weights
from gamebots.spaces import Spaces
from gamebots.steps import Steps, record_width

_LOOK_AHEAD_SECONDS = 4.0
_MOST_STEPS = 200_000
_REPLAY_BYTES = 96 * 2**20
_MOST_OWED = 2048  # updates; a flood of steps is kept, but earns no more than this
_UPDATES_AT_ONCE = 128
_HEEDED_AFTER = 30  # a person's steps
_FADED_AFTER = 600  # the bot's own steps, so that its teacher is no ceiling


class Auto(Learner):
    summary = "The default: frugal with samples, for any game"
    settings_type = AutoSettings
    policy_type = AutoPolicy
    stride = 16

    @classmethod
    def blank(
        cls, spaces: Spaces, settings: AutoSettings, rng: np.random.Generator
    ) -> tuple[Tensors, Tensors]:
        critic = critic_shape(spaces, settings.hidden)
        policy = blank_actor(spaces, settings.hidden, rng) | {
            "exploration": np.array([0.3, 1.0]),
            "critic": initial_weights(critic, rng, output_gain=0.1),
            "value_units": np.zeros(2),
        }
        state = {
            "actor": policy["actor"].copy(),
            "actor_anchor": np.zeros_like(policy["actor"]),
            "critic_anchor": np.zeros_like(policy["critic"]),
            "actor_moments": blank_moments(actor_shape(spaces, settings.hidden)),
            "critic_moments": blank_moments(critic),
            "gauges": np.zeros(gauges.COUNT),
        }
        return policy, state

    def __init__(self, policy: AutoPolicy, state: Tensors, seed: int) -> None:
        super().__init__(policy, state, seed)
        spaces, width = self.spaces, record_width(self.spaces)
        self.capacity = min(_MOST_STEPS, _REPLAY_BYTES // (4 * width))
        self._replay = Replay.empty(self.capacity, width)
        self._latest = np.full(16, -1, np.int64)
        self._actor = self._trainee(state, "actor", policy.shape)
        self._critic = self._trainee(policy.tensors, "critic", critic_shape(spaces, self.settings.hidden))
        self._discount = self.settings.discount
        if self._discount is None:
            self._discount = default_discount(spaces, _LOOK_AHEAD_SECONDS)
        self._picks = np.zeros(BATCH, np.int64)
        self._inherited = Inherited(*np.zeros((2, BATCH, policy.shape.outputs), np.float32))
        self._stream = chance.stream(seed)
        self._owed = self._spare = 0.0

    @property
    def remembered(self) -> int:
        return min(int(self._replay.counts[ADDED]), self.capacity)

    def add(self, steps: Steps) -> None:
        figures = self.state["gauges"]
        if self._seen and not self.remembered:
            for trainee in (self._actor, self._critic):
                trainee.anchor.weights[:] = trainee.network.weights
            self._actor.anchor.weights[:] = self.policy.tensors["actor"]
            figures[gauges.ANCHORED] = 1
        self._remember(steps, fresh=True)
        figures[gauges.TERMINATIONS] += np.count_nonzero(steps.terminated)
        shown = np.count_nonzero(steps.human)
        if shown or figures[gauges.HEED]:
            heed = 1 - (1 - figures[gauges.HEED]) * math.exp(-shown / _HEEDED_AFTER)
            heed *= math.exp((shown - len(steps)) / _FADED_AFTER)
            figures[gauges.HEED] = heed if heed > 0.01 else 0.0
        if self.remembered >= BATCH:
            # The first steps are few and all that there is, so each earns up to three times as much.
            earned = len(steps) * self.settings.updates * (1 + 2 * self._youth(1000))
            self._owed = min(self._owed + earned, _MOST_OWED)
            spare = len(steps) * self.settings.practice * (1 - self._held)
            self._spare = min(self._spare + spare, _MOST_OWED)

    def recall(self, steps: Steps) -> None:
        self._remember(steps, fresh=False)

    def learn(self) -> int:
        count = self._update(self._owed)
        self._owed -= count
        return count

    def practise(self) -> int:
        count = self._update(self._spare)
        self._spare -= count
        return count

    def _trainee(self, tensors: Tensors, name: str, shape: Shape) -> Trainee:
        network, anchor = Network.of(shape, tensors[name]), Network.of(shape, self.state[f"{name}_anchor"])
        tensors[name], self.state[f"{name}_anchor"] = network.weights, anchor.weights
        moments = self.state[f"{name}_moments"]
        return Trainee(
            network, anchor, Network.of(shape), moments, Pass.of(shape, BATCH), Slopes.of(shape, BATCH)
        )

    def _remember(self, steps: Steps, fresh: bool) -> None:
        missing = int(steps.life.max(initial=0)) + 1 - len(self._latest)
        if missing > 0:
            self._latest = np.pad(self._latest, (0, missing), constant_values=-1)
        moments = self.policy.tensors["moments"]
        remember(
            self._replay,
            steps.records,
            self._latest,
            self.spaces.bounds,
            self.spaces.choice_sizes,
            moments,
            fresh,
        )

    @property
    def _seen(self) -> float:
        return float(self.policy.tensors["moments"][scaling.COUNT, 0])

    @property
    def _missing(self) -> float:
        """The steps that it has learned from, has room for, and does not have."""
        return max(min(self._seen, self.capacity) - self.remembered, 0)

    @property
    def _held(self) -> float:
        """From 1 in a bot that has just come without its experience, to 0 as its own takes the place."""
        if not self.state["gauges"][gauges.ANCHORED]:
            return 0.0
        return self.settings.hold * self._missing / min(self._seen, self.capacity)

    def _youth(self, steps: float) -> float:
        """From 1 in a blank bot, through a half after that many steps, towards 0."""
        return steps / (steps + self._seen)

    def _update(self, earned: float) -> int:
        count = min(int(earned), _UPDATES_AT_ONCE)
        if count:
            tensors = self.policy.tensors
            update(
                count, self._replay, self._actor, self._critic, tensors["actor"], self._inherited,
                tensors["moments"], self.spaces.choice_sizes, self.state["gauges"], self._pace(), self._picks,
                self._stream,
            )  # fmt: skip
            tensors["value_units"][:] = self.state["gauges"][[gauges.VALUE_MEAN, gauges.VALUE_SPREAD]]
            self._set_exploration()
        return count

    def _pace(self) -> Pace:
        cooled = max(1 / math.sqrt(1 + self.state["gauges"][gauges.UPDATES] / 20_000), 0.15)
        # A bot that came without its experience would forget all else while it fitted its few new steps.
        held, heed = self._held, float(self.state["gauges"][gauges.HEED])
        rate = (1 - held) ** 2 * cooled * self.remembered / (self.remembered + min(self._missing, 20_000))
        careful = held * self.remembered / (self.remembered + 500)
        youth = self._youth(2000)  # the less data there is, the more a simple answer is preferred
        return Pace(
            discount=self._discount,
            noise=float(self.policy.tensors["exploration"][NOISE]),
            critic_rate=3e-3 * rate + 4e-4 * careful,
            actor_rate=2e-3 * rate + 3e-4 * careful,
            critic_decay=(0.1 + 0.2 * youth) * (1 - held),
            actor_decay=(0.1 + 0.3 * youth) * (1 - held),
            restraint=(0.003 + 0.3 * youth) * (1 - held),
            imitation_rate=2e-3 * cooled * heed,
            held=held,
            tether=3.0 * held**2,
            hold=6.0 * held**2 * (1 - heed),
            adaptable=(1 - held) ** 2,
        )

    def _set_exploration(self) -> None:
        figures, exploration = self.state["gauges"], self.policy.tensors["exploration"]
        # Noise in proportion to the actions: a delicate task would drown in what suits a forceful one.
        proportionate = min(max(0.5 * math.sqrt(figures[gauges.ACTION_SQUARE]), 0.05), 0.3)
        # A bot that is here to play well has less to find, and more to lose.
        exploration[NOISE] = proportionate * (1 - 0.5 * self._held) + 0.1 * self._youth(1000)
        # While no state looks better than another, the reward has yet to be found. A game that has been
        # mastered looks the same, so the contrast that came with its endings is remembered.
        variance = max(figures[gauges.VALUE_SQUARE] - figures[gauges.VALUE_MEAN] ** 2, 0.0)
        contrast = min(variance / (figures[gauges.REWARD_SQUARE] + 1e-60), 1e6)
        remembered = figures[gauges.CONTRAST] if figures[gauges.TERMINATIONS] >= 10 else 0.0
        figures[gauges.CONTRAST] = max(contrast, remembered)
        exploration[LOST] = (1 - figures[gauges.HEED]) / (1 + (figures[gauges.CONTRAST] / 2) ** 4)
