"""Learning curves of new bots on one game, over several seeds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gamebots.arrays import Doubles
from gamebots.botfile import StoredBot
from gamebots.game import Game
from gamebots.headless import SCORING_SEEDS, episode_scores
from gamebots.searching import start_training

_WARM_UP_STEPS = 5000  # of a bot that is thrown away, so that compiling is not timed


@dataclass(frozen=True)
class Curves:
    """Each array has a row for each seed and a column for each time that the bots were scored."""

    steps: Doubles
    seconds: Doubles  # of play and learning, without scoring or compiling
    scores: Doubles

    @property
    def margins(self) -> Doubles:
        """Half the width of the 95% confidence interval of the mean score, by Student's t."""
        from scipy.special import stdtrit

        seeds = len(self.scores)
        return stdtrit(seeds - 1, 0.975) * self.scores.std(0, ddof=1) / np.sqrt(seeds)


def learning_curves(
    make_game: Callable[[int], Game],
    learner: str,
    settings: dict[str, Any],
    seeds: Sequence[int],
    marks: Sequence[int],
    on_mark: Callable[[], None] = lambda: None,
) -> Curves:
    """Train a bot for each seed, and score its greedy play at each of the step counts in `marks`."""
    exam = make_game(len(SCORING_SEEDS))

    def curve(seed: int, marks: Sequence[int], on_mark: Callable[[], None]) -> list[tuple[float, ...]]:
        bot = StoredBot.blank(exam.spaces, learner, settings, seed).learner()
        training, points = start_training(make_game(bot.matches), bot, seed), list[tuple[float, ...]]()
        for mark in marks:
            training.advance(mark)
            outcome = training.outcome
            points.append((outcome.steps, outcome.seconds, episode_scores(exam, bot.policy).mean()))
            on_mark()
        return points

    curve(0, [min(marks[-1], _WARM_UP_STEPS)], lambda: None)
    return Curves(*np.moveaxis(np.array([curve(seed, marks, on_mark) for seed in seeds]), 2, 0))
