"""What cart pole and mountain car share: one body, driven by one push to the left or right."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from gamebots.arrays import Bytes, Doubles, Floats, Ints
from gamebots.chance import Stream, streams
from gamebots.compiled import kernel
from gamebots.game import GOING, TERMINATED, TRUNCATED, Frame
from gamebots.spaces import Spaces


class Driving(ABC):
    """A `Game` whose observation is its whole state, and whose action is a push from -1 to 1.

    A discrete action's options are spread evenly over that range.
    """

    senses: ClassVar[Spaces]  # with no action yet
    discrete_options: ClassVar[int]
    step_reward: ClassVar[float]
    limits: ClassVar[tuple[int, int]]  # the steps after which a life is truncated: continuous, discrete

    @classmethod
    def spaces_for(cls, discrete: bool) -> Spaces:
        if discrete:
            return replace(cls.senses, choices=(cls.discrete_options,))
        return replace(cls.senses, low=(-1.0,), high=(1.0,))

    def __init__(self, matches: int, discrete: bool = False) -> None:
        self.spaces = spaces = self.spaces_for(discrete)
        self.limit = self.limits[discrete]
        frame = Frame.empty(spaces, matches)
        self.frame = frame._replace(score=frame.reward)
        self.states = np.zeros((matches, spaces.size))
        self.ages = np.zeros(matches, np.int64)
        self._done = np.zeros(matches, np.uint8)
        self._options = spaces.options
        self.reset(range(matches))

    def reset(self, seeds: Sequence[int]) -> None:
        self._rngs = streams(seeds)
        self.frame.ending[:] = TRUNCATED  # so that a step starts a life
        self.step(np.zeros((len(self.states), 1), np.float32))

    def step(self, actions: Floats) -> None:
        frame = self.frame
        actions = np.ascontiguousarray(actions, np.float32).reshape(len(self.states), 1)
        self._advance(self.states, self._rngs, actions, self._options, frame.ending, self._done)
        _report(self.states, self._done, self.ages, self.limit, self.step_reward, *frame[:3])

    def action_for(self, push: float) -> Floats:
        """The action row nearest to a push."""
        value = round((push + 1) / 2 * (self._options - 1)) if self._options else push
        return np.array([value], np.float32)

    def push_of(self, action: Floats) -> float:
        return read_push(action[0], self._options)

    @staticmethod
    @abstractmethod
    def _advance(
        states: Doubles, rngs: Stream, actions: Floats, options: int, ending: Bytes, done: Bytes
    ) -> None:
        """The game's kernel: move each body, or start it anew after an ending, and say if it is `done`."""


@kernel(exact=True)
def read_push(action: float, options: int) -> float:
    push = 2.0 * action / (options - 1) - 1.0 if options else 1.0 * action
    return min(max(push, -1.0), 1.0) if np.isfinite(push) else 0.0


@kernel(exact=True)
def _report(
    states: Doubles,
    done: Bytes,
    ages: Ints,
    limit: int,
    pay: float,
    obs: Floats,
    reward: Floats,
    ending: Bytes,
) -> None:
    for row in range(len(states)):
        for index in range(states.shape[1]):
            obs[row, index] = states[row, index]
        ages[row], reward[row] = (ages[row] + 1, pay) if ending[row] == GOING else (0, 0.0)
        ending[row] = TERMINATED if done[row] else TRUNCATED if ages[row] >= limit else GOING
