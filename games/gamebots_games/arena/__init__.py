"""The arena: a first-person shooter for two to eight players."""

from typing import Annotated, Literal

import msgspec

from gamebots.game import Contest, Game, GameInfo, GameOptions
from gamebots_assets import shipped_bot
from gamebots_games.ui import windowed

GENERATED = "generated"


class ArenaOptions(GameOptions, frozen=True):
    players: Annotated[int, msgspec.Meta(ge=2, le=8)] = 4
    teams: Literal[0, 2, 3, 4] = 0  # 0 is a free-for-all
    map: str = GENERATED  # from each match's seed; or a shipped map's name, or a text file's path
    opponent: Literal["classic", "rookie", "club", "pro"] = (
        "club"  # what a lone agent meets, or your stand-in
    )
    seconds: Annotated[int, msgspec.Meta(ge=1, le=86_400)] = 60  # the length of a match

    def __post_init__(self) -> None:
        if self.teams > self.players:
            raise ValueError(f"{self.players} players cannot make {self.teams} teams")


def _make(matches: int, options: ArenaOptions) -> Game:
    from gamebots_games.arena.matches import Solo

    return Solo(matches, options)


def _contest(matches: int, options: ArenaOptions) -> Contest:
    from gamebots_games.arena.matches import Deathmatch

    return Deathmatch(matches, options)


ARENA = GameInfo(
    summary="A first-person shooter for 2 to 8 players, free-for-all or in teams",
    make=_make,
    options=ArenaOptions,
    contest=_contest,
    play=windowed("arena", "Arena", f"{__name__}.window"),
    shipped=shipped_bot("arena"),
)
