"""Blackjack with an endless deck: exactly by dynamic programming, and from samples by Monte-Carlo."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from gamebots.arrays import Array
from gamebots.classic import planning, prediction
from gamebots.classic.planning import END, Model, Outcome
from gamebots.experiments.findings import Finding, near
from gamebots.experiments.tasks import FiniteTask, Run
from gamebots.plots import Plot

_STICK, _HIT = 0, 1
_CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
_STATES = list(itertools.product((False, True), range(1, 11), range(12, 22)))  # soft, dealer's card, total


def _with_card(total: int, soft: bool, card: int) -> tuple[int, bool]:
    """A soft hand counts one ace as 11."""
    low = total - 10 * soft + card
    return (low + 10, True) if (soft or card == 1) and low <= 11 else (low, False)


@functools.cache
def _dealer_totals(total: int, soft: bool) -> dict[int, float]:
    if total >= 17:
        return {total: 1.0}
    totals: dict[int, float] = defaultdict(float)
    for card, odds in _CARDS.items():
        for final, share in _dealer_totals(*_with_card(total, soft, card)).items():
            totals[final] += odds * share
    return totals


def _outcomes(state: int, action: int) -> Iterator[Outcome]:
    soft, shown, total = _STATES[state]
    if action == _STICK:
        for final, odds in _dealer_totals(*_with_card(0, False, shown)).items():
            yield odds, END, 1 if final > 21 else np.sign(total - final)
        return
    for card, odds in _CARDS.items():
        new_total, still_soft = _with_card(total, soft, card)
        yield (odds, END, -1) if new_total > 21 else (odds, _STATES.index((still_soft, shown, new_total)), 0)


def _sampled_value(model: Model, policy: Array, start: int, episodes: int) -> float:
    game, hands = FiniteTask(model, np.array([start]), episodes), []
    game.reset([0])
    going = np.ones(episodes, bool)
    while going.any():
        states = np.where(going, game.states, END)
        game.step(policy[game.states, None])
        hands.append((states, game.frame.reward.copy()))
        going &= game.frame.ending == 0
    values, visits = np.zeros(model.states), np.zeros(model.states)
    for states, rewards in zip(
        *(np.transpose(side).tolist() for side in zip(*hands, strict=True)), strict=True
    ):
        length = len(states) - states.count(END)
        prediction.monte_carlo(values, prediction.Episode(states[:length], rewards[:length]), 1.0, visits)
    return values[start]


def blackjack() -> Iterator[Finding]:
    model, start = Model.of(len(_STATES), 2, _outcomes), _STATES.index((True, 2, 13))
    timid = np.array([_STICK if total >= 20 else _HIT for _, _, total in _STATES])
    what = "soft 13 against a 2, sticking on 20"
    yield near(f"{what}: exact", -0.2772, planning.evaluate_policy(model, timid, 1.0)[start], 0.0001)
    yield near(f"{what}: Monte-Carlo", -0.2772, _sampled_value(model, timid, start, 100_000), 0.01)

    best_values, best = planning.policy_iteration(model, 1.0)
    hard, soft = _lowest_sticks(best)
    yield near(
        "lowest hard total to stick on, against A, 2..10", (17, 13, 13, 12, 12, 12, 17, 17, 17, 17), hard, 0
    )
    yield near("lowest soft total", (19, 18, 18, 18, 18, 18, 18, 18, 19, 19), soft, 0)

    game = FiniteTask(model, np.arange(model.states), 500)
    run = Run(game, "monte-carlo", bins=game.cells, discount=1, epsilon=0.5, exploration_half_life=50_000)
    run.training.advance(600_000)
    learned = run.learner.weights.argmax(1)
    learned_value = planning.evaluate_policy(model, learned, 1.0).mean()
    yield near("Monte-Carlo control: mean value of its policy", best_values.mean(), learned_value, 0.005)
    rows = zip(
        ("hard", "soft", "hard, learned", "soft, learned"),
        (hard, soft, *_lowest_sticks(learned)),
        strict=True,
    )
    yield Plot("Blackjack", "dealer's card", "sticks from", {name: (range(1, 11), row) for name, row in rows})


def _lowest_sticks(policy: Array) -> Array:
    """The total from which the policy always sticks, by softness and the dealer's card."""
    return np.where(policy.reshape(2, 10, 10) == _HIT, np.arange(13, 23), 12).max(2)
