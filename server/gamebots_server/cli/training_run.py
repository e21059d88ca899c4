"""A run of `train`: opening its bot, and when to score, save and stop."""

import math
import threading
from collections.abc import Callable
from typing import Any, Protocol

from gamebots.botfile import StoredBot
from gamebots.game import Game
from gamebots.headless import Outcome, episode_scores
from gamebots.protocol import check_spaces
from gamebots.registry import DEFAULT_LEARNER
from gamebots.spaces import Spaces
from gamebots_server.admission import check_same_bot
from gamebots_server.home import Home
from gamebots_server.study import Study

_SLICE_SECONDS = 0.25  # between looks at Ctrl-C and the progress bar
_TRIAL_SEEDS = range(20_000, 20_020)  # not the scoring seeds, or the score reported would flatter the pick


class Trainer(Protocol):
    outcome: Outcome

    def advance(self, steps: float, seconds: float) -> None: ...


def create_or_check(
    home: Home, name: str, spaces: Spaces, learner: str | None, settings: dict[str, Any], seed: int
) -> None:
    """The caller has claimed the bot."""
    check_spaces(spaces)
    if not home.has(name):
        home.create(name, StoredBot.blank(spaces, learner or DEFAULT_LEARNER, settings, seed))
    check_same_bot(name, home.read(name).card, spaces, learner, settings, home.option)


def run_and_keep_best(
    training: Trainer,
    study: Study,
    steps: int,
    seconds: float,
    exam: Game,
    stop: threading.Event,
    tell: Callable[[float | None, str], None],
) -> None:
    """Play wavers as a bot learns, so try it at each tenth of the run's second half, and keep the best."""
    best: list[tuple[float, StoredBot]] = []

    def try_out() -> float:
        found = float(episode_scores(exam, study.learner.policy, _TRIAL_SEEDS).mean())
        if not best or found >= best[0][0]:
            best[:] = [(found, study.snapshot())]
        return found

    def next_trial(done: int) -> int:
        return max(steps // 2, done + max(steps // 10, 1))

    run_until(training, study, steps, seconds, math.inf, try_out, next_trial, stop, tell)
    if best[0][0] != training.outcome.score:
        study.go_back_to(best[0][1])


def run_until(
    training: Trainer,
    study: Study,
    steps: float,
    seconds: float,
    until: float | None,
    score: Callable[[], float | None],
    schedule: Callable[[int], int],
    stop: threading.Event,
    tell: Callable[[float | None, str], None],
) -> None:
    outcome, earlier_updates = training.outcome, study.card.updates
    scoring_due = math.inf if until is None else schedule(0)
    over = False
    while not over:
        try:
            training.advance(min(steps, scoring_due), min(seconds, outcome.seconds + _SLICE_SECONDS))
            over = stop.is_set() or outcome.steps >= steps or outcome.seconds >= seconds
            if over or outcome.steps >= scoring_due:
                outcome.score, scoring_due = score(), schedule(outcome.steps)
                outcome.solved = until is not None and outcome.score is not None and outcome.score >= until
                over |= outcome.solved
        except Exception:  # a game that crashes must not cost what was learned
            over = True
            raise
        finally:
            study.card.updates = earlier_updates + outcome.updates
            if over or study.save_is_due:
                study.save()
        recent = study.card.recent_return
        note = f"{outcome.steps:,} steps" + ("" if recent is None else f", recent return {recent:.4g}")
        tell(max(outcome.steps / steps, outcome.seconds / max(seconds, 1e-9)) or None, note)
