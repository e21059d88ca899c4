"""The steps that `lspi` and `fqi` solve over."""

import numpy as np

from gamebots.arrays import Floats
from gamebots.spaces import Spaces
from gamebots.steps import LIFE, Steps, record_width


class _Ring:
    def __init__(self, capacity: int, width: int) -> None:
        self._records = np.empty((capacity, width), np.float32)
        self._added = 0

    def add(self, records: Floats) -> None:
        capacity = len(self._records)
        records = records[-capacity:]
        self._records[(self._added + np.arange(len(records))) % capacity] = records
        self._added += len(records)

    def newest(self, count: int) -> Floats:
        capacity = len(self._records)
        return self._records[np.arange(max(self._added - min(count, capacity), 0), self._added) % capacity]


class Experience:
    """The newest steps. A person's may take a quarter of the room, and yield only to newer ones of theirs."""

    def __init__(self, spaces: Spaces, capacity: int) -> None:
        self._spaces, self._capacity = spaces, capacity
        self._own, self._shown = (_Ring(room, record_width(spaces)) for room in (capacity, capacity // 4))

    def add(self, steps: Steps, own: bool = True) -> None:
        """Without `own`, only a person's steps are kept."""
        records = steps.records
        if (human := steps.human).any():
            self._shown.add(records[human])
            records = records[~human]
        if own:
            self._own.add(records)

    def by_life(self) -> Steps:
        """A copy, with each life's steps together and in order."""
        shown = self._shown.newest(self._capacity)
        records = np.concatenate([shown, self._own.newest(self._capacity - len(shown))])
        return Steps(self._spaces, records[np.argsort(records[:, LIFE], kind="stable")])
