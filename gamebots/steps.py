"""The step record that every learner is fed."""

import numpy as np

from gamebots.arrays import Floats, Ints
from gamebots.game import TERMINATED
from gamebots.spaces import Spaces

# The leading columns of a record. Observation, action, next observation, mask and next mask follow.
LIFE, FOLLOWS, REWARD, ENDING, HUMAN, DENSITY, VERSION, DURATION = range(8)
HEAD = 8


def record_width(spaces: Spaces) -> int:
    return HEAD + 2 * spaces.size + spaces.action_size + 2 * spaces.options


class Steps:
    """Steps in the order that they happened, with many lives interleaved.

    They are one float32 matrix, so they go to a pipe, a file or a kernel as they are. Every value is
    finite, and every action is inside the bounds.
    """

    def __init__(self, spaces: Spaces, records: Floats) -> None:
        self.spaces = spaces
        self.records = records

    def __len__(self) -> int:
        return len(self.records)

    @property
    def life(self) -> Ints:
        """A small number that no other living agent of this bot has. Later lives reuse it."""
        return self.records[:, LIFE].astype(np.int64)

    @property
    def follows(self) -> np.typing.NDArray[np.bool_]:
        """False at the start of a life and after a gap: what came before under that number is truncated."""
        return self.records[:, FOLLOWS] != 0

    @property
    def reward(self) -> Floats:
        return self.records[:, REWARD]

    @property
    def ending(self) -> Floats:
        return self.records[:, ENDING]

    @property
    def terminated(self) -> np.typing.NDArray[np.bool_]:
        return self.ending == TERMINATED

    @property
    def human(self) -> np.typing.NDArray[np.bool_]:
        return self.records[:, HUMAN] != 0

    @property
    def density(self) -> Floats:
        """What the policy gave as `Turn.density`; 0 if it gave none, or another action was applied."""
        return self.records[:, DENSITY]

    @property
    def version(self) -> Floats:
        """The `Policy.version` that acted, modulo 2**24."""
        return self.records[:, VERSION]

    @property
    def duration(self) -> Floats:
        """In decisions, and 1 unless the game sends `dt`. What follows counts `discount ** duration`."""
        return self.records[:, DURATION]

    @property
    def obs(self) -> Floats:
        return self._columns(0, self.spaces.size)

    @property
    def action(self) -> Floats:
        """As applied, in the game's units."""
        return self._columns(self.spaces.size, self.spaces.action_size)

    @property
    def next_obs(self) -> Floats:
        return self._columns(self.spaces.size + self.spaces.action_size, self.spaces.size)

    @property
    def mask(self) -> Floats:
        return self._columns(2 * self.spaces.size + self.spaces.action_size, self.spaces.options)

    @property
    def next_mask(self) -> Floats:
        return self.records[:, self.records.shape[1] - self.spaces.options :]

    def _columns(self, start: int, count: int) -> Floats:
        return self.records[:, HEAD + start : HEAD + start + count]
