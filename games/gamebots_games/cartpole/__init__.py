"""Cart pole: keep a pole upright on a cart, for 500 steps."""

from functools import partial

from gamebots.game import Game, GameInfo, GameOptions
from gamebots_assets import shipped_bot
from gamebots_games.ui import windowed


def _make(matches: int, options: GameOptions, discrete: bool) -> Game:
    from gamebots_games.cartpole.rules import CartPole

    return CartPole(matches, discrete)


CARTPOLE = GameInfo(
    summary="Balance a pole on a cart, pushing as hard as you like",
    make=partial(_make, discrete=False),
    play=windowed("cartpole", "Cart pole", f"{__name__}.window"),
    shipped=shipped_bot("cartpole"),
)
CARTPOLE_DISCRETE = GameInfo(
    summary="Balance a pole on a cart, with a full push left or right",
    make=partial(_make, discrete=True),
    play=windowed("cartpole-discrete", "Cart pole", f"{__name__}.window", "play_discrete"),
    shipped=shipped_bot("cartpole-discrete"),
)
