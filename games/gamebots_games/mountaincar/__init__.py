"""Mountain car: rock a weak car out of a valley, up to the flag."""

from functools import partial

from gamebots.game import Game, GameInfo, GameOptions
from gamebots_assets import shipped_bot
from gamebots_games.ui import windowed


def _make(matches: int, options: GameOptions, discrete: bool) -> Game:
    from gamebots_games.mountaincar.rules import MountainCar

    return MountainCar(matches, discrete)


MOUNTAINCAR = GameInfo(
    summary="Rock a weak car up to the flag, with a throttle",
    make=partial(_make, discrete=False),
    play=windowed("mountaincar", "Mountain car", f"{__name__}.window"),
    shipped=shipped_bot("mountaincar"),
)
MOUNTAINCAR_DISCRETE = GameInfo(
    summary="Rock a weak car up to the flag, with left, coast and right",
    make=partial(_make, discrete=True),
    play=windowed("mountaincar-discrete", "Mountain car", f"{__name__}.window", "play_discrete"),
    shipped=shipped_bot("mountaincar-discrete"),
)
