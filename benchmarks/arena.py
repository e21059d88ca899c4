"""The arena's speed and its ladder of scripts: python benchmarks/arena.py [rules] [ladder] [window]

`window` needs a display of at least 1280x720. With none, put `xvfb-run -s "-screen 0 1280x720x24"` first.
"""

import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

from gamebots.game import Play
from gamebots_games.arena import ArenaOptions
from gamebots_games.arena.matches import Deathmatch
from gamebots_games.arena.senses import SPACES
from gamebots_games.arena.state import DEATHS, FRAMES_PER_DECISION, HITS, KILLS, LEVELS, ROOKIE, SHOTS
from gamebots_games.ui import require_pygame

WINDOW_SECONDS = 20


def rules() -> None:
    """Whole matches on generated maps, with every seat's senses, through to the start of the next."""
    for players in (2, 4, 8):
        for script, name in ((-1, "random actions"), (LEVELS.index("pro"), "pro in every seat")):
            game = Deathmatch(1024 // players, ArenaOptions(players=players))
            game.scripts[:] = script
            actions = (
                np.random.default_rng(0).uniform(-1, 1, (32, 1024, SPACES.action_size)).astype(np.float32)
            )
            actions[..., 3:] = actions[..., 3:] > 0
            game.step(actions[0])
            started, steps = time.perf_counter(), 901
            for step in range(steps):
                game.step(actions[step % len(actions)])
            rate = steps * 1024 / (time.perf_counter() - started)
            print(f"{players} players, {name}: {rate:,.0f} agent steps a second")


def ladder() -> None:
    for weaker, stronger in pairwise(range(ROOKIE, len(LEVELS))):
        game = Deathmatch(500, ArenaOptions(players=2))
        game.scripts[:] = [weaker, stronger] * 500
        while not game.over[0]:
            game.step(np.zeros((1000, SPACES.action_size), np.float32))
        wins, tallies = (game.points[1::2] > game.points[::2]).mean(), game.tallies[1::2].sum(0)
        print(
            f"{LEVELS[stronger]} beats {LEVELS[weaker]} in {wins:.0%} of 500 duels, with "
            f"{tallies[KILLS] / tallies[DEATHS]:.1f} kills a death "
            f"and {tallies[HITS] / tallies[SHOTS]:.0%} hits"
        )


def window() -> None:
    """The real loop, server and learner: seven learning bots, seen through the eyes of a script."""
    require_pygame()
    from gamebots_games.arena.window import ArenaScene, warm_up
    from gamebots_games.ui.window import Window

    drawn, work = [], []

    class Timed(Window):
        def step(self, scene):
            self.began = time.perf_counter()
            super().step(scene)

        def draw(self, scene):
            super().draw(scene)
            drawn.append(time.perf_counter())
            work.append(drawn[-1] - self.began)
            if drawn[-1] - drawn[0] > WINDOW_SECONDS:
                self.close()

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, Timed("arena", "Arena") as shown:
        request = Play("arena", Path(home), ArenaOptions(players=8, opponent="pro"), watch=True)
        view, bot = shown.prepare(lambda: warm_up(request.options), request, SPACES, FRAMES_PER_DECISION)
        scene = ArenaScene(shown, view, bot, request)
        scene.overhead, size = False, shown.canvas.surface.get_size()
        shown.run(scene)
    median, high = 1000 * np.percentile(work, [50, 99])
    print(f"{(len(drawn) - 1) / (drawn[-1] - drawn[0]):.1f} frames a second at {size[0]}x{size[1]}")
    print(
        f"a frame takes {median:.1f} ms at the median and {high:.1f} ms at p99; {bot.steps:,} steps learned"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rules, ladder, window)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
