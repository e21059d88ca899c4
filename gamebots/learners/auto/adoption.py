"""Hands an actor that another learner trained to `auto`, which can go on learning from few steps."""

from collections.abc import Sequence
from typing import cast

from gamebots.botfile import StoredBot
from gamebots.game import Game
from gamebots.headless import Training
from gamebots.learners.auto.learner import Auto
from gamebots.learners.auto.policy import AutoPolicy
from gamebots.learners.auto.updates import Pace
from gamebots.steps import Steps

_ROUNDS = 4


class _Onlooker(Auto):
    """Fits its critic to an actor that it leaves alone."""

    @property
    def _missing(self) -> float:
        return 0.0

    def _remember(self, steps: Steps, fresh: bool) -> None:
        super()._remember(steps, fresh=False)  # new scaling would change what the actor does

    def _pace(self) -> Pace:
        return super()._pace()._replace(actor_rate=0.0)


def adopt(donor: StoredBot, games: Sequence[Game], steps: int) -> StoredBot:
    """An `auto` bot that plays as the donor does, with a critic from that many steps of these games."""
    card = donor.card
    settings = {name: card.settings[name] for name in ("hidden", "history", "weights")}
    bot = StoredBot.blank(card.spaces, "auto", settings, card.seed)
    for name in ("actor", "moments"):
        bot.policy.tensors[name][:] = donor.policy.tensors[name]
    bot.state["actor"][:] = donor.policy.tensors["actor"]
    bot.card.steps, bot.card.updates = card.steps, card.updates
    learner = _Onlooker(cast(AutoPolicy, bot.policy), bot.state, card.seed)
    for seed, game in enumerate(_ROUNDS * list(games), card.seed):
        training = Training(game, learner, seed)
        training.advance(steps / (_ROUNDS * len(games)))
        bot.card.steps += training.outcome.steps
        bot.card.updates += training.outcome.updates
    return bot
