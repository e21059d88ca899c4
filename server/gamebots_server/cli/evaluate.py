"""gamebots eval"""

import statistics
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from gamebots.confidence import mean_interval
from gamebots_server.cli.common import (
    BotOption,
    HomeOption,
    JsonOption,
    WithOption,
    check_can_play,
    game_and_options,
    progress_bar,
    show,
)
from gamebots_server.cli.contest_options import (
    AT_LEAST_HELP,
    CopiesOption,
    MaybeGameArgument,
    RunOption,
    SkillOption,
    bot_name,
    check_game_or_run,
    exit_by_verdict,
    judged,
    read_named_bot,
    verdict_text,
)

if TYPE_CHECKING:
    from gamebots_server.home import Home

_AT_ONCE = 50


def evaluate(
    game: MaybeGameArgument = None,
    bot: BotOption = None,
    episodes: Annotated[int | None, typer.Option(min=1, max=10**7, help="20 by default.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**62, help="Of the first episode.")] = None,
    at_least: Annotated[float | None, typer.Option(metavar="SCORE", help=AT_LEAST_HELP)] = None,
    skill: SkillOption = 1.0,
    run: RunOption = None,
    copies: CopiesOption = None,
    options: WithOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a bot's best play. The bot may be a file or a snapshot, and is left unchanged."""
    from gamebots.headless import SCORING_SEEDS
    from gamebots_server.home import Home

    check_game_or_run(game, run, copies, with_=options)
    name, first = bot_name(bot, game), SCORING_SEEDS[0] if seed is None else seed
    seeds = range(first, first + (episodes or len(SCORING_SEEDS)))
    with progress_bar(f"eval {name}") as show_progress:

        def tell(done: int) -> None:
            show_progress(done / len(seeds), f"{done:,} episodes")

        if run:
            from gamebots_server.launch.scoring import episode_scores
            from gamebots_server.launch.troupe import Launch, Role

            stored = read_named_bot(Home(home), name)
            role = Role(name, stored.card, stored.policy, skill)
            scores = episode_scores(Launch(run, copies or 1), role, len(seeds), first, tell)
        else:
            scores = _scores(game or "", options, Home(home), name, seeds, skill, tell)
    interval = mean_interval(scores)
    result = {
        "score": statistics.fmean(scores),
        "episodes": len(scores),
        "lowest": min(scores),
        "highest": max(scores),
    } | judged(interval, at_least)
    text = "{score:.4g} over {episodes:,} episodes, from {lowest:.4g} to {highest:.4g}".format(**result)
    text = f"{name} scores {text} (95% interval of the mean {interval.low:.4g} to {interval.high:.4g})."
    show(result, as_json, text + verdict_text(result, f"{at_least or 0:g}", "episodes"))
    exit_by_verdict(result)


def _scores(
    game: str,
    options: list[str] | None,
    home: Home,
    name: str,
    seeds: range,
    skill: float,
    tell: Callable[[int], None],
) -> list[float]:
    from gamebots.headless import episode_scores

    info, game_options = game_and_options(game, options)
    stored, scores = read_named_bot(home, name), list[float]()  # second, as a misspelt game names no bot
    for first in range(0, len(seeds), _AT_ONCE):
        some = seeds[first : first + _AT_ONCE]
        played = info.make(len(some), game_options)
        check_can_play(name, stored, game, played.spaces)
        scores += episode_scores(played, stored.policy, some, skill).tolist()
        tell(len(scores))
    return scores
