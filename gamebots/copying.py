"""A new bot that starts as a copy of another."""

import copy
from collections.abc import Mapping
from typing import Any

import msgspec

from gamebots.botfile import StoredBot
from gamebots.errors import Refused

# The tensors fit any value of these.
_FREE_SETTINGS = {"weights", "curiosity", "attention", "discount", "updates", "practice", "hold"}


def copy_of(bot: StoredBot, settings: Mapping[str, Any], seed: int) -> StoredBot:
    """With the same tensors, and its own settings where given."""
    card = bot.card
    given = {name: value for name, value in settings.items() if value is not None}
    new = StoredBot.blank(card.spaces, card.learner, card.settings | given, seed)
    old = msgspec.to_builtins(bot.policy.settings)
    for name, value in new.card.settings.items():
        if name not in _FREE_SETTINGS and value != old[name]:
            raise Refused("bad_settings", f"{name} is {value!r}, but a copy must keep {old[name]!r}.")
    tensors, state = copy.deepcopy((bot.policy.tensors, bot.state))
    new.card.steps, new.card.updates = card.steps, card.updates
    return StoredBot(new.card, type(bot.policy)(new.policy.spaces, new.policy.settings, tensors), state)
