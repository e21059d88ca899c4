"""Where a league's matches are played, for a game that runs inside Python."""

import contextlib
import functools
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import msgspec
import numpy as np

from gamebots.arrays import Bytes, Floats, Ints
from gamebots.compiled import kernel
from gamebots.contests import Player, make_contest, play_matches, sides
from gamebots.errors import GamebotsError
from gamebots.game import Contest
from gamebots.learner import Policy
from gamebots.registry import find_game
from gamebots.steps import LIFE, Steps
from gamebots_server.league.pitch import BENCHES, Pitch, Portable, portable
from gamebots_server.league.season import Exam, Pick
from gamebots_server.study import Study

_EXAM_MATCHES = 120
_LONGEST_EXAM = 10_000  # decisions; two bots that both play safe could go on for hours
_HEAT_CELLS = 32
_ROUNDS_AN_OPPONENT = 8
_MOST_FRAMES = 32  # in a round


class Pitches(Protocol):
    def rows(self) -> list[int]: ...

    def start(
        self, learner: Portable, opponents: Sequence[Sequence[Portable] | None], frames: int
    ) -> Callable[[], list[Floats]]:
        """Begin a round on every pitch. The result waits for it, and gives each pitch's records."""

    def close(self) -> None: ...


class LocalPitch:
    """One pitch, in a thread. Kernels release the interpreter, so it plays while the learner learns."""

    def __init__(self, *arguments: Any) -> None:
        self._pitch, self._thread = Pitch(*arguments), ThreadPoolExecutor(1)

    def rows(self) -> list[int]:
        return [self._pitch.rows()]

    def start(
        self, learner: Portable, opponents: Sequence[Sequence[Portable] | None], frames: int
    ) -> Callable[[], list[Floats]]:
        playing = self._thread.submit(self._pitch.play, learner, opponents[0], frames)
        return lambda: [playing.result()]

    def close(self) -> None:
        self._thread.shutdown()


class Grounds:
    def __init__(self, game: str, options: Any, pitches: Pitches) -> None:
        self._contest = functools.lru_cache(2)(functools.partial(_contest, game, options))
        self._pitches, self._rows = pitches, pitches.rows()
        self._rounds = 0

    def train(self, study: Study, pick: Pick, steps: int) -> Generator[None]:
        """Each round is played by the policy of the round before, so that load cannot change the result."""
        learner, rows, goal = study.learner, sum(self._rows), study.card.steps + steps
        # A learner that wants its steps a few at a time must not act on a policy that is long out of date.
        frames = max(min(_MOST_FRAMES, 64 * learner.stride // rows), 1)
        playing: Callable[[], list[Floats]] | None = self._start(study, pick, frames)
        while playing:
            records = self._joined(playing())
            more = study.card.steps + len(records) < goal
            playing = self._start(study, pick, frames) if more else None
            pieces = max(len(records) // (16 * learner.stride), 1)
            for piece in np.array_split(records, pieces if frames < _MOST_FRAMES else 1):
                teach(study, Steps(study.learner.spaces, piece))
            try:
                yield
            except GeneratorExit:
                if playing:
                    playing()
                raise

    def exam(self, policy: Policy, examiners: Sequence[Player], seed: int) -> Exam:
        each = 2 * max(_EXAM_MATCHES // (2 * len(examiners)), 1)  # even, so that it plays both sides alike
        contest, seeds = self._contest(each * len(examiners)), range(seed, seed + each * len(examiners))
        side, examiner = sides(contest, seeds), np.arange(len(seeds)) // each
        heat = _Heat(contest, side == 0)
        lineup = side * (1 + examiner[:, None])
        played = play_matches(contest, [policy, *examiners], lineup, seeds, heat.add, _LONGEST_EXAM)
        results = played.results(contest.teams, side).reshape(len(examiners), each)
        return Exam(results.tolist(), int(played.decisions.sum()), heat.maps())

    def _start(self, study: Study, pick: Pick, frames: int) -> Callable[[], list[Floats]]:
        changing = self._rounds % (_ROUNDS_AN_OPPONENT * _MOST_FRAMES // frames) == 0
        opponents = [
            [_packed(study, pick()) for _ in range(BENCHES)] if changing else None for _ in self._rows
        ]
        self._rounds += 1
        return self._pitches.start(_packed(study, study.learner.policy), opponents, frames)

    def _joined(self, parts: list[Floats]) -> Floats:
        """Every pitch numbers its lives from 0."""
        if len(parts) == 1 and parts[0].flags.writeable:
            return parts[0]
        records = np.concatenate(parts)
        firsts = np.cumsum([0, *self._rows[:-1]])
        records[:, LIFE] += np.repeat(firsts, [len(part) for part in parts])
        return records


def teach(study: Study, steps: Steps, *parts: Mapping[str, float]) -> None:
    study.note(steps, *parts)
    study.learner.add(steps)
    while updates := study.learner.learn():
        study.card.updates += updates


@contextlib.contextmanager
def open_grounds(
    game: str, options: Any, matches: int, seed: Sequence[int], late: bool, ray_address: str | None
) -> Iterator[Grounds]:
    arguments = (game, msgspec.to_builtins(options), matches, seed, late)
    pitches: Pitches
    if ray_address is None:
        pitches = LocalPitch(*arguments)
    else:
        try:
            from gamebots_server.league.cluster import RayPitches
        except ModuleNotFoundError as error:
            raise GamebotsError(f"--ray needs Ray: pip install 'gamebots[ray]' ({error})") from None
        pitches = RayPitches(ray_address, *arguments)
    with contextlib.closing(pitches):
        yield Grounds(game, options, pitches)


def _contest(game: str, options: Any, matches: int) -> Contest:
    return make_contest(game, find_game(game), matches, options)


def _packed(study: Study, player: Player) -> Portable:
    return player if isinstance(player, str) else portable(study.card, player)


class _Heat:
    """Where some of a contest's agents stand, and where they shoot from."""

    def __init__(self, contest: Contest, watched: np.ndarray) -> None:
        self._contest, self._watched = contest, watched
        self._counts = np.zeros((2, _HEAT_CELLS, _HEAT_CELLS), np.int64)

    def add(self, actions: Floats, going: np.ndarray) -> None:
        _count_places(self._contest.places, self._contest.shots, self._watched, going, self._counts)

    def maps(self) -> dict[str, list[list[int]]]:
        named = zip(("positions", "shots"), self._counts, strict=True)
        return {name: counts.tolist() for name, counts in named if np.count_nonzero(counts) > 1}


@kernel
def _count_places(places: Floats, shots: Bytes, watched: np.ndarray, going: np.ndarray, counts: Ints) -> None:
    seats, last = watched.shape[1], counts.shape[1] - 1
    for row in range(len(places)):
        if going[row // seats] and watched[row // seats, row % seats]:
            x = min(max(int(places[row, 0] * (last + 1)), 0), last)
            y = min(max(int(places[row, 1] * (last + 1)), 0), last)
            counts[0, y, x] += 1
            counts[1, y, x] += shots[row] != 0
