"""The classic shooter bot beside the state machine and `auto`: python benchmarks/shooters.py [BOT_FILE]

Each plays one-minute free-for-alls against three `club` scripts, on the same generated maps.
"""

import sys
from pathlib import Path

import numpy as np

from gamebots.botfile import read_bot
from gamebots.contests import play_matches
from gamebots_games.arena import ARENA, ArenaOptions
from gamebots_games.arena.matches import Deathmatch
from gamebots_games.arena.state import DEATHS, HITS, ITEMS, KILLS, LEVELS, SHOTS

SEEDS = range(10_000, 10_200)


def main():
    bot = read_bot(Path(sys.argv[1]) if sys.argv[1:] else ARENA.shipped)
    players = {level: level for level in LEVELS} | {bot.card.learner: bot.policy}
    contest = Deathmatch(len(SEEDS), ArenaOptions())
    lineup = np.tile([0, 1, 1, 1], (len(SEEDS), 1))
    print("| player | kills | deaths | shots | accuracy | items |\n|---|---|---|---|---|---|")
    for name, player in players.items():
        means = play_matches(contest, [player, "club"], lineup, SEEDS).tallies[:, 0].mean(axis=0)
        kills, deaths, shots, hits, items = means[[KILLS, DEATHS, SHOTS, HITS, ITEMS]]
        print(f"| `{name}` | {kills:.1f} | {deaths:.1f} | {shots:.0f} | {hits / shots:.0%} | {items:.1f} |")


if __name__ == "__main__":
    main()
