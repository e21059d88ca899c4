"""gamebots selfplay"""

import contextlib
import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gamebots_server.cli.common import (
    BotOption,
    HomeOption,
    JsonOption,
    LearnerOption,
    SeedOption,
    SetOption,
    WithOption,
    game_and_options,
    pairs,
    progress_bar,
    stop_requests,
)
from gamebots_server.cli.contest_options import (
    CopiesOption,
    MaybeGameArgument,
    RunOption,
    bot_name,
    check_game_or_run,
)

if TYPE_CHECKING:
    from gamebots_server.league.season import Venue

DEFAULT_SECONDS = 60.0
DEFAULT_MATCHES = 256


def selfplay(
    game: MaybeGameArgument = None,
    bot: BotOption = None,
    learner: LearnerOption = None,
    seed: SeedOption = 0,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Stop after this many steps.")] = None,
    matches: Annotated[
        int | None,
        typer.Option(min=2, max=8192, help=f"Matches to play at once; {DEFAULT_MATCHES} by default."),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="LEVEL", help="Keep a scripted player out. Repeatable.")
    ] = None,
    on_time: Annotated[bool, typer.Option("--on-time", help="Do not practise with late actions.")] = False,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on this Ray cluster.")] = None,
    run: RunOption = None,
    copies: CopiesOption = None,
    settings: SetOption = None,
    options: WithOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Grow a bot against its past selves and scripted players: for a minute, unless told when to stop.

    The bot becomes the best snapshot. Run it again to go on.
    """
    from gamebots.contests import SCRIPTED, make_contest, script_for, sides
    from gamebots_server import shelf
    from gamebots_server.cli.seasons import for_new_bot, run_season, show_outcome
    from gamebots_server.cli.train import check_trainable
    from gamebots_server.cli.training_run import create_or_check
    from gamebots_server.home import Home
    from gamebots_server.launch.training import LaunchedVenue, wishes
    from gamebots_server.launch.troupe import Launch, Troupe
    from gamebots_server.league.archive import Archive
    from gamebots_server.league.grounds import open_grounds
    from gamebots_server.league.season import Season

    check_game_or_run(game, run, copies, matches=matches, without=without, ray=ray, with_=options)
    bots, name, given = Home(home), bot_name(bot, game), dict[str, Any](pairs(settings))
    check_trainable(name)
    left_out = [level.removeprefix(SCRIPTED) for level in without or []]
    levels: list[str] = []
    if run:
        with Troupe(Launch(run, 1), name, seed, learn=True) as troupe:
            hello = troupe.first_hello()
        spaces = hello.spaces
        learner, given = (learner, given) if bots.has(name) else wishes(hello, learner, given)
    else:
        info, game_options = game_and_options(game or "", options)
        sample = make_contest(game or "", info, 1, game_options)
        sides(sample, [0])
        for level in left_out:
            script_for(sample, level)
        spaces, levels = sample.spaces, list(sample.levels)
    with shelf.claimed(bots, name), contextlib.ExitStack() as stack:
        if not bots.has(name):
            learner, given = for_new_bot(learner, given)
        create_or_check(bots, name, spaces, learner, given, seed)
        archive = Archive(bots.folder(name), game or name)
        archive.table.admit_scripts(levels)
        if without is not None:
            archive.table.without = [SCRIPTED + level for level in left_out]
        season = Season(archive, seed)
        tell = stack.enter_context(progress_bar(f"selfplay {name}"))
        venue: Venue
        if run:
            venue = LaunchedVenue(Launch(run, copies or 1), name, season.study, seed)
        else:
            seeds, count = [seed, season.study.card.steps], matches or DEFAULT_MATCHES
            venue = stack.enter_context(
                open_grounds(game or "", game_options, count, seeds, not on_time, ray)
            )
        if seconds is None:
            seconds = math.inf if steps else DEFAULT_SECONDS
        run_season(season, venue, steps or math.inf, seconds, stack.enter_context(stop_requests()), tell)
    show_outcome(name, season, as_json)
