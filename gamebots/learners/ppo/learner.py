"""When `ppo` has a rollout, and what it does with one."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from gamebots.arrays import Doubles, Floats, Tensors
from gamebots.horizon import LOOK_AHEAD_SECONDS, default_discount
from gamebots.learner import Learner
from gamebots.learners.ppo import rollout
from gamebots.learners.ppo.policy import PpoPolicy, PpoSettings
from gamebots.learners.ppo.updates import Lesson, Trainee, train_actor, train_critic
from gamebots.neural.actor import actor_shape, blank_actor
from gamebots.neural.gradients import blank_moments
from gamebots.neural.network import Network, Shape, initial_weights
from gamebots.spaces import Spaces
from gamebots.steps import Steps, record_width

SEEN, UPDATES, PACE, RETURN_MEAN, RETURN_SPREAD = range(5)  # the gauges; PACE is a share of `rate`

_SHORTEST_ROLLOUT = 512
_ROLLOUT_BYTES = 128 * 2**20
_LARGE_ROLLOUT = 2048  # a smaller one comes from a game whose steps are dear, and gets more passes
_YOUTH = 500_000  # steps; before this a bot has much to learn, and a rollout is worth more passes and drift
_MOST_YOUTH = 5.0
_SLOWEST_PACE = 0.01
_STEADY_SHARE = 0.25  # of a run: about how much of it the steady policy averages over
# In seconds of game time. What is near is quicker to learn, and plentiful steps can afford to look further.
_FURTHEST_SIGHT = 20.0
_UPDATES_A_SECOND_OF_SIGHT = 2000
_SIDE_THREAD = ThreadPoolExecutor(1)


def critic_shape(spaces: Spaces, settings: PpoSettings) -> Shape:
    return Shape(spaces.size, settings.hidden, 1)


class Ppo(Learner):
    summary = "For games that give millions of cheap steps, and for self-play"
    settings_type = PpoSettings
    policy_type = PpoPolicy
    stride = _SHORTEST_ROLLOUT

    @classmethod
    def blank(
        cls, spaces: Spaces, settings: PpoSettings, rng: np.random.Generator
    ) -> tuple[Tensors, Tensors]:
        actor, critic = actor_shape(spaces, settings.hidden), critic_shape(spaces, settings)
        policy = blank_actor(spaces, settings.hidden, rng)
        policy["spread"] = np.full(spaces.continuous, settings.noise, np.float32)
        return policy, {
            "critic": initial_weights(critic, rng, 0.1),
            "actor_moments": blank_moments(actor),
            "critic_moments": blank_moments(critic),
            "spread_moments": np.zeros((2, spaces.continuous), np.float32),
            "gauges": np.array([0.0, 0.0, 1.0, 0.0, 0.0]),
        }

    def __init__(self, policy: PpoPolicy, state: Tensors, seed: int) -> None:
        super().__init__(policy, state, seed)
        spaces, settings = self.spaces, self.settings
        self.matches = settings.matches
        shape = critic_shape(spaces, settings)
        self._critic = Trainee.of(
            shape, Network.of(shape, state["critic"]), state["critic_moments"], settings.batch
        )
        state["critic"] = self._critic.network.weights
        shape = policy.shape
        self._actor = Trainee.of(shape, policy.actor, state["actor_moments"], settings.batch)
        self._scratch = np.zeros((3, shape.outputs), np.float32)
        width = record_width(spaces)
        self._records = np.zeros((_ROLLOUT_BYTES // (4 * width), width), np.float32)
        self._count = 0
        self._lesson: Lesson | None = None
        self._epochs_left, self._drift = 0, 0.0
        self._average, self._averaged = policy.actor.weights.copy(), 0

    def add(self, steps: Steps) -> None:
        kept = steps.records[: len(self._records) - self._count]
        self._records[self._count : self._count + len(kept)] = kept
        self._count += len(kept)

    def learn(self) -> int:
        if not self._epochs_left and not self._begin_lesson():
            return 0
        assert self._lesson
        settings, gauges, steps = self.settings, self.state["gauges"], len(self._lesson.inputs)
        order = self.rng.permutation(steps)[: steps - steps % settings.batch].reshape(-1, settings.batch)
        finish_critic = _begin(
            steps, train_critic, self._critic, self._lesson, order, gauges[UPDATES] + 1, settings.rate / 2
        )
        divergence = train_actor(
            self._actor, self._lesson, order, self.spaces.choice_sizes, self.policy.tensors["spread"],
            self.state["spread_moments"], self._scratch, settings.clip, settings.entropy,
            min(settings.least_noise, settings.noise), gauges[UPDATES] + 1, settings.rate * gauges[PACE],
        )  # fmt: skip
        finish_critic()
        gauges[UPDATES] += len(order)
        self._epochs_left = 0 if divergence > 3 * self._drift else self._epochs_left - 1
        if not self._epochs_left:
            change = np.clip(self._drift / (divergence + 1e-9), 0.5, 2.0) ** 0.25
            gauges[PACE] = np.clip(gauges[PACE] * change, _SLOWEST_PACE, 1.0)
            self._averaged += steps
            share = min(steps / (_STEADY_SHARE * self._averaged), 1.0)
            self._average += share * (self.policy.actor.weights - self._average)
        return len(order)

    def overlap(self, agents: int) -> int:
        steps = agents * self.settings.horizon
        return min(steps, len(self._records) // 2) if steps > _LARGE_ROLLOUT else 0

    def steady_policy(self) -> PpoPolicy:
        """The actor's weights, averaged: each update overfits a little to the opponents of the moment."""
        return self.policy.copy(actor=self._average)

    def _begin_lesson(self) -> bool:
        if self._count < _SHORTEST_ROLLOUT:
            return False
        steps = Steps(self.spaces, self._records[: self._count])
        lives = np.bincount(steps.life)
        # A little under the horizon, since the frame after an ending gives no step.
        if len(steps) < min(0.9 * self.settings.horizon * np.count_nonzero(lives), len(self._records) // 2):
            return False
        gauges = self.state["gauges"]
        gauges[SEEN] += len(steps)
        settings = self.settings
        youth = min(max(_YOUTH / gauges[SEEN], 1.0), _MOST_YOUTH)
        passes = max(youth * min(_LARGE_ROLLOUT / len(steps), 2.0), 1.0)
        self._epochs_left, self._drift = int(settings.epochs * passes), settings.drift * min(youth, 2.0)
        trace = 1 - (1 - settings.trace) / min(youth, 3.0)  # a young critic deserves less trust
        self._lesson, self._count = self._prepare(steps, len(lives), trace), 0
        return True

    def _prepare(self, steps: Steps, lives: int, trace: float) -> Lesson:
        spaces, tensors, records, count = self.spaces, self.policy.tensors, steps.records, len(steps)
        inputs = np.empty((count, spaces.size), np.float32)
        taken = np.empty((count, spaces.action_size + spaces.options), np.float32)
        every = 1 if self.state["gauges"][SEEN] < 50_000 else 37  # a prime, so that no seat is favoured
        rollout.unpack(records, spaces.bounds, spaces.action_size, tensors["moments"], every, inputs, taken)

        finish_anchors = _begin(count, self._anchors, records, inputs, taken)

        following = np.empty(count, np.int64)
        rollout.link(records, np.full(lives, rollout.NO_NEXT, np.int64), following)
        last = np.flatnonzero(following == rollout.NO_NEXT)
        beyond = np.empty((len(last), spaces.size), np.float32)
        rollout.scale_rows(tensors["moments"], np.ascontiguousarray(steps.next_obs[last]), beyond)
        values, advantages = self._values(inputs), np.empty(count)
        next_values = values[following]
        next_values[last] = self._values(beyond)
        rollout.estimate_advantages(
            records, following, values, next_values, self._discount(), trace, advantages
        )

        standard = (advantages - advantages.mean()) / (advantages.std() + 1e-30)
        targets = self._standardise(values + advantages)
        anchors, weights = finish_anchors()
        return Lesson(inputs, taken, anchors, (standard * weights).astype(np.float32), targets)

    def _discount(self) -> float:
        if self.settings.discount is not None:
            return self.settings.discount
        earned = self.state["gauges"][UPDATES] / _UPDATES_A_SECOND_OF_SIGHT
        return default_discount(self.spaces, min(max(earned, LOOK_AHEAD_SECONDS), _FURTHEST_SIGHT))

    def _anchors(self, records: Floats, inputs: Floats, taken: Floats) -> tuple[Floats, Floats]:
        anchors, weights = np.empty((2, len(records)), np.float32)
        rollout.anchor(
            records, _outputs(self._actor, inputs), taken, self.spaces.choice_sizes,
            self.policy.tensors["spread"], self._scratch, anchors, weights,
        )  # fmt: skip
        return anchors, weights

    def _values(self, inputs: Floats) -> Doubles:
        gauges = self.state["gauges"]
        return gauges[RETURN_MEAN] + gauges[RETURN_SPREAD] * _outputs(self._critic, inputs)[:, 0].astype(
            float
        )

    def _standardise(self, returns: Doubles) -> Floats:
        """Follow the scale of the returns, and move the critic's last layer so that its values stay."""
        gauges, last = self.state["gauges"], self._critic.network.last[:, 0]
        old_mean, old_spread = gauges[RETURN_MEAN], gauges[RETURN_SPREAD]
        share = max(len(returns) / gauges[SEEN], 0.05)
        mean = old_mean + share * (returns.mean() - old_mean)
        spread = np.sqrt((1 - share) * old_spread**2 + share * np.mean((returns - mean) ** 2))
        spread = max(spread, 1e-4 * abs(mean), 1e-30)
        if old_spread > 1e-30:
            last *= old_spread / spread
            last[-1] += (old_mean - mean) / spread
        gauges[RETURN_MEAN], gauges[RETURN_SPREAD] = mean, spread
        return ((returns - mean) / spread).astype(np.float32)


def _begin[Result](steps: int, work: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """Calling what it returns finishes the work. The two networks share a large rollout between two cores."""
    if steps > _LARGE_ROLLOUT:
        return _SIDE_THREAD.submit(work, *arguments).result
    return lambda: work(*arguments)


def _outputs(trainee: Trainee, inputs: Floats) -> Floats:
    outputs = np.empty((len(inputs), trainee.slopes.outputs.shape[1]), np.float32)
    rollout.run_network(trainee.network, trainee.batch, inputs, outputs)
    return outputs
