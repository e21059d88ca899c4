"""The shipped bots that grow by self-play. A character goes on from its game's plain bot, with weights."""

import numpy as np

from gamebots.botfile import StoredBot
from gamebots_server.cli.contest_options import read_named_bot
from gamebots_server.home import Home
from gamebots_server.testing import Lab

# A small network learns quickly in live play, and the characters' weights suit these settings.
_SETTINGS = {"hidden": 64, "entropy": 0.001, "trace": 0.85, "rate": 0.002, "drift": 0.005, "epochs": 2}
# The options of `selfplay` for each game's plain bot.
PLAIN = {
    "tennis": {"seed": 1, "steps": 60_000_000, "settings": _SETTINGS | {"least_noise": 0.02}},
    "arena": {"seed": 0, "steps": 22_000_000, "settings": _SETTINGS, "without": "pro"},
}
# For each character, its further steps and its weights.
CHARACTERS = {
    "tennis": {
        "baseliner": (2_000_000, {"baseline": 10}),
        "net-player": (8_000_000, {"net": 12, "approach": 0, "recovery": 0}),
    },
    "arena": {
        # A death ends a life's rewards, so a bot fears it even at a weight of 0.
        "aggressive": (6_000_000, {"kill": 3, "damage_dealt": 3, "death": -10, "damage_taken": -3}),
        "evasive": (4_000_000, {"death": 8, "damage_taken": 8}),
        "collector": (
            9_000_000,
            {"healing": 12, "ammunition": 50, "firing": 8, "kill": 0, "damage_dealt": 0},
        ),
    },
}
_LEAST_SPREAD = 0.3  # a grown bot hardly explores, and a character has new habits to find


def plain_bot(home: Home, game: str) -> StoredBot:
    """The best snapshot of its league."""
    _grow(home, game, game, **PLAIN[game])
    return home.read(game)


def character(home: Home, game: str, name: str) -> StoredBot:
    """The last snapshot: ratings follow results, so the best is likely to be the one with no character."""
    (steps, weights), bot = CHARACTERS[game][name], f"{game}-{name}"
    parent = plain_bot(home, game)
    if not home.has(bot):
        parent.card.steps, parent.card.settings["weights"] = 0, weights
        parent.policy.tensors["spread"] = np.maximum(parent.policy.tensors["spread"], _LEAST_SPREAD)
        home.create(bot, parent)
    return read_named_bot(home, f"{bot}@{_grow(home, game, bot, steps)}")


def _grow(home: Home, game: str, bot: str, steps: int, **options: object) -> int:
    """Play as much as the bot still lacks of these steps. Returns the number of its last snapshot."""
    lab = Lab(home.path)
    begun = home.has(bot) and (home.folder(bot) / "league").exists()
    played = lab.command("bots", "snapshots", bot)[-1]["steps"] if begun else 0
    if played < steps:
        lab.command("selfplay", game, bot=bot, steps=steps - played, **options)
    return len(lab.command("bots", "snapshots", bot))
