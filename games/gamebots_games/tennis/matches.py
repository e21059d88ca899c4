"""The rules as a `Game` and as a `Contest`. A life is one feed or one point."""

from collections.abc import Sequence

import numpy as np

from gamebots import chance
from gamebots.arrays import Bytes, Floats, Ints
from gamebots.errors import GamebotsError
from gamebots.game import OUTSIDE, Frame
from gamebots_games.tennis import TennisOptions
from gamebots_games.tennis.court import FRAMES_PER_DECISION, READY_DEPTH
from gamebots_games.tennis.rules import advance
from gamebots_games.tennis.senses import SPACES
from gamebots_games.tennis.state import (
    BRISK_DRILL,
    ENDED,
    LEVELS,
    MATCH,
    NO_DRILL,
    PLAYER,
    TALLY_NAMES,
)


class Courts:
    """Matches side by side, with a row for seat 0 of each, or for both seats."""

    spaces = SPACES

    def __init__(self, matches: int, seats: int, games: int, drill: int = NO_DRILL) -> None:
        self.seats = seats
        self.frame = Frame.empty(SPACES, matches * seats)
        self.matches = np.zeros(matches, MATCH)
        self.players = np.zeros((matches, 2), PLAYER)
        self.scripts: Ints = np.full(2 * matches, OUTSIDE, np.int64)
        self._games, self._drill = games, drill
        self.reset(range(matches))

    def reset(self, seeds: Sequence[int], server: int | None = None) -> None:
        """The seed picks the first server, unless one is given."""
        matches, players = self.matches, self.players
        if len(seeds) != len(matches):
            raise GamebotsError(f"Tennis needs a seed for each of {len(matches)} matches, not {len(seeds)}.")
        self._rngs = chance.streams(seeds)
        matches[:], players[:] = 0, 0
        matches["drill"], matches["games_to_win"], matches["phase"] = self._drill, self._games, ENDED
        matches["server"] = matches["first_server"] = self._rngs[:, 0] % 2 if server is None else server
        players["facing"] = 1, -1
        players["y"] = -READY_DEPTH, READY_DEPTH
        self.step(np.zeros((len(self.frame.obs), SPACES.action_size), np.float32))

    def step(self, actions: Floats, frames: int = FRAMES_PER_DECISION) -> None:
        frame, actions = self.frame, np.ascontiguousarray(actions, np.float32)
        if actions.shape != (shape := (len(frame.obs), SPACES.action_size)):
            raise GamebotsError(f"Tennis needs actions of shape {shape}, not {actions.shape}.")
        advance(
            self.matches, self.players, self.scripts.reshape(-1, 2), self._rngs, actions, frames,
            frame.obs, frame.reward, frame.ending, frame.score, frame.parts,
        )  # fmt: skip

    def turn_round(self) -> None:
        """Swap the ends of two-seat matches, at any moment. Neither player can tell."""
        matches, players = self.matches, self.players
        for table in (
            players,
            *(column.reshape(len(matches), 2, -1) for column in (self.frame.obs, self.frame.ending)),
        ):
            table[:] = table[:, ::-1].copy()
        for body in (players, matches["ball"], matches["probe"]):
            for field in ("x", "y", "vx", "vy"):
                body[field] *= -1
        for field in ("facing", "misread"):
            players[field] *= -1
        for field in ("land_x", "land_y", "meet_x", "meet_y"):
            matches[field] *= -1
        for field in ("hitter", "server", "first_server", "winner"):
            matches[field] ^= 1


class Practice(Courts):
    """One agent, who scores 1 for a feed returned into court, or for a point won from a script."""

    def __init__(self, matches: int, options: TennisOptions) -> None:
        scripted = options.opponent in LEVELS
        super().__init__(matches, 1, options.games, NO_DRILL if scripted else BRISK_DRILL)
        if scripted:
            self.scripts[1::2] = LEVELS.index(options.opponent)


class Singles(Courts):
    """Two seats. A seat's `points` are its games, of which the tiebreak is one."""

    teams: Sequence[int] = (0, 1)
    levels: Sequence[str] = LEVELS
    tally_names: Sequence[str] = TALLY_NAMES

    def __init__(self, matches: int, options: TennisOptions) -> None:
        super().__init__(matches, 2, options.games)
        rows = self.players.reshape(-1)
        self.over: Bytes = self.matches["over"]
        self.points: Floats = rows["games"]
        self.tallies: Floats = rows["tallies"]
        self.places: Floats = rows["place"]
        self.shots: Bytes = rows["struck"]
