"""How the shipped characters and the classic shooter play, against the scripted `club`.

python benchmarks/characters.py [arena] [tennis] [--live MINUTES]

With --live, each bot first goes on learning for that much game time, against `pro`.
"""

import argparse

import numpy as np

from gamebots.botfile import read_bot
from gamebots.contests import play_matches
from gamebots.headless import Training
from gamebots.registry import find_game
from gamebots_assets import characters
from gamebots_games.tennis.court import ROOM_Y, SERVICE_LINE
from gamebots_games.tennis.state import FLIGHT

SEEDS = range(5)
MATCHES = 40  # for each seed


def play(contest, player, seed, watch=None):
    """Tallies per match and seat, with the player in seat 0 and `club` in the rest."""
    lineup = np.minimum(np.arange(contest.seats), 1) * np.ones((MATCHES, 1), int)
    seeds = range(20_000 + seed * MATCHES, 20_000 + (seed + 1) * MATCHES)
    tallies = play_matches(contest, [player, "club"], lineup, seeds, watch).tallies
    return dict(zip(contest.tally_names, tallies.mean(axis=0).T, strict=True))


def arena(player, seed):
    """For each match: a minute, with four players."""
    info = find_game("arena")
    own = {
        name: seats[0] for name, seats in play(info.contest(MATCHES, info.options()), player, seed).items()
    }
    hits = own.pop("hits")
    return own | {"accuracy %": 100 * hits / max(own["shots"], 1e-9)}


def tennis(player, seed):
    info = find_game("tennis")
    contest, depths, struck = info.contest(MATCHES, info.options(games=0)), [], []

    def watch(actions, going):
        rallying = going & (contest.matches["phase"] == FLIGHT) & (contest.matches["strokes"] > 2)
        depths.append(ROOM_Y * (1 - 2 * contest.places[::2, 1][rallying]))
        struck.append(contest.shots[::2][rallying] != 0)

    points = play(contest, player, seed, watch)["points"]
    depth, strokes = np.concatenate(depths), np.concatenate(struck)
    return {
        "metres from the net": depth.mean(),
        "strokes inside the service line %": 100 * np.mean(depth[strokes] < SERVICE_LINE),
        "points won %": 100 * points[0] / points.sum(),
    }


def report(measure, players):
    for row, (name, player) in enumerate(players.items()):
        runs = [measure(player, seed) for seed in SEEDS]
        if not row:
            print(f"\n| {measure.__name__} |", *(f"{column} |" for column in runs[0]))
        table = np.array([list(run.values()) for run in runs])
        cells = zip(table.mean(axis=0), table.std(axis=0, ddof=1), strict=True)
        print(f"| {name} |", *(f"{mean:.1f} ± {spread:.1f} |" for mean, spread in cells), flush=True)


def after_learning(info, file, minutes):
    """With all the practice that an idle server would give it."""
    bot = read_bot(file)
    learner = bot.learner()
    training = Training(info.make(1, info.options(opponent="pro")), learner, 0)
    for second in range(1, 60 * minutes + 1):
        training.advance(second * bot.card.spaces.rate)
        while learner.practise():
            pass
    return learner.policy


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("games", nargs="*", default=["arena", "tennis"])
    parser.add_argument("--live", type=int, default=0, metavar="MINUTES")
    given = parser.parse_args()
    for name in given.games:
        info = find_game(name)
        files = {"shipped": info.shipped} | characters(info.shipped)
        players = {label: after_learning(info, file, given.live) for label, file in files.items()}
        if name == "arena" and not given.live:
            players |= {level: level for level in ("classic", "rookie", "club", "pro")}
        report({"arena": arena, "tennis": tennis}[name], players)


if __name__ == "__main__":
    main()
