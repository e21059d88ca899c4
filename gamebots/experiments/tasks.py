"""Small tasks as games, so that experiments run the hosted learners on the path that any game takes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gamebots.arrays import Array, Doubles, Floats
from gamebots.botfile import StoredBot
from gamebots.classic.planning import END, Model
from gamebots.game import GOING, TERMINATED, TRUNCATED, Frame, Game
from gamebots.headless import Training
from gamebots.spaces import Spaces
from gamebots.steps import Steps


class Task:
    """A `Game` in NumPy. One generator serves all its matches, so they cannot be replayed one by one."""

    def __init__(self, spaces: Spaces, matches: int, limit: float = np.inf) -> None:
        self.spaces, self.limit, self.rows = spaces, limit, np.arange(matches)
        frame = Frame.empty(spaces, matches)
        self.frame = frame._replace(score=frame.reward)

    def start(self) -> Array:
        """A first state for every match."""
        return np.zeros(len(self.rows), np.int64)

    def move(self, states: Array, actions: Floats) -> tuple[Array, Array | float, Array | bool]:
        """The next states, the rewards, and which states are terminal."""
        raise NotImplementedError

    def observe(self, states: Array) -> Array:
        return states

    def reset(self, seeds: Sequence[int]) -> None:
        self.rng = np.random.default_rng(seeds[0])
        self.states, self._ages = self.start(), np.zeros(len(self.rows))
        self.frame.reward[:], self.frame.ending[:] = 0, GOING
        self.frame.obs[:] = self.observe(self.states).reshape(self.frame.obs.shape)

    def step(self, actions: Floats) -> None:
        frame, over = self.frame, self.frame.ending != GOING
        self.states, frame.reward[:], terminal = self.move(self.states, actions)
        self._ages += 1
        frame.ending[:] = np.where(terminal, TERMINATED, TRUNCATED * (self._ages >= self.limit))
        if over.any():
            self.states[over] = self.start()[over]
            self._ages[over] = frame.reward[over] = frame.ending[over] = 0
        frame.obs[:] = self.observe(self.states).reshape(frame.obs.shape)


def numbered(cells: int, **actions: Any) -> Spaces:
    """An observation that is the number of a cell. With `bins=cells` a table gives each its own row."""
    return Spaces(1, observation_low=(-0.5,), observation_high=(cells - 0.5,), **actions)


class FiniteTask(Task):
    """Plays a model. With `apart`, each match has cells of its own, so one table holds many separate runs."""

    def __init__(self, model: Model, starts: Array, matches: int, apart: bool = False) -> None:
        self.cells = model.states * (matches if apart else 1)
        super().__init__(numbered(self.cells, choices=(model.odds.shape[1],)), matches)
        self._model, self._starts, self._borders = model, starts, model.odds.cumsum(2)[:, :, :-1]
        self._firsts = self.rows * model.states * apart

    def start(self) -> Array:
        return self._starts[self.rng.integers(len(self._starts), size=len(self.rows))]

    def move(self, states: Array, actions: Floats) -> tuple[Array, Array, Array]:
        pairs = states, actions[:, 0].astype(np.int64)
        outcomes = *pairs, (self._borders[pairs] < self.rng.random((len(states), 1))).sum(1)
        following = self._model.next_states[outcomes]
        return np.maximum(following, 0), self._model.rewards[outcomes], following == END

    def observe(self, states: Array) -> Array:
        return self._firsts + states


class Run:
    """A new bot on a game, with a log of each match's returns."""

    def __init__(self, game: Game, learner: str, seed: int = 0, **settings: Any) -> None:
        self.learner: Any = StoredBot.blank(game.spaces, learner, settings, seed).learner()
        self.training = Training(game, self.learner, seed, self._log)
        self.returns: list[list[float]] = [[] for _ in game.frame.obs]
        self.on_steps: Callable[[Steps], None] = lambda steps: None
        self.on_episode: Callable[[int], None] = lambda match: None
        self._running = np.zeros(len(self.returns))

    def _log(self, steps: Steps) -> None:
        self.on_steps(steps)
        lives = steps.life
        np.add.at(self._running, lives, steps.reward)
        for match in lives[steps.ending != GOING].tolist():
            self.returns[match].append(self._running[match])
            self._running[match] = 0
            self.on_episode(match)

    def episodes(self, count: int) -> Doubles:
        """Play until every match has had that many, and give their returns: a row for each match."""
        while (missing := count - min(map(len, self.returns))) > 0:
            self.training.advance(self.training.outcome.steps + missing * len(self.returns))
        return np.array([returns[:count] for returns in self.returns])
