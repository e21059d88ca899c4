"""SARSA(lambda) and Q-learning, in a table or on features: one rule, w += step psi(error) trace."""

import numpy as np

from gamebots.arrays import Array, Bytes, Doubles, Floats, Ints
from gamebots.compiled import kernel
from gamebots.learners.classic.base import ClassicLearner, LinearLearner, TableLearner
from gamebots.learners.classic.moves import AFTER, BEFORE, NO_ACTION, Moves
from gamebots.learners.classic.settings import (
    Binning,
    Discounting,
    Exploring,
    Hoping,
    Levels,
    Stepping,
    TraceKind,
    combine,
)
from gamebots.learners.classic.traces import Traces, follow, mark
from gamebots.learners.classic.values import best_action, value
from gamebots.losses import SQUARED, LinearSettings, loss_of, psi

TD_GROUPS = Discounting, Stepping, Exploring, Hoping, Levels
# A table generalises nothing, so it needs more steps before it settles down than features do.
TABLE_DECAYS = {"step_half_life": 100_000.0, "exploration_half_life": 50_000.0}
FEATURE_DECAYS = {"step_half_life": 50_000.0, "exploration_half_life": 20_000.0}


@kernel
def td_error(
    weights: Floats, move: np.void, allowed: Bytes, indices: Ints, values: Floats
) -> tuple[float, int]:
    """The error of one move, and the next action that it assumes: the one taken if known, else the best."""
    next_action = move["next_action"]
    if next_action == NO_ACTION:
        next_action = best_action(weights, indices[AFTER], values[AFTER], allowed[AFTER])
    target = move["reward"] + move["discount"] * value(weights, indices[AFTER], values[AFTER], next_action)
    return target - value(weights, indices[BEFORE], values[BEFORE], move["action"]), next_action


@kernel
def squared_length(values: Floats) -> float:
    """Dividing a step size by this makes it a share of the error, whatever the features."""
    total = 1e-12
    for j in range(len(values)):
        total += values[j] * values[j]
    return total


@kernel
def _learn(
    weights: Floats, flat_weights: Floats, facts: Array, allowed: Bytes, indices: Ints, values: Floats,
    marked: Ints, marks: Floats, traces: Traces, step: float, trace_decay: float, replacing: bool,
    on_policy: bool, loss: int, parameter: float, errors: Doubles,
) -> None:  # fmt: skip
    for t in range(len(facts)):
        move, here, amounts = facts[t], indices[t, BEFORE], values[t, BEFORE]
        life, action = move["life"], move["action"]
        errors[t] = td_error(weights, move, allowed[t], indices[t], values[t])[0]
        fading = trace_decay * move["carried"]
        if fading and not on_policy:  # Watkins: what follows an exploring action says nothing of the best one
            best = best_action(weights, here, amounts, allowed[t, BEFORE])
            fading *= value(weights, here, amounts, action) >= value(weights, here, amounts, best)
        mark(traces, life, fading, replacing, marked[t, BEFORE], marks[t, BEFORE], action, weights.shape[1])
        follow(traces, life, flat_weights, step / squared_length(amounts) * psi(errors[t], loss, parameter))


class TemporalDifference(ClassicLearner):
    def begin(self) -> None:
        settings = self.settings
        self._trace_decay = float(getattr(settings, "trace_decay", 0))
        usual_decay = self.discount * self._trace_decay
        self._traces = Traces.empty(self.weights.size, self.marks_per_move(), usual_decay)
        self._loss = loss_of(settings) if hasattr(settings, "loss") else (SQUARED, 0.0)
        binary = getattr(settings, "features", "tiles") == "tiles"
        self._replacing = binary and getattr(settings, "traces", "replacing") == "replacing"
        # Dense features overlap from step to step, so their trace is that many times as long as they are.
        self._damping = 1.0 if binary else max(1 - usual_decay, 0.01)

    def marks_per_move(self) -> int:
        return self.features.active

    def update(self, moves: Moves) -> None:
        described = self.describe(moves)
        self.back_up(moves, described, described)

    def back_up(self, moves: Moves, read: tuple[Ints, Floats], written: tuple[Ints, Floats]) -> Doubles:
        """Apply the rule, with values from features `read` and traces on those `written`. Gives errors."""
        self._traces = self._traces.for_lives(self.maker.lives)
        weights, errors = self.weights, np.empty(len(moves.facts))
        _learn(
            weights, weights.reshape(-1), moves.facts, moves.allowed, *read, *written, self._traces,
            self.step_size * self._damping, self._trace_decay, self._replacing, self.on_policy, *self._loss,
            errors,
        )  # fmt: skip
        return errors


class Sarsa(TemporalDifference, TableLearner):
    summary = "On-policy, in a table: learns a path that is safe while it still explores"
    settings_type = combine(*TD_GROUPS, Binning, step_size=0.4, **TABLE_DECAYS)
    on_policy = True


class SarsaLambda(Sarsa):
    summary = "SARSA in a table, with traces: for few inputs and late rewards"
    settings_type = combine(*TD_GROUPS, Binning, TraceKind, **TABLE_DECAYS)


class QLearning(TemporalDifference, TableLearner):
    summary = "Off-policy, in a table: learns the best path while it explores, or while it watches"
    settings_type = combine(*TD_GROUPS, Binning, TraceKind, trace_decay=0.0, step_size=0.4, **TABLE_DECAYS)


_LINEAR = combine(*TD_GROUPS, TraceKind, LinearSettings, **FEATURE_DECAYS)


class LinearSarsa(TemporalDifference, LinearLearner):
    summary = (
        "SARSA(lambda) on tiles or any other features and loss: the classic pick for a few smooth inputs"
    )
    settings_type = _LINEAR
    on_policy = True


class LinearQ(TemporalDifference, LinearLearner):
    summary = (
        "Gradient TD towards the best action, Q(lambda), on any features and loss: fast, but can diverge"
    )
    settings_type = _LINEAR
