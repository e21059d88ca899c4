"""The two games in which the controllers learn. Each is the arena, with coarse senses and its own reward."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from gamebots.arrays import Array, Bytes, Floats
from gamebots.compiled import kernel
from gamebots.game import GOING, OUTSIDE, Frame
from gamebots.spaces import Spaces
from gamebots_games.arena import ArenaOptions, state
from gamebots_games.arena.classic import controllers
from gamebots_games.arena.classic.controllers import READINGS, sense_enemy, sense_surroundings
from gamebots_games.arena.matches import Solo
from gamebots_games.arena.state import Record

FOR_ITEM, FOR_MOVING, FOR_COLLISION = 1.0, 0.02, -0.02
FOR_HIT, FOR_KILL, FOR_MISS, FOR_DEATH = 0.3, 1.0, -0.05, -1.0


class Drill(ABC):
    sensors: tuple[str, ...]
    moves: Floats

    def __init__(self, matches: int) -> None:
        size = len(self.sensors)
        self.spaces = Spaces(
            size=size,
            choices=(len(self.moves),),
            observation_low=(-0.5,) * size,  # so that with a bin for each reading, each lies in the middle
            observation_high=(READINGS - 0.5,) * size,
            observation_names=self.sensors,
        )
        self._arena = self._make_arena(matches)
        self._me = self._arena.players[:, 0]
        frame = Frame.empty(self.spaces, matches)
        self.frame = frame._replace(ending=self._arena.frame.ending, score=frame.reward)
        self._sense()

    def reset(self, seeds: Sequence[int]) -> None:
        self._arena.reset(seeds)
        self.frame.reward[:] = 0
        self._sense()

    def step(self, actions: Floats) -> None:
        before, going = self._me.copy(), self.frame.ending == GOING
        self._arena.step(self.moves[actions[:, 0].astype(int)])
        self.frame.reward[:] = going * self._reward(before, (self._me["tallies"] - before["tallies"]).T)
        self._sense()

    @abstractmethod
    def _make_arena(self, matches: int) -> Solo: ...

    @abstractmethod
    def _sense(self) -> None: ...

    @abstractmethod
    def _reward(self, before: Record, tallies: Floats) -> Array:
        """From the player before a step, and what the step added to each tally."""


class Navigation(Drill):
    """Find items, with nobody shooting."""

    sensors, moves = controllers.NAVIGATION_SENSORS, controllers.NAVIGATION_MOVES

    def _make_arena(self, matches: int) -> Solo:
        arena = Solo(matches, ArenaOptions())
        arena.scripts[:] = OUTSIDE  # the others stand still
        return arena

    def _sense(self) -> None:
        self._me["health"] = self._me["bullets"] = 1  # so that every item is of use
        _sense_all_surroundings(self.frame.obs, self._arena.players, self._arena.items, self._arena.maps)

    def _reward(self, before: Record, tallies: Floats) -> Array:
        me = self._me
        pace = np.hypot(me["x"] - before["x"], me["y"] - before["y"]) / (
            state.FRAMES_PER_DECISION * state.TOP_SPEED
        )
        collided = (me["vx"] == 0) | (me["vy"] == 0)  # a wall stops a body dead along one axis
        return FOR_ITEM * tallies[state.ITEMS] + np.where(collided, FOR_COLLISION, FOR_MOVING * pace)


class Combat(Drill):
    """Fight the state machine, with endless bullets."""

    sensors, moves = controllers.COMBAT_SENSORS, controllers.COMBAT_MOVES

    def _make_arena(self, matches: int) -> Solo:
        return Solo(matches, ArenaOptions(players=3, opponent="club"))

    def _sense(self) -> None:
        self._me["bullets"] = state.MOST_BULLETS
        _sense_all_enemies(self.frame.obs, self._arena.players)

    def _reward(self, before: Record, tallies: Floats) -> Array:
        kills, deaths, shots, hits = tallies[[state.KILLS, state.DEATHS, state.SHOTS, state.HITS]]
        return FOR_HIT * hits + FOR_MISS * (shots - hits) + FOR_KILL * kills + FOR_DEATH * deaths


@kernel(exact=True)
def _sense_all_surroundings(obs: Floats, players: Record, items: Record, maps: Bytes) -> None:
    for match in range(len(obs)):
        sense_surroundings(obs[match], players[match, 0], items[match], maps[match])


@kernel(exact=True)
def _sense_all_enemies(obs: Floats, players: Record) -> None:
    for match in range(len(obs)):
        sense_enemy(obs[match], players[match, 0], players[match])
