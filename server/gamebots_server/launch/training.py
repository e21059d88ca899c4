"""A launched game as a teacher: for `train`, and as a league's venue."""

import time
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import numpy as np

from gamebots.contests import Player
from gamebots.errors import GamebotsError
from gamebots.headless import SCORING_SEEDS, Outcome
from gamebots.learner import Policy
from gamebots.steps import LIFE, Steps
from gamebots_server.codec import Hello, Request
from gamebots_server.launch.scoring import Referee, episode_scores, match_results
from gamebots_server.launch.troupe import Copy, Launch, Role, Troupe
from gamebots_server.league.grounds import teach
from gamebots_server.league.season import Exam, Pick
from gamebots_server.study import Study

_EXAM_MATCHES = 60
_MOST_LIVES = 2**16


def training_seed(seed: int | Sequence[int]) -> int:
    """Apart from the scoring seeds, and from those of the next training seed."""
    return int(np.random.default_rng(seed).integers(2**20, 2**30))


def lessons(troupe: Troupe, name: str, study: Study) -> Iterator[tuple[Copy, Request | None]]:
    """The troupe's turns, with the bot learning from them. Its opponent starts as the bot itself."""
    learner, count, gathered = study.learner, len(troupe.copies), []
    role, parts = Role(name, study.card, learner.policy), []
    for copy in troupe.copies:
        copy.cast(role, role)
    for copy, request in troupe.turns():
        if copy.records:
            records = np.concatenate(copy.records)
            parts += copy.parts
            copy.records, copy.parts = [], []
            records[:, LIFE] = records[:, LIFE] * count + copy.number  # every copy numbers its lives from 0
            if records[:, LIFE].max(initial=0) >= _MOST_LIVES:
                raise GamebotsError(f"The copies have over {_MOST_LIVES:,} agents at once. Use fewer copies.")
            gathered.append(records)
            if sum(map(len, gathered)) >= learner.stride:
                teach(study, Steps(study.learner.spaces, np.concatenate(gathered)), *parts)
                gathered, parts = [], []
        yield copy, request


class LaunchedTraining:
    """What `gamebots.headless.Training` is for a game inside Python."""

    def __init__(self, launch: Launch, troupe: Troupe, name: str, study: Study) -> None:
        self.outcome = Outcome()
        self._launch, self._role = launch, Role(name, study.card, study.learner.policy)
        self._card, self._lessons = study.card, lessons(troupe, name, study)

    def advance(self, steps: float, seconds: float = np.inf) -> None:
        outcome, card = self.outcome, self._card
        started = time.perf_counter() - outcome.seconds
        earlier_steps, earlier_updates = card.steps - outcome.steps, card.updates - outcome.updates
        while outcome.steps < steps and outcome.seconds < seconds:
            next(self._lessons)
            outcome.steps, outcome.updates = card.steps - earlier_steps, card.updates - earlier_updates
            outcome.seconds = time.perf_counter() - started

    def score(self) -> float | None:
        """In copies of its own. A game whose lives do not seem to end has none."""
        if not self._card.returns:
            return None
        return float(np.mean(episode_scores(self._launch, self._role, len(SCORING_SEEDS), SCORING_SEEDS[0])))

    @staticmethod
    def next_scoring(steps: int) -> int:
        """Seldom, as each scoring launches the game."""
        return max(steps + 2000, steps * 3 // 2)


class LaunchedVenue:
    """The game is launched afresh for each stretch of training, and for each exam."""

    def __init__(self, launch: Launch, name: str, study: Study, seed: int) -> None:
        self._launch, self._name, self._card, self._seed = launch, name, study.card, seed

    def train(self, study: Study, pick: Pick, steps: int) -> Generator[None]:
        goal, seed = study.card.steps + steps, training_seed([self._seed, study.card.steps])
        with Troupe(self._launch, self._name, seed, learn=True) as troupe:
            referees = [Referee() for _ in troupe.copies]
            for copy, request in lessons(troupe, self._name, study):
                if referees[copy.number].result(copy, request) is not None:
                    copy.cast(opponent=self._role(pick()))
                if study.card.steps >= goal:
                    return
                yield

    def exam(self, policy: Policy, examiners: Sequence[Player], seed: int) -> Exam:
        each = _EXAM_MATCHES // len(examiners)
        opponents = [self._role(examiner) for examiner in examiners for _ in range(each)]
        results, decisions = match_results(self._launch, self._role(policy), opponents, seed)
        return Exam(np.reshape(results, (len(examiners), each)).tolist(), decisions, {})

    def _role(self, player: Player) -> Role:
        assert isinstance(player, Policy)  # a launched game's league has no scripted players
        return Role(self._name, self._card, player)


def wishes(hello: Hello, learner: str | None, settings: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """A new bot's learner and settings: the game's, unless the command gives others."""
    if learner not in (None, hello.learner):
        return learner, settings
    return hello.learner, (hello.settings if isinstance(hello.settings, dict) else {}) | settings
