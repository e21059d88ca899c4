"""How a tennis bot learns from, matches and adapts to scripted stand-ins for people.

python benchmarks/players.py [teach skill even habits abuse] [--seeds 5]

Play is headless, on one court, with the steps and the updates of that much real time.
"""

import argparse
from statistics import median

import numpy as np
from stand_ins import IDLE, RANDOM, Rival, drill, match_share, play_live, point_share

from gamebots.botfile import StoredBot, read_bot
from gamebots.game import GOING
from gamebots.headless import Seats, episode_scores
from gamebots.skill import Dial
from gamebots_games.tennis import TENNIS
from gamebots_games.tennis.state import LEVELS

EXAM = 400  # courts
CHECK_SECONDS, LESSON_SECONDS, DRILL_SECONDS = 5, 60, 240
TEACHER = "rookie"


def shipped(seed):
    bot = read_bot(TENNIS.shipped)
    bot.card.seed = seed
    return bot


def row(label, figures, style=".0%"):
    print(f"{label:44}", *(f"{figure:>5{style}}" for figure in figures), flush=True)


def return_rate(policy):
    return episode_scores(drill(200), policy, range(10_000, 10_200)).mean()


def teach(seeds):
    def pupil(seed, lesson):
        learner, reached = StoredBot.blank(Rival.spaces, "auto", {}, seed).learner(), np.inf
        court = drill(1)
        for now in play_live(court, learner, DRILL_SECONDS, seed, TEACHER, lesson, CHECK_SECONDS):
            if now < reached and return_rate(learner.policy) >= 0.8:
                reached = now
        return reached, return_rate(learner.policy)

    for label, lesson in (("alone", 0), ("taught", LESSON_SECONDS)):
        times, rates = zip(*(pupil(seed, lesson) for seed in seeds), strict=True)
        row(f"{label}: seconds to 80% (median {median(times):.0f})", times, ".0f")
        row(f"{label}: rate after {DRILL_SECONDS} s", rates)
    court = drill(200)
    court.scripts[::2] = LEVELS.index(TEACHER)
    row("the teacher's rate", [episode_scores(court, shipped(0).policy, range(10_000, 10_200)).mean()])


def skill(_):
    settings, policy = [0, 0.25, 0.5, 0.75, 1], shipped(0).policy
    row("skill", settings, ".2f")
    for level in LEVELS:
        row(f"points won from {level}", [point_share(Rival(EXAM, level), policy, s) for s in settings])


def even(seeds, points=150):
    def match(level, seed):
        court, learner, dial, results = Rival(1, level), shipped(seed).learner(), Dial(), []
        dial.set("auto")
        court.reset([seed])
        seats = Seats(learner.policy, 1, seed, dial.level)
        while len(results) < points:
            court.step(seats.answer(learner.policy, court.frame, learn=True))
            if court.frame.ending[0] != GOING:
                results.append(float(court.frame.score[0]))
                dial.follow(results[-1])
                seats.skill = dial.level
                learner.add(seats.lives.take_steps())
                while learner.learn() or learner.practise():
                    pass
        return np.mean(results), dial.level

    for level in LEVELS:
        shares, levels = zip(*(match(level, seed) for seed in seeds), strict=True)
        row(f"auto skill: first {points} points from {level}", shares)
        row("  its skill at the end", levels, ".2f")


def habits(seeds, level="pro", seconds=300, skill=0.6):
    """At a skill that makes an even match, so that there is room to gain."""
    learners, frozen = [shipped(seed).learner() for seed in seeds], shipped(0).policy
    for side, label in ((1, "a weak side"), (-1, "then the other")):
        before = point_share(Rival(EXAM, level, side), frozen, skill)
        for seed, learner in zip(seeds, learners, strict=True):
            list(play_live(Rival(1, level, side), learner, seconds, 2 * seed + (side > 0), skill=skill))
        gains = [
            point_share(Rival(EXAM, level, side), learner.policy, skill) - before for learner in learners
        ]
        row(f"{label}: points gained on a frozen {before:.0%}", gains)


def abuse(seeds, seconds=600):
    row("frozen: matches won from pro", [match_share(shipped(0).policy, "pro", EXAM)])
    for label, level in (("an idle", IDLE), ("a random", RANDOM)):
        learners = [shipped(seed).learner() for seed in seeds]
        for seed, learner in zip(seeds, learners, strict=True):
            list(play_live(Rival(1, level), learner, seconds, seed))
        row(f"after {label} player", [match_share(learner.policy, "pro", EXAM) for learner in learners])


def main():
    trials = {trial.__name__: trial for trial in (teach, skill, even, habits, abuse)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", default=list(trials))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    for name in options.trials:
        trials[name](range(options.seeds))


if __name__ == "__main__":
    main()
