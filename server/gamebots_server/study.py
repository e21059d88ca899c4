"""A stored bot while it learns. Whoever holds one has claimed the bot."""

import copy
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gamebots.botfile import StoredBot, bot_content, read_bot
from gamebots.errors import GamebotsError
from gamebots.steps import Steps
from gamebots_server.charts import RECENT_LIVES, Charts
from gamebots_server.home import BOT_FILE, store
from gamebots_server.memories import Memories

SAVE_SECONDS = 3.0


class Diverged(GamebotsError):
    pass


class Study:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        bot = read_bot(folder / BOT_FILE)
        self.card, self.learner = bot.card, bot.learner()
        self._experience = Memories(folder, bot.policy.spaces, self.learner.capacity)
        if self.learner.capacity and len(recalled := self._experience.read()):
            self.learner.recall(Steps(bot.policy.spaces, recalled))
        self._charts = Charts(folder / "tensorboard", bot.policy.spaces)
        self.saved_at = time.monotonic()

    def note(self, steps: Steps, *parts: Mapping[str, float]) -> None:
        """Keep and count steps that the learner is given. `parts` are sums of their reward's parts."""
        self._experience.append(steps.records)
        self.card.steps += len(steps)
        if newest := self._charts.note(steps, self.card.steps, parts):
            self.card.returns = (self.card.returns + newest)[-RECENT_LIVES:]

    def snapshot(self) -> StoredBot:
        """A copy of the policy and the learner's state as they are now."""
        return StoredBot(self.card, self.learner.policy.copy(), copy.deepcopy(self.learner.state))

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
        store(self._folder, bot_content(StoredBot(self.card, self.learner.policy, self.learner.state)))
        self._experience.flush()
        self._charts.write()
