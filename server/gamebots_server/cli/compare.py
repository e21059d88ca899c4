"""gamebots compare"""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from gamebots.registry import settings_for
from gamebots_server.cli.common import (
    GameArgument,
    HomeOption,
    JsonOption,
    SeedOption,
    WithOption,
    default_bot_name,
    game_and_options,
    pairs,
    progress_bar,
    show_table,
)
from gamebots_server.home import Home


def compare(
    game: GameArgument,
    learners: Annotated[
        list[str],
        typer.Argument(metavar="LEARNER...", help="Each a name, or NAME:SETTING=VALUE,SETTING=VALUE."),
    ],
    steps: Annotated[int, typer.Option(min=1, help="How long each bot trains.")] = 20_000,
    seeds: Annotated[int, typer.Option(min=2, max=1000, help="How many bots each learner trains.")] = 5,
    seed: SeedOption = 0,
    points: Annotated[int, typer.Option(min=1, max=1000, help="How often each bot is scored.")] = 10,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The plot. By default it goes in the home folder.")
    ] = None,
    options: WithOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train new bots with each learner, and plot their scores with 95% confidence bands. No bot is kept."""
    from gamebots import plots
    from gamebots.comparison import learning_curves

    info, game_options = game_and_options(game, options)
    spaces, entrants = info.make(1, game_options).spaces, {}
    for label in learners:
        name, _, given = label.partition(":")
        entrants[label] = name, pairs(given.split(",") if given else None)
        settings_for(*entrants[label], spaces)
    if out or plots.can_draw():
        out = out or Home(home).path / "plots" / f"compare-{default_bot_name(game)}.png"
        plots.prepare(out)

    marks = sorted({steps * point // points for point in range(points + 1)})
    curves, done, total = {}, itertools.count(1), len(entrants) * seeds * len(marks)
    with progress_bar(f"compare on {game}") as tell:
        for label, (name, settings) in entrants.items():
            curves[label] = learning_curves(
                lambda matches: info.make(matches, game_options), name, settings, range(seed, seed + seeds),
                marks, lambda: tell(next(done) / total, ""),
            )  # fmt: skip
    if out:
        means = {label: (curve.steps.mean(0), curve.scores.mean(0)) for label, curve in curves.items()}
        margins = {label: curve.margins for label, curve in curves.items()}
        plots.draw(plots.Plot(game, "steps", f"score, mean of {seeds} seeds", means, margins), out)
    results = [
        {
            "learner": label,
            "score": curve.scores[:, -1].mean().item(),
            "margin": curve.margins[-1].item(),
            "steps": round(curve.steps[:, -1].mean()),
            "seconds": curve.seconds[:, -1].mean().item(),
            "curve": {"steps": curve.steps.tolist(), "scores": curve.scores.tolist()},
        }
        for label, curve in curves.items()
    ]
    rows = (list(result.values())[:-1] for result in results)
    columns = "learner", "score", "+- (95%)", "steps", "seconds"
    show_table({"learners": results, "plot": out and str(out)}, as_json, columns, rows)
    if not as_json:
        print(f"\nThe plot is {out}" if out else f"\n{plots.HOW_TO_PLOT}")
