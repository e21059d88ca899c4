"""Eligibility traces: for each life, a short list of the weights that are still eligible."""

import math
from typing import NamedTuple

import numpy as np

from gamebots.arrays import Array, Floats, Ints
from gamebots.compiled import kernel
from gamebots.learners.classic.moves import with_room

_FADED = 1e-3  # a trace below this is dropped
_LONGEST = 1000  # steps, for traces that never fade
_MOST_ENTRIES = 2**16


class Traces(NamedTuple):
    keys: Array  # per life, places in the flattened weights, oldest first
    amounts: Floats
    counts: Ints
    incoming: Floats  # per weight, and zero between steps: it lets one pass merge new features in

    @classmethod
    def empty(cls, weights: int, active: int, decay: float) -> Traces:
        steps = math.log(_FADED) / math.log(min(max(decay, 1e-9), 1 - 1e-9))
        room = active + min(weights, _MOST_ENTRIES, active * math.ceil(min(steps, _LONGEST)))
        keys, amounts = np.zeros((0, room), np.int32), np.zeros((0, room), np.float32)
        return cls(keys, amounts, np.zeros(0, np.int64), np.zeros(weights, np.float32))

    def for_lives(self, lives: int) -> Traces:
        if lives <= len(self.counts):
            return self
        keys, amounts, counts = (with_room(table, lives) for table in self[:3])
        return Traces(keys, amounts, counts, self.incoming)


@kernel
def mark(
    traces: Traces, life: int, decay: float, replacing: bool, indices: Ints, values: Floats, action: int,
    actions: int,
) -> None:  # fmt: skip
    """e = decay e + f, or the larger of the two terms for a replacing trace."""
    keys, amounts, incoming = traces.keys[life], traces.amounts[life], traces.incoming
    for j in range(len(indices)):
        incoming[indices[j] * actions + action] += values[j]
    count, old = 0, traces.counts[life] if decay else 0
    for k in range(max(old + len(indices) - len(keys), 0), old):
        key, faded = keys[k], decay * amounts[k]
        amount = max(faded, incoming[key]) if replacing else faded + incoming[key]
        incoming[key] = 0
        if abs(amount) >= _FADED:
            keys[count], amounts[count] = key, amount
            count += 1
    for j in range(len(indices)):
        key = indices[j] * actions + action
        if incoming[key]:
            keys[count], amounts[count] = key, incoming[key]
            incoming[key] = 0
            count += 1
    traces.counts[life] = count


@kernel
def follow(traces: Traces, life: int, flat_weights: Floats, step: float) -> None:
    """w += step e."""
    for k in range(traces.counts[life]):
        flat_weights[traces.keys[life, k]] += step * traces.amounts[life, k]
