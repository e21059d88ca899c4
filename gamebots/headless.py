"""Training and scoring with no socket and no window. One seed gives one result."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from gamebots.arrays import Doubles, Floats
from gamebots.errors import GamebotsError
from gamebots.game import GOING, Frame, Game
from gamebots.learner import Learner, Policy
from gamebots.lives import FAULTS, Lives
from gamebots.reward_parts import extra_weights
from gamebots.steps import Steps

SCORING_SEEDS = range(10_000, 10_020)
LONGEST_EPISODE = 100_000  # scoring must end even in a game whose lives never do


class Seats:
    """A fixed set of agents that one bot answers, frame after frame."""

    def __init__(
        self, policy: Policy, rows: int, seed: int, skill: float = 1.0, parts: Sequence[str] | None = None
    ) -> None:
        """Seats that learn need the names of the game's reward `parts`, for the bot's weights."""
        self.skill = skill
        self.lives = Lives(policy, seed)
        self.slots = np.array([self.lives.claim() for _ in range(rows)], np.int64)
        self._extra = None if parts is None else extra_weights(policy.settings.weights, parts)

    def answer(self, policy: Policy, frame: Frame, learn: bool) -> Floats:
        reward = frame.reward if self._extra is None else frame.reward + frame.parts @ self._extra
        return self.lives.answer(
            policy, self.slots, frame.obs, reward, frame.ending, frame.mask, learn, skill=self.skill
        )


def episode_scores(
    game: Game, policy: Policy, seeds: Sequence[int] = SCORING_SEEDS, skill: float = 1.0
) -> Doubles:
    """The score of one greedy episode on each seed. The game has one match per seed."""
    game.reset(seeds)
    seats = Seats(policy, len(seeds), seeds[0], skill)
    scores, going = np.zeros(len(seeds)), np.ones(len(seeds), bool)
    for _ in range(LONGEST_EPISODE):
        game.step(seats.answer(policy, game.frame, learn=False))
        scores[going] += game.frame.score[going]
        going &= game.frame.ending == GOING
        if not going.any():
            break
    return scores


@dataclass
class Outcome:
    steps: int = 0
    updates: int = 0
    seconds: float = 0.0  # of play and learning, without scoring
    score: float | None = None  # the latest
    solved: bool = False


class Training:
    """A learner that plays a game, and does all the work that it earns between steps.

    One that can overlap learns from each round while the next is played, on the policy of the round before.
    So neither the load nor the number of cores changes the result.
    """

    def __init__(
        self, game: Game, learner: Learner, seed: int, on_steps: Callable[[Steps], None] = lambda steps: None
    ) -> None:
        self.game, self.learner, self.on_steps = game, learner, on_steps
        self.outcome = Outcome()
        matches = len(game.frame.obs)
        # Apart from the scoring seeds, and from those of the next training seed.
        game.reset((np.random.default_rng(seed).integers(2**20, 2**31, matches)).tolist())
        self._seats = Seats(learner.policy, matches, seed, parts=game.spaces.parts)
        self._actions: Floats | None = None
        self._overlap = learner.overlap(matches)
        self._acting = learner.policy.copy() if self._overlap else None

    def advance(self, steps: float, seconds: float = np.inf) -> None:
        """Go on until the run has taken that many steps, or lasted that long."""
        learner, outcome = self.learner, self.outcome
        started, stride = time.perf_counter() - outcome.seconds, self._overlap or learner.stride
        learning: Future[None] | None = None
        with ThreadPoolExecutor(1) as thread:
            while outcome.steps < steps and outcome.seconds < seconds:
                new = self._play(min(stride - outcome.steps % stride, steps - outcome.steps))
                self.on_steps(new)
                if learning:
                    learning.result()
                learner.add(new)
                outcome.steps += len(new)
                if self._overlap:
                    self._acting, learning = learner.policy.copy(), thread.submit(self._learn)
                else:
                    self._learn()
                outcome.seconds = time.perf_counter() - started
        if learning:
            learning.result()
            outcome.seconds = time.perf_counter() - started

    def _play(self, steps: float) -> Steps:
        game, seats, policy = self.game, self._seats, self._acting or self.learner.policy
        if self._actions is None:
            self._actions = seats.answer(policy, game.frame, learn=True)
        while seats.lives.pending < steps:
            game.step(self._actions)
            self._actions = seats.answer(policy, game.frame, learn=True)
            if seats.lives.fault_count:
                raise GamebotsError(f"The game gave a bad row: {FAULTS[seats.lives.faults.max()]}.")
        return seats.lives.take_steps()

    def _learn(self) -> None:
        while updates := self.learner.learn():
            self.outcome.updates += updates


def next_scoring(steps: int) -> int:
    """When a run is next scored: after each tenth more steps, and at least 200 apart."""
    return max(steps + 200, int(np.ceil(1.1 * steps)))
