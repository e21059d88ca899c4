"""gamebots match and gamebots tournament"""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from gamebots.errors import GamebotsError
from gamebots_server.cli.common import (
    GameArgument,
    HomeOption,
    JsonOption,
    SeedOption,
    WithOption,
    progress_bar,
    show,
    show_table,
)
from gamebots_server.cli.contest_options import (
    AT_LEAST_HELP,
    CopiesOption,
    RunOption,
    SkillOption,
    check_game_or_run,
    exit_by_verdict,
    verdict_text,
)

_PLAYERS_HELP = "A player is a bot, a bot file, a snapshot BOT@NUMBER, or scripted:LEVEL."


def match(
    names: Annotated[list[str], typer.Argument(metavar="GAME A B", help=_PLAYERS_HELP)],
    matches: Annotated[int, typer.Option(min=1, max=10**6)] = 100,
    seed: SeedOption = 0,
    at_least: Annotated[float | None, typer.Option(min=0, max=1, metavar="SHARE", help=AT_LEAST_HELP)] = None,
    skill: SkillOption = 1.0,
    replays: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each match as SEED.replay.")
    ] = None,
    run: RunOption = None,
    copies: CopiesOption = None,
    options: WithOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play A against B, and report A's win rate; a draw counts as half.

    --skill is A's. With --run, GAME is optional.
    """
    from gamebots.contests import SCRIPTED
    from gamebots_server.cli.fixtures import Fixtures, launched_results, summary
    from gamebots_server.home import Home
    from gamebots_server.launch.troupe import Launch

    if len(names) != 3 and not (run and len(names) == 2):
        raise typer.BadParameter(f"give a game and two players, not {' '.join(names)!r}.")
    game, (ours, theirs) = names[0], names[-2:]
    check_game_or_run(game, run, copies, replays=replays, with_=options)
    if skill < 1 and ours.startswith(SCRIPTED):
        raise GamebotsError(f"--skill weakens a bot, and {ours} is not one. Name the bot first.")
    tallies: dict[str, list[float]] = {}
    with progress_bar(f"match {ours} against {theirs}") as show_progress:

        def tell(done: int) -> None:
            show_progress(done / matches, f"{done:,} matches")

        if run:
            results = launched_results(
                Launch(run, copies or 1), Home(home), ours, theirs, matches, seed, skill, tell
            )
        else:
            fixtures = Fixtures(game, options, Home(home), [ours, theirs])
            results, tallies = fixtures.play(ours, theirs, range(seed, seed + matches), skill, tell, replays)
    result: dict[str, Any] = summary(results, at_least) | {"tallies": tallies}
    text = (
        f"{ours} against {theirs}: {result['wins']:,} won, {result['draws']:,} drawn, "
        f"{result['losses']:,} lost. "
        f"Win rate {result['win_rate']:.1%} (95% interval {_percents(result['interval'])})."
    )
    text += "".join(f"\n  {name}: {a:,.0f} to {b:,.0f}" for name, (a, b) in tallies.items())
    show(result, as_json, text + verdict_text(result, f"{at_least or 0:.1%}", "matches"))
    exit_by_verdict(result)


def tournament(
    game: GameArgument,
    players: Annotated[list[str], typer.Argument(help=_PLAYERS_HELP)],
    matches: Annotated[int, typer.Option(min=1, max=10**5, help="For each pair.")] = 40,
    seed: SeedOption = 0,
    options: WithOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have every player meet every other, and rate them."""
    from gamebots_server.cli.fixtures import Fixtures
    from gamebots_server.home import Home

    if len(players) < 2 or len(set(players)) < len(players):
        raise GamebotsError("A tournament needs two players or more, each named once.")
    fixtures, total = Fixtures(game, options, Home(home), players), matches * math.comb(len(players), 2)
    with progress_bar("tournament") as tell:
        standings = fixtures.standings(
            range(seed, seed + matches), lambda done: tell(done / total, f"{done:,} matches")
        )
    rows = (
        [s["name"], f"{s['rating']:.1f}", s["wins"], s["draws"], s["losses"], f"{s['win_rate']:.1%}"]
        for s in standings
    )
    show_table(standings, as_json, ("player", "rating", "won", "drawn", "lost", "win rate"), rows)


def _percents(interval: list[float]) -> str:
    return " to ".join(f"{end:.1%}" for end in interval)
