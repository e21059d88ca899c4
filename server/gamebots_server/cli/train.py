"""gamebots train"""

import contextlib
import dataclasses
import math
from typing import Annotated

import typer

from gamebots.errors import GamebotsError
from gamebots.protocol import is_bot_name
from gamebots_server import shelf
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
    show,
    stop_requests,
)
from gamebots_server.cli.contest_options import (
    CopiesOption,
    MaybeGameArgument,
    RunOption,
    bot_name,
    check_game_or_run,
)
from gamebots_server.home import Home

DEFAULT_STEPS = 20_000


def train(
    game: MaybeGameArgument = None,
    bot: BotOption = None,
    learner: LearnerOption = None,
    seed: SeedOption = 0,
    steps: Annotated[int | None, typer.Option(min=1, help="Stop after this many steps.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after training this long.")] = None,
    until: Annotated[
        float | None, typer.Option(metavar="SCORE", help="Stop once 20 greedy episodes average this.")
    ] = None,
    matches: Annotated[int | None, typer.Option(min=1, max=8192, help="Matches to play at once.")] = None,
    run: RunOption = None,
    copies: CopiesOption = None,
    settings: SetOption = None,
    options: WithOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a bot with no window, as fast as it will go: for 20,000 steps, unless told when to stop."""
    from gamebots.compiled import load_compiler
    from gamebots.headless import SCORING_SEEDS, episode_scores, next_scoring
    from gamebots.searching import start_training
    from gamebots_server.cli.training_run import Trainer, create_or_check, run_and_keep_best, run_until
    from gamebots_server.study import Study

    check_game_or_run(game, run, copies, matches=matches, with_=options)
    bots, name = Home(home), bot_name(bot, game)
    if steps is None and seconds is None and until is None:
        steps = DEFAULT_STEPS
    limits = steps or math.inf, math.inf if seconds is None else seconds
    with contextlib.ExitStack() as stack:
        if run is None:
            info, game_options = game_and_options(game or "", options)
            exam = info.make(len(SCORING_SEEDS), game_options)
        check_trainable(name)
        stack.enter_context(shelf.claimed(bots, name))
        tell = stack.enter_context(progress_bar(f"train {name}"))
        training: Trainer
        if run is None:
            stop = stack.enter_context(stop_requests())
            create_or_check(bots, name, exam.spaces, learner, pairs(settings), seed)
            study = Study(bots.folder(name))
            played = info.make(matches or study.learner.matches, game_options)
            load_compiler()
            # A resumed bot plays new matches, not those that it has learned from.
            training = start_training(played, study.learner, seed + study.card.steps, study.note, study.card)

            def score() -> float | None:
                return float(episode_scores(exam, study.learner.policy).mean())

            schedule = next_scoring
        else:
            from gamebots_server.launch.training import LaunchedTraining, training_seed, wishes
            from gamebots_server.launch.troupe import Launch, Troupe

            launch, is_new = Launch(run, copies or 1), not bots.has(name)
            first_seed = training_seed([seed, 0 if is_new else bots.read(name).card.steps])
            troupe = stack.enter_context(Troupe(launch, name, first_seed, learn=True))
            hello, given = troupe.first_hello(), pairs(settings)
            stop = stack.enter_context(stop_requests())
            if is_new:
                learner, given = wishes(hello, learner, given)
            create_or_check(bots, name, hello.spaces, learner, given, seed)
            study = Study(bots.folder(name))
            training = LaunchedTraining(launch, troupe, name, study)
            score, schedule = training.score, training.next_scoring
        if run is None and steps and until is None:
            run_and_keep_best(training, study, steps, limits[1], exam, stop, tell)
            training.outcome.score = score()
        else:
            run_until(training, study, *limits, until, score, schedule, stop, tell)
    outcome = training.outcome
    goal = "" if until is None else f", {'reaching' if outcome.solved else 'short of'} {until:g}"
    scored = "No life has ended yet" if outcome.score is None else f"It scores {outcome.score:.4g}"
    show(
        {"bot": name, **dataclasses.asdict(outcome)},
        as_json,
        f"{name}: {outcome.steps:,} steps in {outcome.seconds:.2f} s. {scored}{goal}.",
    )


def check_trainable(name: str) -> None:
    if name.endswith(".safetensors") or (not is_bot_name(name) and ("/" in name or "\\" in name)):
        raise GamebotsError(
            f"{name} is a file, and files are only read. To train it: gamebots bots copy FILE NAME"
        )
