"""A stored bot while it learns. Whoever holds one has claimed the bot."""

import copy
import time
from pathlib import Path

import numpy as np

from gamebots.arrays import Doubles, Floats
from gamebots.botfile import StoredBot, read_bot, write_bot
from gamebots.compiled import kernel
from gamebots.errors import GamebotsError
from gamebots.game import GOING
from gamebots.steps import ENDING, FOLLOWS, LIFE, REWARD, Steps
from gamebots_server.home import BOT_FILE
from gamebots_server.memories import Memories

SAVE_SECONDS = 3.0
RECENT_LIVES = 20


class Diverged(GamebotsError):
    pass


class Study:
    def __init__(self, folder: Path) -> None:
        self._path = folder / BOT_FILE
        bot = read_bot(self._path)
        self.card, self.learner = bot.card, bot.learner()
        self._experience = Memories(folder, bot.policy.spaces, self.learner.capacity)
        if self.learner.capacity and len(recalled := self._experience.read()):
            self.learner.recall(Steps(bot.policy.spaces, recalled))
        self._running = np.zeros(2**17)  # each life's return so far; untouched pages cost nothing
        self._finished = np.zeros(RECENT_LIVES)
        self.saved_at = time.monotonic()

    def note(self, steps: Steps) -> None:
        """Keep and count steps that the learner is given."""
        self._experience.append(steps.records)
        self.card.steps += len(steps)
        if count := _add_up(steps.records, self._running, self._finished):
            newest = np.roll(self._finished, -count)[-min(count, RECENT_LIVES) :]
            self.card.returns = (self.card.returns + newest.tolist())[-RECENT_LIVES:]

    def snapshot(self) -> StoredBot:
        """A copy of the policy and the learner's state as they are now."""
        policy = self.learner.policy
        tensors, state = copy.deepcopy((policy.tensors, self.learner.state))
        return StoredBot(self.card, type(policy)(policy.spaces, policy.settings, tensors), state)

    def go_back_to(self, snapshot: StoredBot) -> None:
        """The counts and the stored experience stay as they are."""
        self.learner = snapshot.learner()
        self.save()

    def check_sane(self) -> None:
        for name, tensor in (self.learner.policy.tensors | self.learner.state).items():
            if tensor.dtype.kind == "f" and np.isnan(tensor).any():
                raise Diverged(f"The learner diverged: {name} is not a number. The last good save is kept.")

    @property
    def save_is_due(self) -> bool:
        return time.monotonic() - self.saved_at >= SAVE_SECONDS

    def save(self) -> None:
        self.check_sane()
        self.saved_at = time.monotonic()
        write_bot(self._path, StoredBot(self.card, self.learner.policy, self.learner.state))
        self._experience.flush()


@kernel
def _add_up(records: Floats, running: Doubles, finished: Doubles) -> int:
    """Returns how many lives ended. Their returns go round the ring `finished`, from its start."""
    count = 0
    for step in records:
        life = int(step[LIFE])
        running[life] = step[REWARD] + (running[life] if step[FOLLOWS] else 0.0)
        if step[ENDING] != GOING:
            finished[count % len(finished)] = running[life]
            count += 1
    return count
