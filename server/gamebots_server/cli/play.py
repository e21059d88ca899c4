"""gamebots play and gamebots teach"""

import contextlib
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from gamebots.botfile import read_bot
from gamebots.errors import GamebotsError, unknown
from gamebots.game import GameInfo, Play
from gamebots_assets import characters
from gamebots_server import shelf
from gamebots_server.cli.common import (
    BotOption,
    GameArgument,
    HomeOption,
    LearnerOption,
    WithOption,
    check_can_play,
    default_bot_name,
    game_and_options,
)
from gamebots_server.cli.contest_options import read_named_bot
from gamebots_server.home import Home


def _command(teaching: bool) -> Callable[..., None]:
    def command(
        game: GameArgument,
        bot: BotOption = None,
        fresh: Annotated[
            bool, typer.Option("--fresh", help="Start a blank bot, beside your usual one.")
        ] = False,
        character: Annotated[
            str | None, typer.Option(metavar="NAME", help="Start the bot as this shipped character.")
        ] = None,
        copy: Annotated[
            str | None, typer.Option(metavar="BOT", help="If --bot is new, start it as a copy of this bot.")
        ] = None,
        skill: Annotated[
            str,
            typer.Option(metavar="0..1|auto", help="The bot's skill against you; auto keeps the game even."),
        ] = "auto",
        watch: Annotated[
            bool, typer.Option("--watch", help="Let a scripted player take your place.", hidden=teaching)
        ] = False,
        learner: LearnerOption = None,
        server: Annotated[
            str | None, typer.Option(metavar="ADDRESS", help="Use this running server.")
        ] = None,
        seed: Annotated[int | None, typer.Option(min=0, max=2**62, help="Seeds the game.")] = None,
        options: WithOption = None,
        home: HomeOption = None,
    ) -> None:
        info, game_options = game_and_options(game, options)
        if info.play is None:
            raise GamebotsError(f"{game} has no window. To train a bot on it: gamebots train {game}")
        if teaching and watch:
            raise GamebotsError(f"teach puts you at the keys. To watch: gamebots play {game} --watch")
        starts = {
            "--fresh" if fresh else "--learner": fresh or learner,
            "--character": character,
            "--copy": copy,
        }
        if len(given := [option for option, value in starts.items() if value]) > 1:
            raise GamebotsError(f"{' and '.join(given)} each say how a new bot starts. Give one of them.")
        if copy and not bot:
            raise GamebotsError(f"Give the copy of {copy!r} a name of its own, with --bot NAME.")
        level, shipped = _read_skill(skill, game, info), _shipped(game, info, character)

        bots = Home(home)
        name = bot or "-".join(filter(None, [default_bot_name(game), character, learner, "fresh" * fresh]))
        if bots.has(name):
            if fresh:
                shelf.remove(bots, name, "reset")
                print(f"The old {name!r} is in the trash. To bring it back: gamebots bots undo{bots.option}")
            elif copy or (character and bot):
                print(f"{name!r} exists, so it goes on as it is.")
        elif copy:
            source = read_named_bot(bots, copy)
            check_can_play(copy, source, game, info.make(1, game_options).spaces)
            shelf.add_if_new(bots, name, source)
        elif shipped and not (fresh or learner):
            shelf.add_if_new(bots, name, read_bot(shipped))
        seed = secrets.randbits(31) if seed is None else seed
        info.play(
            Play(name, bots.path, game_options, server, learner, watch, seed, teach=teaching, skill=level)
        )

    command.__doc__ = (
        "Play in the bot's own body, in a window, so that it learns from you. T hands it back."
        if teaching
        else "Play in a window, against a bot that learns as you play."
    )
    return command


play, teach = _command(teaching=False), _command(teaching=True)


def _read_skill(text: str, game: str, info: GameInfo) -> float | Literal["auto"]:
    if text.lower() == "auto":
        return "auto"
    if info.contest is None:
        raise GamebotsError(f"--skill weakens an opponent, and {game} has none.")
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise GamebotsError(f"--skill is {text!r}. Give a number from 0 to 1, or auto.")


def _shipped(game: str, info: GameInfo, character: str | None) -> Path | None:
    if character is None:
        return info.shipped if info.shipped and info.shipped.exists() else None
    if not (found := characters(info.shipped)):
        raise GamebotsError(f"{game} ships no characters.")
    if character not in found:
        raise GamebotsError(unknown(f"character of {game}", character, list(found)))
    return found[character]
