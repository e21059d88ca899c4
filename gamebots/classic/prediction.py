"""Estimates a policy's values from its episodes. Each function learns from one episode, in place."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gamebots.arrays import Array, Doubles
from gamebots.losses import LinearSettings, loss_of, psi


class Episode(NamedTuple):
    """`rewards[t]` is paid on leaving `states[t]`.

    One that terminated has as many states as rewards. One that was cut short has a state more, whose value
    stands in for the rest.
    """

    states: Any  # indices into a table of values; for `linear_td`, rows of features
    rewards: Sequence[float]


def discounted_returns(
    rewards: Sequence[float], discount: float | tuple[float, ...], tail: float = 0.0
) -> list[float]:
    """The return from each step on, with one discount or one for each. `tail` is the value of the rest."""
    discounts = discount if isinstance(discount, tuple) else [discount] * len(rewards)
    returns = [0.0] * len(rewards)
    for t in range(len(rewards) - 1, -1, -1):
        returns[t] = tail = rewards[t] + discounts[t] * tail
    return returns


def _value_at(values: Array, episode: Episode, t: int) -> float:
    return values[episode.states[t]] if t < len(episode.states) else 0.0


def monte_carlo(
    values: Doubles, episode: Episode, discount: float, step: float | Doubles, first_visit: bool = False
) -> None:
    """Move values towards the returns. For sample averages, `step` is an array that counts the visits."""
    returns = discounted_returns(episode.rewards, discount, _value_at(values, episode, len(episode.rewards)))
    visits = list(zip(episode.states, returns, strict=False))[::-1]
    for state, target in dict(visits).items() if first_visit else visits:
        if isinstance(step, np.ndarray):
            step[state] += 1
        values[state] += (1 / step[state] if isinstance(step, np.ndarray) else step) * (
            target - values[state]
        )


def n_step_td(values: Doubles, episode: Episode, discount: float, step: float, n: int) -> None:
    """Move each value towards the next n rewards and the value after them."""
    for t, state in enumerate(episode.states[: len(episode.rewards)]):
        end = min(t + n, len(episode.rewards))
        target = discounted_returns(episode.rewards[t:end], discount, _value_at(values, episode, end))[0]
        values[state] += step * (target - values[state])


def td0(values: Doubles, episode: Episode, discount: float, step: float) -> None:
    """Move each value towards the next reward and value."""
    n_step_td(values, episode, discount, step, 1)


def lambda_returns(values: Doubles, episode: Episode, discount: float, trace_decay: float) -> Doubles:
    """The forward view: for each step, its n-step returns weighted by trace_decay^(n - 1)."""
    returns = np.zeros(len(episode.rewards))
    onward = _value_at(values, episode, len(returns))
    for t in reversed(range(len(returns))):
        blend = (1 - trace_decay) * _value_at(values, episode, t + 1) + trace_decay * onward
        returns[t] = onward = episode.rewards[t] + discount * blend
    return returns


def td_lambda(
    values: Doubles, episode: Episode, discount: float, step: float, trace_decay: float,
    replacing: bool = False, online: bool = True,
) -> None:  # fmt: skip
    """The backward view, with a trace for each state. Unless `online`, errors use the values as they were."""
    read, trace = values if online else values.copy(), np.zeros(len(values))
    for t, (state, reward) in enumerate(zip(episode.states, episode.rewards, strict=False)):
        trace *= discount * trace_decay
        trace[state] = 1 if replacing else trace[state] + 1
        values += step * (reward + discount * _value_at(read, episode, t + 1) - read[state]) * trace


def linear_td(
    weights: Doubles, episode: Episode, discount: float, step: float, trace_decay: float = 0.0,
    loss: LinearSettings | None = None,
) -> None:  # fmt: skip
    """Gradient TD(lambda) for values `features @ weights`. The settings `loss` choose what is learned."""
    rows, trace = np.asarray(episode.states, float), np.zeros(len(weights))
    kind = loss_of(loss or LinearSettings())
    for t, reward in enumerate(episode.rewards):
        onward = rows[t + 1] @ weights if t + 1 < len(rows) else 0.0
        trace = discount * trace_decay * trace + rows[t]
        weights += step * psi(float(reward + discount * onward - rows[t] @ weights), *kind) * trace
