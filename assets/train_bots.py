"""Trains the bots that ship with gamebots, from blank.

python assets/train_bots.py [GAME ...]
"""

import itertools
import sys

import msgspec

from gamebots.botfile import StoredBot, write_bot
from gamebots.headless import Training, episode_scores
from gamebots.registry import find_game

SEED = 0
ROUNDS = 12
EXAM_SEEDS = range(500, 700)  # not those of `eval`, which should judge the pick afresh
# game: the options of its lessons, the steps of each, the matches at once, the updates that a step earns
COURSES = {
    "cartpole": ([{}], 1000, 1, 2.0),
    "mountaincar": ([{}], 3000, 1, 2.0),
    "tennis": ([{"opponent": level} for level in ("machine", "rookie", "club", "pro")], 25_000, 16, 1.0),
    "arena": ([{"opponent": level} for level in ("club", "pro")], 100_000, 16, 0.25),
}


def train(name):
    """Goes round the lessons, and keeps the bot of the round that scores best on them all."""
    lessons, steps, matches, updates = COURSES[name]
    info = find_game(name)
    games = [info.make(matches, info.options(**lesson)) for lesson in lessons]
    exams = [info.make(len(EXAM_SEEDS), info.options(**lesson)) for lesson in lessons]
    bot = StoredBot.blank(games[0].spaces, "auto", {"updates": updates}, SEED)
    learner, seeds, best = bot.learner(), itertools.count(SEED), -float("inf")
    bot.card.settings = msgspec.to_builtins(learner.settings_type())  # in a live game, steps are scarce
    info.shipped.parent.mkdir(exist_ok=True)
    for _ in range(ROUNDS):
        for game in games:
            training = Training(game, learner, next(seeds))
            training.advance(steps)
            bot.card.steps += training.outcome.steps
            bot.card.updates += training.outcome.updates
        scores = [episode_scores(exam, learner.policy, EXAM_SEEDS).mean() for exam in exams]
        print(f"{name}: {bot.card.steps:,} steps, scores", *(f"{score:.2f}" for score in scores), flush=True)
        merit = 3 * scores[0] + sum(scores[1:])  # the first lesson is the basic skill
        if merit >= best:
            best = merit
            write_bot(info.shipped, bot)


if __name__ == "__main__":
    for name in sys.argv[1:] or COURSES:
        train(name)
