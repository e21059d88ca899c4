"""Tennis: a ball-machine drill, matches between two seats, and a window."""

from typing import Annotated, Literal

import msgspec

from gamebots.game import Contest, Game, GameInfo, GameOptions
from gamebots_assets import shipped_bot
from gamebots_games.ui import windowed


class TennisOptions(GameOptions, frozen=True):
    opponent: Literal["machine", "rookie", "club", "pro"] = "machine"  # of a lone bot
    games: Annotated[int, msgspec.Meta(ge=0, le=99)] = 2  # that win a match; 0 plays only the tiebreak


def _make(matches: int, options: TennisOptions) -> Game:
    from gamebots_games.tennis.matches import Practice

    return Practice(matches, options)


def _contest(matches: int, options: TennisOptions) -> Contest:
    from gamebots_games.tennis.matches import Singles

    return Singles(matches, options)


TENNIS = GameInfo(
    summary="Tennis against a ball machine, a scripted player or you",
    make=_make,
    options=TennisOptions,
    contest=_contest,
    play=windowed("tennis", "Tennis", "gamebots_games.tennis.view.scene"),
    shipped=shipped_bot("tennis"),
)
