"""The steps that `auto` remembers, each with the return that its critic is fitted to."""

from typing import NamedTuple

import numpy as np

from gamebots.arrays import Doubles, Floats, Ints
from gamebots.compiled import kernel
from gamebots.game import GOING
from gamebots.scaling import observe
from gamebots.steps import ENDING, FOLLOWS, HEAD, HUMAN, LIFE

# Steps ever added; how many of those have a target; where the sweep has got to; demonstrations ever added;
# how many of those have left the ring.
ADDED, PRICED, CURSOR, SHOWN, SHOWN_LOST = range(5)


class Replay(NamedTuple):
    """A ring of step records, with continuous actions rescaled to [-1, 1]."""

    records: Floats
    successor: Ints  # the row of the same life's next step, or -1
    target: Doubles
    shown: Ints  # a ring of the rows that are demonstrations
    counts: Ints

    @classmethod
    def empty(cls, capacity: int, width: int) -> Replay:
        records = np.zeros((capacity, width), np.float32)
        successor, shown = np.zeros((2, capacity), np.int64)
        return cls(records, successor, np.zeros(capacity), shown, np.zeros(5, np.int64))


@kernel
def remember(
    replay: Replay, new: Floats, latest: Ints, bounds: Floats, choices: Ints, moments: Doubles, fresh: bool
) -> None:
    """`latest` holds, per life, the count at which its last step was added, or -1."""
    capacity, size = len(replay.records), moments.shape[1]
    for step in new:
        added, life = replay.counts[ADDED], int(step[LIFE])
        row = added % capacity
        record = replay.records[row]
        replay.counts[SHOWN_LOST] += record[HUMAN] != 0
        if step[HUMAN]:
            replay.shown[replay.counts[SHOWN] % capacity] = row
            replay.counts[SHOWN] += 1
        for i in range(len(record)):
            record[i] = step[i]
        for i in range(bounds.shape[1]):
            low, high = np.float64(bounds[0, i]), np.float64(bounds[1, i])
            record[HEAD + size + i] = (2.0 * step[HEAD + size + i] - low - high) / max(high - low, 1e-30)
        for i in range(len(choices)):  # a damaged file must not index outside the critic
            at = HEAD + size + bounds.shape[1] + i
            record[at] = min(max(record[at], 0), choices[i] - 1)
        if step[FOLLOWS] and latest[life] > max(added - capacity, -1):
            replay.successor[latest[life] % capacity] = row
        latest[life] = added if step[ENDING] == GOING else -1
        replay.successor[row] = -1
        replay.counts[ADDED] += 1
        if fresh:
            observe(moments, step[HEAD : HEAD + size])
