"""Trains the bots that ship with gamebots, from blank.

python assets/train_bots.py [NAME ...] [--home DIR]

A NAME is a game, or GAME.CHARACTER. --home keeps the leagues, and a later run goes on with them.
"""

import argparse
import tempfile

import upbringing
from gamebots.botfile import StoredBot, write_bot
from gamebots.headless import Training, episode_scores
from gamebots.learners.auto.adoption import adopt
from gamebots.registry import find_game
from gamebots_assets import shipped_bot
from gamebots_server.home import Home

SEED = 0
ROUNDS = 12
EXAM_SEEDS = range(500, 700)  # not those of `eval`, which should judge the pick afresh
ROUND_STEPS = {"cartpole": 1000, "mountaincar": 3000}
# Whom a bot of self-play meets while `auto` fits a critic to it.
OPPONENTS = {"tennis": ("machine", "rookie", "club", "pro"), "arena": ("rookie", "club", "pro")}
ADOPTION_STEPS, ADOPTION_MATCHES = 100_000, 16


def train_alone(name):
    """Keeps the bot of the round that scores best."""
    info = find_game(name)
    game, exam = (info.make(matches, info.options()) for matches in (1, len(EXAM_SEEDS)))
    bot = StoredBot.blank(game.spaces, "auto", {}, SEED)
    learner, best = bot.learner(), -float("inf")
    for seed in range(SEED, SEED + ROUNDS):
        training = Training(game, learner, seed)
        training.advance(ROUND_STEPS[name])
        bot.card.steps += training.outcome.steps
        bot.card.updates += training.outcome.updates
        score = episode_scores(exam, learner.policy, EXAM_SEEDS).mean()
        print(f"{name}: {bot.card.steps:,} steps, score {score:.2f}", flush=True)
        if score >= best:
            best = score
            write_bot(info.shipped, bot)


def train_in_league(name, home):
    """`ppo` grows it, and `auto` adopts it: live play gives too few steps for `ppo` to learn from."""
    game, _, character = name.partition(".")
    print(f"{name}: self-play", flush=True)
    grown = upbringing.character(home, game, character) if character else upbringing.plain_bot(home, game)
    info = find_game(game)
    games = [info.make(ADOPTION_MATCHES, info.options(opponent=level)) for level in OPPONENTS[game]]
    write_bot(shipped_bot(name), adopt(grown, games, ADOPTION_STEPS))


def main():
    characters = [f"{game}.{name}" for game, names in upbringing.CHARACTERS.items() for name in names]
    known = [*ROUND_STEPS, *upbringing.PLAIN, *characters]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--home")
    given = parser.parse_args()
    if strange := set(given.names) - set(known):
        parser.error(f"no shipped bot is called {min(strange)}. Known: {', '.join(known)}")
    with tempfile.TemporaryDirectory() as folder:
        for name in given.names or known:
            if name in ROUND_STEPS:
                train_alone(name)
            else:
                train_in_league(name, Home(given.home or folder))


if __name__ == "__main__":
    main()
