"""gamebots play"""

import secrets
from typing import Annotated

import typer

from gamebots.botfile import read_bot
from gamebots.errors import GamebotsError
from gamebots.game import Play
from gamebots_server import shelf
from gamebots_server.cli.common import (
    BotOption,
    GameArgument,
    HomeOption,
    LearnerOption,
    WithOption,
    default_bot_name,
    game_and_options,
)
from gamebots_server.home import Home


def play(
    game: GameArgument,
    bot: BotOption = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start a blank bot, beside your usual one.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Let a scripted player take your place.")] = False,
    learner: LearnerOption = None,
    server: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this running server.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**62, help="Seeds the game.")] = None,
    options: WithOption = None,
    home: HomeOption = None,
) -> None:
    """Play in a window, against a bot that learns as you play."""
    info, game_options = game_and_options(game, options)
    if info.play is None:
        raise GamebotsError(f"{game} has no window. To train a bot on it: gamebots train {game}")
    bots = Home(home)
    name = bot or "-".join(filter(None, [default_bot_name(game), learner, "fresh" if fresh else None]))
    if fresh and bots.has(name):
        shelf.remove(bots, name, "reset")
        print(f"The old {name!r} is in the trash. To bring it back: gamebots bots undo{bots.option}")
    if not (fresh or learner or bots.has(name)) and info.shipped and info.shipped.exists():
        shelf.add(bots, name, read_bot(info.shipped))
    seed = secrets.randbits(31) if seed is None else seed
    info.play(Play(name, bots.path, game_options, server, learner, watch, seed))
