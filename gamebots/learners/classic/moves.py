"""Steps as the classic rules want them: with finite actions, the action taken next, or in whole episodes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gamebots.arrays import Array, Bytes, Doubles, Floats, Ints
from gamebots.compiled import kernel
from gamebots.game import GOING, TERMINATED
from gamebots.learners.classic.discretiser import FiniteActions, allow, nearest_action
from gamebots.spaces import Spaces
from gamebots.steps import DURATION, ENDING, FOLLOWS, HEAD, HUMAN, LIFE, REWARD, Steps, record_width

NO_ACTION = -1
BEFORE, AFTER = 0, 1

FACTS = np.dtype(
    [
        ("life", np.int64),
        ("action", np.int64),
        ("next_action", np.int64),  # NO_ACTION where none was taken, or none was waited for
        ("reward", np.float64),
        ("discount", np.float64),  # for the time that the move took; 0 into a terminal state
        ("carried", np.float64),  # the discount of the move before, by which traces fade; 0 after a break
        ("last", np.bool_),  # of an unbroken run of steps
        ("shown", np.bool_),  # by a person
    ],
    align=True,
)


class Moves(NamedTuple):
    """After `facts`, each array is indexed by move, then by BEFORE or AFTER."""

    facts: Array
    obs: Floats
    applied: Floats  # the actions in the game's units
    allowed: Bytes  # per finite action


def with_room(table: Array, lives: int) -> Array:
    """A table with a row for each life, which is `table` itself if that is long enough."""
    if lives <= len(table):
        return table
    return np.concatenate([table, np.zeros((2 * lives - len(table), *table.shape[1:]), table.dtype)])


class MoveMaker:
    """With `waits`, a step is held back until its life's next step shows which action really followed."""

    def __init__(self, spaces: Spaces, actions: FiniteActions, discount: float, waits: bool) -> None:
        self._spaces, self._actions, self._discount, self._waits = spaces, actions, float(discount), waits
        # For each life: a record, 1 if that is there, and the discount of its last move.
        self._held = np.zeros((0, record_width(spaces) + 2), np.float32)

    @property
    def lives(self) -> int:
        """Every life's number so far is below this."""
        return len(self._held)

    def make(self, records: Floats) -> Moves:
        self._held = with_room(self._held, int(records[:, LIFE].max()) + 1)
        room, spaces, actions = len(records) * (1 + self._waits), self._spaces, self._actions
        facts = np.empty(room, FACTS)
        obs = np.empty((room, 2, spaces.size), np.float32)
        applied = np.empty((room, 2, spaces.action_size), np.float32)
        allowed = np.empty((room, 2, len(actions.table)), np.uint8)
        count = _make(
            records, self._held, self._waits, self._discount, actions.axes, actions.needs, spaces.options,
            facts, obs, applied, allowed,
        )  # fmt: skip
        return Moves(facts[:count], obs[:count], applied[:count], allowed[:count])


@kernel
def _make(
    records: Floats, held: Floats, waits: bool, discount: float, axes: Doubles, needs: Ints, options: int,
    facts: Array, obs: Floats, applied: Floats, allowed: Bytes,
) -> int:  # fmt: skip
    size, action_size, width = obs.shape[2], applied.shape[2], records.shape[1]
    action_at, count = HEAD + size, 0
    for row in range(len(records)):
        record = records[row]
        kept = held[int(record[LIFE])]
        keeping = waits and record[ENDING] == GOING
        # First the life's held step, if it has one; then this one, unless it is held in turn.
        for newer in range(0 if kept[width] else 1, 1 if keeping else 2):
            step = record if newer else kept
            for i in range(size):
                obs[count, BEFORE, i] = step[HEAD + i]
                obs[count, AFTER, i] = step[action_at + action_size + i]
            for i in range(action_size):
                applied[count, BEFORE, i] = step[action_at + i]
                applied[count, AFTER, i] = record[action_at + i]
            for side in range(2):
                allow(needs, step[width - (2 - side) * options :], allowed[count, side])
            move, joined = facts[count], not newer and record[FOLLOWS] != 0
            move["life"], move["reward"] = int(step[LIFE]), step[REWARD]
            move["action"] = nearest_action(axes, applied[count, BEFORE])
            move["next_action"] = nearest_action(axes, applied[count, AFTER]) if joined else NO_ACTION
            move["discount"] = 0.0 if step[ENDING] == TERMINATED else discount ** step[DURATION]
            move["carried"], kept[width + 1] = kept[width + 1] * step[FOLLOWS], move["discount"]
            move["last"], move["shown"] = step[ENDING] != GOING if newer else not joined, step[HUMAN] != 0
            count += 1
        kept[width] = keeping
        for i in range(width if keeping else 0):
            kept[i] = record[i]
    return count


class Episodes:
    """Sorts interleaved steps into each life's unbroken runs, of at most `longest` steps.

    A run also ends where a person takes over or hands back, so that a demonstration need not wait.
    """

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._open: defaultdict[int, list[Floats]] = defaultdict(list)

    def finished_by(self, steps: Steps) -> Iterator[Floats]:
        marks = steps.records[:, [LIFE, FOLLOWS, ENDING, HUMAN]].astype(int).tolist()
        for record, (life, follows, ending, human) in zip(steps.records, marks, strict=True):
            if life in self._open and (not follows or human != self._open[life][0][HUMAN]):
                yield np.array(self._open.pop(life))
            self._open[life].append(record)
            if ending != GOING or len(self._open[life]) >= self._longest:
                yield np.array(self._open.pop(life))

    def all_of(self, steps: Steps) -> list[Floats]:
        """The unfinished runs too."""
        return [*self.finished_by(steps), *map(np.array, self._open.values())]
