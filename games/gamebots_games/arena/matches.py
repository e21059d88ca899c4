"""The arena as a `Game` and as a `Contest`. A life runs from a spawn to a death, or to the match's end."""

from collections.abc import Sequence

import numpy as np

from gamebots import chance
from gamebots.arrays import Bytes, Floats, Ints
from gamebots.errors import GamebotsError
from gamebots.game import OUTSIDE, TRUNCATED, Frame
from gamebots_games.arena import GENERATED, ArenaOptions, rules, state
from gamebots_games.arena.classic.controllers import COMBAT_SENSORS, follow_tables, tables
from gamebots_games.arena.generator import generate, generated_size
from gamebots_games.arena.map_files import load_map
from gamebots_games.arena.scripts import think
from gamebots_games.arena.senses import SPACES, sense
from gamebots_games.arena.state import CLASSIC, FRAMES_PER_DECISION, LEVELS


class Arenas:
    """Matches side by side, with a row for each of the first `seats` players of each."""

    spaces = SPACES

    def __init__(self, matches: int, options: ArenaOptions, seats: int) -> None:
        players = options.players
        self.seats, self.options = seats, options
        self.teams: Sequence[int] = tuple(seat % (options.teams or players) for seat in range(players))
        self._generated = options.map.lower() == GENERATED
        if self._generated:
            side, items = generated_size(players)
            tiles = np.zeros((side, side), np.uint8)
        else:
            tiles = load_map(options.map, players)
            items = int(_has_item(tiles).sum())
        self.frame = Frame.empty(SPACES, matches * seats)
        self.maps = np.repeat(tiles[None], matches, axis=0)
        self.matches = np.zeros(matches, state.MATCH)
        self.players = np.zeros((matches, players), state.PLAYER)
        self.rockets = np.zeros((matches, players * state.ROCKETS_IN_FLIGHT), state.ROCKET)
        self.items = np.zeros((matches, items), state.ITEM)
        self.scripts: Ints = np.full(matches * players, OUTSIDE, np.int64)
        self._minds = np.zeros((matches, players), state.MIND)
        self._routes = np.zeros((matches, players, tiles.size), np.int64)
        self._steps, self._queue = np.zeros((2, tiles.size), np.int64)
        self._sensors = np.zeros(len(COMBAT_SENSORS), np.float32)
        self.reset(range(matches))

    @property
    def deciding(self) -> bool:
        """Whether `frame` is new and awaits actions."""
        return self._frames_played == 0

    def reset(self, seeds: Sequence[int]) -> None:
        if len(seeds) != len(self.matches):
            raise GamebotsError(
                f"The arena needs one seed for each of {len(self.matches)} matches, not {len(seeds)}."
            )
        self._rngs = chance.streams(seeds)
        self.matches["over"] = 1
        self._close_decision()

    def step(self, actions: Floats) -> None:
        self._advance(actions, FRAMES_PER_DECISION - self._frames_played)

    def tick(self, actions: Floats) -> None:
        """Play one frame, as a window does. Four of these with the same actions are one `step`."""
        self._advance(actions, 1)

    def _advance(self, actions: Floats, frames: int) -> None:
        actions, scripts = np.ascontiguousarray(actions, np.float32), self.scripts.reshape(self.players.shape)
        if actions.shape != (shape := (len(self.frame.obs), SPACES.action_size)):
            raise GamebotsError(f"The arena needs actions of shape {shape}, not {actions.shape}.")
        matches, players, items, maps, rngs = self.matches, self.players, self.items, self.maps, self._rngs
        rules.take_actions(players, scripts, actions.reshape(len(matches), self.seats, -1))
        if self.deciding and (strongest := scripts.max()) != OUTSIDE:
            if strongest >= len(LEVELS) or scripts.min() < OUTSIDE:
                raise GamebotsError(f"A script is OUTSIDE or an index of {LEVELS}, not {np.unique(scripts)}.")
            think(matches, players, self._minds, items, maps, rngs, scripts, self._routes, self._queue)
            if CLASSIC in scripts:
                follow_tables(players, items, maps, rngs, scripts, *tables(), self._sensors)
        rules.play(matches, players, self.rockets, items, maps, rngs, frames)
        self._frames_played += frames
        if self._frames_played == FRAMES_PER_DECISION:
            self._close_decision()

    def _close_decision(self) -> None:
        self._frames_played = 0
        for match in self.matches["over"].nonzero()[0].tolist():
            self._start(match)
        rules.settle(self.matches, self.players, self.maps, self._rngs)
        sense(self.players, self.rockets, self.items, self.maps, *self.frame)

    def _start(self, match: int) -> None:
        """A match starts with everybody waiting to spawn."""
        players, items, tiles = self.players[match], self.items[match], self.maps[match]
        self.matches[match] = self.rockets[match] = self._minds[match] = players[:] = 0
        self.matches["length"][match] = self.options.seconds * state.FRAME_RATE
        players["seat"], players["team"], players["ending"] = range(len(players)), self.teams, TRUNCATED
        if self._generated:
            generate(tiles, len(items), self._rngs[match], self._steps, self._queue)
        rows, columns = _has_item(tiles).nonzero()
        items["x"], items["y"], items["kind"], items["wait"] = (
            columns + 0.5,
            rows + 0.5,
            tiles[rows, columns],
            0,
        )


class Solo(Arenas):
    """One agent among scripts. Its score is its kills, less its deaths by its own rockets."""

    def __init__(self, matches: int, options: ArenaOptions) -> None:
        super().__init__(matches, options, seats=1)
        self.scripts.reshape(matches, -1)[:, 1:] = LEVELS.index(options.opponent)


class Deathmatch(Arenas):
    """Every player is a seat. A kill is a point, and a death by one's own rocket costs one."""

    levels: Sequence[str] = LEVELS
    tally_names: Sequence[str] = state.TALLY_NAMES

    def __init__(self, matches: int, options: ArenaOptions) -> None:
        super().__init__(matches, options, options.players)
        rows = self.players.reshape(-1)
        self.over: Bytes = self.matches["over"]
        self.points: Floats = rows["points"]
        self.tallies: Floats = rows["tallies"]
        self.places: Floats = rows["place"]
        self.shots: Bytes = rows["fired"]


def _has_item(tiles: Bytes) -> np.ndarray:
    return (tiles == state.HEALTH) | (tiles == state.AMMO)
