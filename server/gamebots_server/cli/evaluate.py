"""gamebots eval"""

from typing import Annotated

import numpy as np
import typer

from gamebots.headless import SCORING_SEEDS, episode_scores
from gamebots_server.cli.common import (
    BotOption,
    GameArgument,
    HomeOption,
    JsonOption,
    SeedOption,
    WithOption,
    check_can_play,
    default_bot_name,
    game_and_options,
    progress_bar,
    show,
)
from gamebots_server.home import Home

_AT_ONCE = 50


def evaluate(
    game: GameArgument,
    bot: BotOption = None,
    episodes: Annotated[int, typer.Option(min=1, max=10**7)] = len(SCORING_SEEDS),
    seed: SeedOption = SCORING_SEEDS[0],
    options: WithOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a bot's best play. The bot may be a file, and is left unchanged."""
    info, game_options = game_and_options(game, options)
    name = bot or default_bot_name(game)
    stored = Home(home).read_name_or_file(name)
    scores: list[float] = []
    with progress_bar(f"eval {name}") as tell:
        for first in range(0, episodes, _AT_ONCE):
            seeds = range(seed + first, seed + min(first + _AT_ONCE, episodes))
            played = info.make(len(seeds), game_options)
            check_can_play(name, stored, game, played.spaces)
            scores += episode_scores(played, stored.policy, seeds).tolist()
            tell(len(scores) / episodes, f"{len(scores):,} episodes")
    result = {
        "score": float(np.mean(scores)),
        "episodes": episodes,
        "lowest": min(scores),
        "highest": max(scores),
    }
    text = "{score:.4g} over {episodes:,} episodes, from {lowest:.4g} to {highest:.4g}".format(**result)
    show(result, as_json, f"{name} scores {text}.")
