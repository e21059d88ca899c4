"""A run of self-play: train for a while, take a snapshot, rate it, and again."""

import contextlib
import functools
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gamebots.botfile import StoredBot, read_bot
from gamebots.contests import SCRIPTED, Player
from gamebots.learner import Policy
from gamebots_server.league.archive import Archive
from gamebots_server.league.table import Member
from gamebots_server.study import Study

Pick = Callable[[], Player]  # draws an opponent from the league

_EXAMINERS = 5
_TRAINING_AN_EXAM = 16  # steps trained for each decision that rating a snapshot takes


class Exam(NamedTuple):
    results: list[list[float]]  # for the snapshot: per examiner, per match
    decisions: int
    heat: dict[str, list[list[int]]]


class Venue(Protocol):
    def train(self, study: Study, pick: Pick, steps: int) -> Generator[None]:
        """Give the learner about that many steps, yielding wherever the run may be saved or stopped."""

    def exam(self, policy: Policy, examiners: Sequence[Player], seed: int) -> Exam: ...


class Season:
    """Ratings come from exams alone, in which both sides are frozen and play their best."""

    def __init__(self, archive: Archive, seed: int) -> None:
        archive.adopt_bot()
        self.archive, self.table = archive, archive.table
        self.study = Study(archive.trainee)
        self.steps, self.seconds = 0, 0.0  # of this run
        self._rng = np.random.default_rng([seed, self.study.card.steps])
        self._player = functools.cache(self._load)

    def run(self, venue: Venue, steps: float, done: Callable[[], bool]) -> Iterator[Member | None]:
        """Yields often, and each new snapshot once it is rated. The last comes after `done` says so."""
        card, started = self.study.card, time.perf_counter()
        earlier_steps, earlier_seconds = card.steps, self.table.seconds

        def is_over() -> bool:
            self.steps, self.seconds = card.steps - earlier_steps, time.perf_counter() - started
            self.table.seconds = earlier_seconds + self.seconds
            return self.steps >= steps or done()

        while not is_over():
            before = card.steps
            try:
                stretch = int(min(self._stretch(), steps - self.steps))
                with contextlib.closing(venue.train(self.study, self._picker(), stretch)) as training:
                    for _ in training:
                        if self.study.save_is_due:
                            self.study.save()
                        if is_over():
                            break
                        yield None
            finally:  # a game that crashes must not cost what was learned
                self.study.save()
            if card.steps > before:
                yield self._rate_snapshot(venue)

    def _stretch(self) -> int:
        """Snapshots come at doubling ages, until rating them takes only a small share of the time."""
        shortest = 256 * self.study.learner.stride
        longest = _TRAINING_AN_EXAM * (self.table.exam_decisions or 0)
        return max(min(self.study.card.steps, longest), shortest)

    def _picker(self) -> Pick:
        odds = self.table.sparring_odds()
        return lambda: self._player(str(self._rng.choice(list(odds), p=list(odds.values()))))

    def _rate_snapshot(self, venue: Venue) -> Member:
        table, policy = self.table, self.study.learner.steady_policy()
        member = self.archive.add_snapshot(StoredBot(self.study.card, policy, self.study.learner.state))
        examiners = table.examiners(member.name, _EXAMINERS, self._rng)
        seed = int(self._rng.integers(2**20, 2**31))
        exam = venue.exam(policy, [self._player(name) for name in examiners], seed)
        pairs = zip(examiners, exam.results, strict=True)
        table.record_all([(member.name, name, result) for name, own in pairs for result in own], self._rng)
        table.exam_decisions = exam.decisions
        if crowned := table.crown(member.name):
            table.heat = exam.heat
        self.archive.save(crowned)
        return member

    def _load(self, name: str) -> Player:
        if name.startswith(SCRIPTED):
            return name.removeprefix(SCRIPTED)
        return read_bot(self.archive.snapshot_file(name)).policy
