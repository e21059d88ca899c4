"""A bot's stored steps: its newest, and a person's demonstrations, which later play does not push out."""

from pathlib import Path

import numpy as np

from gamebots.arrays import Floats
from gamebots.spaces import Spaces
from gamebots.steps import FOLLOWS, HUMAN, Steps, record_width
from gamebots_server.experience import Experience


class Memories:
    def __init__(self, folder: Path, spaces: Spaces, capacity: int) -> None:
        self._spaces = spaces
        self._newest = Experience(folder, record_width(spaces), capacity)
        self._shown = Experience(folder, record_width(spaces), capacity // 4, "demonstrations")

    def read(self) -> Floats:
        """Oldest first: the demonstrations that have left the newest steps, then those steps."""
        newest, shown = self._newest.read(), self._shown.read()
        older = len(shown) - np.count_nonzero(newest[:, HUMAN])
        if older <= 0:
            return newest
        steps = Steps(self._spaces, np.concatenate([shown[:older], newest]))
        # The bot's own steps between two demonstrations are gone, so those do not follow each other.
        order = np.argsort(steps.life, kind="stable")
        steps.records[order[1:], FOLLOWS] *= (steps.obs[order[1:]] == steps.next_obs[order[:-1]]).all(axis=1)
        return steps.records

    def append(self, records: Floats) -> None:
        self._newest.append(records)
        if records[:, HUMAN].any():
            self._shown.append(records[records[:, HUMAN] != 0])

    def flush(self) -> None:
        self._shown.flush()
        self._newest.flush()
