"""LSTD(lambda), LSQ, least-squares policy iteration and fitted Q iteration, as plain functions of samples.

Products are taken in the precision of the features, and systems are solved in float64. A system that is
singular, or an iteration that diverges, raises numpy's LinAlgError.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gamebots.arrays import Array, Doubles
from gamebots.compiled import kernel
from gamebots.learners.least_squares.quadratic import QuadraticQ
from gamebots.losses import LinearSettings, loss_of, reweighting

_CHUNK = 2048  # rows of the design matrix that exist at once
_REWEIGHT_EVERY = 15  # backups of `fqi`, as new weights need a new factorisation


@dataclass(frozen=True)
class Samples:
    """Steps from any behaviour, one in each row."""

    features: Array
    actions: Array
    rewards: Array
    next_features: Array
    discounts: Array  # 0 where the step ended in a terminal state
    next_masks: Array | None = None
    follows: ArrayLike = False  # True where a row continues the row before; only traces need it
    densities: Array | float = 1.0  # of the action under the behaviour; only `fqi` uses them


class Method(NamedTuple):
    ridge: float | Doubles = 1e-12  # per sample, for all weights or for each
    softness: float = 0.0  # floors the curvature at this share of the usual slope
    value_range: tuple[float, float] = (-np.inf, np.inf)  # next values are held to it
    loss: LinearSettings = LinearSettings()  # its width is in deviations of the error
    trace_decay: float = 0.0  # lambda, for `lsq` and `lspi`
    residual: float = 0.0  # for the same: 0 finds the fixed point, and 1 the least Bellman residual


PLAIN = Method()


def lstd(
    features: Array,
    next_features: Array,
    rewards: Array,
    discounts: ArrayLike,
    trace_decay: float = 0.0,
    follows: ArrayLike = False,
    ridge: float = 1e-12,
) -> Doubles:
    """LSTD(lambda): the weights of the value function of the policy that made the steps.

    `discounts` is 0 where a step ended in a terminal state. `follows` marks a row that continues the last.
    """
    discounts = np.broadcast_to(np.asarray(discounts, float), len(features))
    traces = np.array(features, np.float64, order="C")
    _accumulate(traces, _decays(discounts, follows, trace_decay), np.zeros(traces.shape[1]))
    matrix = traces.T @ (features - discounts[:, None] * next_features) / len(features)
    return np.linalg.solve(matrix + ridge * np.eye(len(matrix)), traces.T @ rewards / len(features))


def lsq(q: QuadraticQ, samples: Samples, next_actions: Array, method: Method = PLAIN) -> QuadraticQ:
    """LSQ: the Q function of the policy that takes `next_actions`.

    A w = b is solved as a correction to `q`, so that rounding in A does not build up over iterations.
    `q` also gives the errors that a loss weighs, and the values that are out of range.
    """
    next_values = q.values(samples.next_features, next_actions)
    errors = _errors(q, samples, next_values, method)
    weights, ignored = _robustness(errors, method)
    decays, precision = (
        _decays(samples.discounts, samples.follows, method.trace_decay),
        samples.features.dtype,
    )
    # A value that is held at a limit is a constant: it moves from A to b.
    onward = (samples.discounts * (next_values == np.clip(next_values, *method.value_range))).astype(
        precision
    )
    matrix, trace = _ridge_matrix(q, method), np.zeros(len(q.weights), precision)
    pull = -method.ridge * q.weights
    for rows in _chunks(samples):
        traces = q.design(samples.features[rows], samples.actions[rows])
        ahead = q.design(samples.next_features[rows], next_actions[rows])
        ahead *= onward[rows, None]
        differences = traces - ahead
        differences *= weights[rows, None].astype(precision)
        if method.trace_decay:
            _accumulate(traces, decays[rows], trace)
        ahead *= method.residual
        traces -= ahead
        matrix += traces.T @ differences / len(errors)
        pull += (weights[rows] * (errors[rows] - ignored[rows])).astype(precision) @ traces / len(errors)
    return _finished(q, q.weights + np.linalg.solve(matrix, pull), samples, method)


def lspi(q: QuadraticQ, samples: Samples, method: Method = PLAIN) -> Iterator[QuadraticQ]:
    """Each Q function of policy iteration from `q`, without end: it can oscillate, so cap the iterations."""
    while True:
        q = lsq(q, samples, q.greedy(samples.next_features, samples.next_masks), method)
        yield q


def fqi(q: QuadraticQ, samples: Samples, method: Method = PLAIN) -> Iterator[QuadraticQ]:
    """Each Q function of fitted Q iteration from `q`, without end. Rows weigh 1 / the behaviour's density."""
    evening = np.ones(len(samples.rewards)) / samples.densities
    evening /= evening.mean()
    for backup in itertools.count():
        errors = _errors(q, samples, q.best_values(samples.next_features, samples.next_masks), method)
        if backup == 0 or (method.loss.loss != "squared" and backup % _REWEIGHT_EVERY == 0):
            weights, ignored = _robustness(errors, method)
            weights *= evening
            inverse = np.linalg.inv(_gram(q, samples, weights) + _ridge_matrix(q, method))
        pull = q.correlation(samples.features, samples.actions, weights * (errors - ignored)) / len(errors)
        q = _finished(q, q.weights + inverse @ (pull - method.ridge * q.weights), samples, method)
        yield q


