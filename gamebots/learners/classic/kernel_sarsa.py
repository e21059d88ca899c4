"""Kernel SARSA(lambda), after Robards, Sunehag, Sanner and Marthi (2011).

Values and traces are sums of Gaussian kernels on a dictionary of visited states and actions. A visit that
the dictionary can nearly express is projected onto it, and any other is added.
"""

from collections import defaultdict
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from gamebots.arrays import Doubles, Tensors
from gamebots.features import Features
from gamebots.features.encoding import COUNT
from gamebots.learner import Settings
from gamebots.learners.classic.moves import AFTER, BEFORE, NO_ACTION, Moves
from gamebots.learners.classic.settings import Tracing, combine
from gamebots.learners.classic.td import FEATURE_DECAYS, TD_GROUPS
from gamebots.learners.classic.units import Growing, GrowingLearner, scaled_points, unit_width
from gamebots.spaces import Spaces


class _Sparsity(Settings, frozen=True):
    novelty: Annotated[
        float, Meta(ge=0.001, lt=1, description="A visit is added if projecting it loses more than this.")
    ] = 0.1


class KernelSarsa(GrowingLearner):
    summary = "SARSA(lambda) on a dictionary of kernels that it grows: no features to choose, little memory"
    settings_type = combine(*TD_GROUPS, Tracing, Growing, _Sparsity, step_size=0.1, **FEATURE_DECAYS)

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        tensors, _ = super().make_tables(spaces, settings, features)
        return tensors, {"unit_actions": np.full(features.active, NO_ACTION)}

    def begin(self) -> None:
        self._sharpness = 0.5 / unit_width(self.spaces, self.settings) ** 2
        self._traces: defaultdict[int, Doubles] = defaultdict(lambda: np.zeros(self.features.active))
        # The kernel is 0 between actions, so each has its own units and the inverse of their Gram matrix.
        owners, actions = self.state["unit_actions"], self.weights.shape[1]
        np.clip(owners, NO_ACTION, actions - 1, out=owners)
        self._members = [np.flatnonzero(owners[: self.features.size] == action) for action in range(actions)]
        self._inverses = []
        for members in self._members:
            gram = [self._kernels(centre)[members] for centre in self.features.table[:-1, members].T]
            self._inverses.append(np.linalg.pinv(np.reshape(gram, (len(members),) * 2).astype(float)))

    def _kernels(self, point: Doubles) -> Doubles:
        """Between a point and each unit, after a 1 for the constant."""
        away = self.features.table[:-1, : self.features.size] - point[:, None].astype(float)
        kernels = np.exp(-self._sharpness * np.einsum("ij,ij->j", away, away))
        kernels[0] = 1
        return kernels

    def update(self, moves: Moves) -> None:
        points, owners = scaled_points(self.features, moves.obs), self.state["unit_actions"]
        step, trace_decay = self.step_size, self.settings.trace_decay
        for t, (life, action, next_action, reward, discount, carried, *_) in enumerate(moves.facts.tolist()):
            weights, here = self.weights[: self.features.size], self._kernels(points[t, BEFORE])
            ahead = self._kernels(points[t, AFTER]) @ weights
            onward = (
                ahead[moves.allowed[t, AFTER] != 0].max() if next_action == NO_ACTION else ahead[next_action]
            )
            error = reward + discount * onward - here @ weights[:, action]

            trace, members = self._traces[life], self._members[action]
            trace *= trace_decay * carried
            projection = self._inverses[action] @ here[members]
            lost = 1 - here[members] @ projection
            if lost > self.settings.novelty and self.features.size < self.features.active:
                trace[self._add_unit(points[t, BEFORE], action, projection, lost)] = 1
            else:
                trace[members] += projection
            count = self.features.size
            self.weights[np.arange(1, count), owners[1:count]] += step * error * trace[1:count]

    def _add_unit(self, point: Doubles, action: int, projection: Doubles, lost: float) -> int:
        unit = self.features.size
        self.features.table[:, unit] = *point, self._sharpness
        self.features.form[COUNT] += 1
        self.state["unit_actions"][unit] = action
        self._members[action] = np.append(self._members[action], unit)
        border = np.append(projection, -1)
        self._inverses[action] = np.pad(self._inverses[action], (0, 1)) + np.outer(border, border) / lost
        return unit
