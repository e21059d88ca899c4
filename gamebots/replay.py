"""A match as a small file: its seed and its bots' actions. Playing them again gives the same match."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from gamebots.arrays import Floats
from gamebots.contests import SCRIPTED, Played, script_for
from gamebots.errors import GamebotsError
from gamebots.files import replace_file
from gamebots.game import OUTSIDE, Contest
from gamebots.headless import LONGEST_EPISODE

_MAGIC = b"gamebots replay 1\n"
_MOST_BYTES = 2**28


class Replay(msgspec.Struct):
    game: str
    options: dict[str, Any]
    seed: Annotated[int, msgspec.Meta(ge=0)]
    players: list[str]  # per seat
    decisions: Annotated[int, msgspec.Meta(ge=1, le=LONGEST_EPISODE)]
    actions: bytes  # little-endian float32: per decision and seat, and zero for a scripted one
    ending: list[float]  # the last points and tallies, by which a change of rules is noticed

    def save(self, path: Path) -> None:
        replace_file(path, _MAGIC + zlib.compress(msgspec.msgpack.encode(self)))

    @classmethod
    def load(cls, path: Path) -> Replay:
        content = path.read_bytes()
        try:
            if not content.startswith(_MAGIC):
                raise ValueError("it does not start as one")
            stream = zlib.decompressobj()
            packed = stream.decompress(content[len(_MAGIC) :], _MOST_BYTES)
            if not stream.eof:  # where its checksum is
                raise ValueError("it is cut short, or too long")
            return msgspec.msgpack.decode(packed, type=cls)
        except (ValueError, RecursionError, zlib.error, msgspec.DecodeError) as error:
            raise GamebotsError(f"{path} is damaged, or is not a replay ({error}).") from None

    def play(self, contest: Contest) -> Iterator[int]:
        """Play it in a contest of one match, yielding the number of each decision once it is made."""
        changed = GamebotsError(
            f"The rules of {self.game} have changed since this match, so it goes otherwise."
        )
        shape = (self.decisions, contest.seats, contest.spaces.action_size)
        if len(self.players) != contest.seats or len(self.actions) != 4 * np.prod(shape):
            raise changed
        contest.scripts[:] = [
            script_for(contest, name.removeprefix(SCRIPTED)) if name.startswith(SCRIPTED) else OUTSIDE
            for name in self.players
        ]
        contest.reset([self.seed])
        for decision, actions in enumerate(np.frombuffer(self.actions, "<f4").reshape(shape), 1):
            contest.step(actions.astype(np.float32))
            yield decision
        if [*contest.points.tolist(), *contest.tallies.ravel().tolist()] != self.ending:
            raise changed


class Recorder:
    """Give `add` to `play_matches` as its watcher."""

    def __init__(self, contest: Contest) -> None:
        self._seats = contest.seats
        self._actions: list[Floats] = []

    def add(self, actions: Floats, going: np.ndarray) -> None:
        self._actions.append(actions.reshape(len(going), self._seats, -1).copy())

    def replay(
        self, match: int, game: str, options: Any, seed: int, players: Sequence[str], played: Played
    ) -> Replay:
        decisions = int(played.decisions[match])
        actions = np.array([step[match] for step in self._actions[:decisions]], "<f4").tobytes()
        ending = [*played.points[match].tolist(), *played.tallies[match].ravel().tolist()]
        return Replay(game, msgspec.to_builtins(options), seed, list(players), decisions, actions, ending)