def regress(q: QuadraticQ, samples: Samples, targets: Array, method: Method = PLAIN) -> QuadraticQ:
    """The Q function of `q`'s form that is nearest to `targets`: this carries values over to new features."""
    matrix = _gram(q, samples, np.ones(len(targets))) + _ridge_matrix(q, method)
    pull = q.correlation(samples.features, samples.actions, targets) / len(targets)
    return _finished(q, np.linalg.solve(matrix, pull), samples, method)


def _chunks(samples: Samples) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, len(samples.rewards), _CHUNK))


def _gram(q: QuadraticQ, samples: Samples, weights: Doubles) -> Doubles:
    gram = np.zeros((len(q.weights),) * 2)
    for rows in _chunks(samples):
        design = q.design(samples.features[rows], samples.actions[rows])
        design *= np.sqrt(weights[rows, None]).astype(design.dtype)
        gram += design.T @ design
    return gram / len(weights)


def _ridge_matrix(q: QuadraticQ, method: Method) -> Doubles:
    return np.diag(np.full(len(q.weights), method.ridge, float))


def _errors(q: QuadraticQ, samples: Samples, next_values: Doubles, method: Method) -> Doubles:
    targets = samples.rewards + samples.discounts * np.clip(next_values, *method.value_range)
    return targets - q.values(samples.features, samples.actions)


def _robustness(errors: Doubles, method: Method) -> tuple[Doubles, Doubles]:
    unit = float(errors.std()) or 1.0
    weights, ignored = reweighting(errors, *loss_of(method.loss, unit), floor=0.01 * unit)
    return weights / weights.mean(), ignored


def _finished(q: QuadraticQ, weights: Array, samples: Samples, method: Method) -> QuadraticQ:
    if not np.isfinite(weights).all():
        raise np.linalg.LinAlgError("The weights have diverged.")
    q = replace(q, weights=weights)
    slopes = q.slopes(samples.features[:: len(samples.features) // 512 + 1])[:, : q.actions.continuous]
    usual = float(np.abs(slopes).mean()) if slopes.size else 0.0
    return replace(q, least_curvature=method.softness * usual)


def _decays(discounts: Array, follows: ArrayLike, trace_decay: float) -> Doubles:
    """What is left in each row of the trace of the row before."""
    return trace_decay * np.concatenate([[0.0], discounts[:-1]]) * np.asarray(follows)


@kernel
def _accumulate(rows: Array, decays: Doubles, trace: Array) -> None:
    """Replace rows of features by their traces, going on from `trace`."""
    for row in range(len(rows)):
        for i in range(len(trace)):
            trace[i] = rows[row, i] + decays[row] * trace[i]
            # Tiles' traces would decay into subnormal numbers, which are many times slower.
            rows[row, i] = trace[i] = trace[i] if abs(trace[i]) > 1e-30 else 0.0
