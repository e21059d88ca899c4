"""What a game offers to the commands that run it: many seeded matches, stepped at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import msgspec
import numpy as np

from gamebots.arrays import Bytes, Floats, Ints
from gamebots.spaces import Spaces

GOING, TERMINATED, TRUNCATED = 0, 1, 2


class Frame(NamedTuple):
    """One row per agent, with the wire protocol's meanings."""

    obs: Floats
    reward: Floats  # since the previous row
    ending: Bytes  # GOING, TERMINATED or TRUNCATED
    mask: Bytes  # 0 forbids an option
    score: Floats  # what `eval` adds up over an episode; in most games, the reward
    parts: Floats  # the shares of the reward, one for each of `Spaces.parts`

    @classmethod
    def empty(cls, spaces: Spaces, rows: int) -> Frame:
        return cls(
            obs=np.zeros((rows, spaces.size), np.float32),
            reward=np.zeros(rows, np.float32),
            ending=np.zeros(rows, np.uint8),
            mask=np.ones((rows, spaces.options), np.uint8),
            score=np.zeros(rows, np.float32),
            parts=np.zeros((rows, len(spaces.parts)), np.float32),
        )


class Game(Protocol):
    """Matches with one agent each. `frame` is overwritten in place."""

    spaces: Spaces
    frame: Frame

    def reset(self, seeds: Sequence[int]) -> None:
        """Start every match anew. A match depends on its own seed and actions alone."""

    def step(self, actions: Floats) -> None:
        """Play until the next decision.

        A row with an ending holds its life's final observation. The next step ignores that row's action
        and gives the first row of a new life, with no reward.
        """


OUTSIDE = -1


class Contest(Game, Protocol):
    """Matches between several seats. Row `match * seats + seat` belongs to a seat.

    When a match is over all its rows have an ending, and the next step starts another.
    """

    seats: int
    teams: Sequence[int]  # each seat's team, from 0
    levels: Sequence[str]  # the scripted players, weakest first
    scripts: Ints  # per row, set by the caller: the index of the level that plays it, or OUTSIDE
    over: Bytes  # per match: 1 in the frame that ends it
    points: Floats  # per row, so far in this match: when it is over, the team with the most has won
    tally_names: Sequence[str]  # what is counted, such as kills or shots
    tallies: Floats  # per row and tally name, so far in this match
    places: Floats  # per row: where the agent stands, as x and y from 0 to 1
    shots: Bytes  # per row: 1 if it struck or fired during the last step


class GameOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A game's own options, which users give as `--with NAME=VALUE`. Every field needs a default."""


@dataclass(frozen=True)
class Play:
    """What `gamebots play` asks of a window."""

    bot: str
    home: Path
    options: Any  # the game's GameOptions
    server: str | None = None
    learner: str | None = None
    watch: bool = False  # nobody is at the keys
    seed: int = 0
    teach: bool = False  # the person starts in the bot's body
    skill: float | Literal["auto"] = "auto"  # while the bot plays against the person


@dataclass(frozen=True)
class GameInfo:
    """The object behind a `gamebots.games` entry point. Importing it should load nothing heavy."""

    summary: str
    make: Callable[[int, Any], Game]  # from a number of matches and the options
    options: type[GameOptions] = GameOptions
    contest: Callable[[int, Any], Contest] | None = None
    play: Callable[[Play], None] | None = None
    shipped: Path | None = None  # a trained bot, which `play` starts from
