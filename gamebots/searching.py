"""Training for learners that must replay a game's seeds, and so cannot learn from a connected game."""

import time
from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from gamebots.botfile import Card
from gamebots.errors import GamebotsError
from gamebots.game import Game
from gamebots.headless import Outcome, Training
from gamebots.learner import Learner
from gamebots.steps import Steps


class Searcher(Learner):
    """Plays a game of exactly `matches` matches itself, and takes no steps from a host."""

    @abstractmethod
    def search(self, game: Game) -> int:
        """One round of the search. Returns the steps that it took."""

    def add(self, steps: Steps) -> None:
        raise GamebotsError("This learner must replay seeds, so only `gamebots train` can teach it.")

    def learn(self) -> int:
        return 0


class Search:
    """Stands in for `Training`. A round is never cut short, so it may go past a limit."""

    def __init__(self, game: Game, learner: Searcher, card: Card | None) -> None:
        if len(game.frame.obs) != learner.matches:
            raise GamebotsError(f"This learner's settings decide its matches: {learner.matches}.")
        self.game, self.learner, self.card = game, learner, card
        self.outcome = Outcome()

    def advance(self, steps: float, seconds: float = np.inf) -> None:
        outcome = self.outcome
        while outcome.steps < steps and outcome.seconds < seconds:
            started = time.perf_counter()
            taken = self.learner.search(self.game)
            if self.card:
                self.card.steps += taken
            outcome.steps, outcome.updates = outcome.steps + taken, outcome.updates + 1
            outcome.seconds += time.perf_counter() - started


def start_training(
    game: Game,
    learner: Learner,
    seed: int,
    on_steps: Callable[[Steps], None] = lambda steps: None,
    card: Card | None = None,
) -> Training | Search:
    """Headless training for either kind of learner. A search shows no steps, and counts them on `card`."""
    if isinstance(learner, Searcher):
        return Search(game, learner, card)
    return Training(game, learner, seed, on_steps)
