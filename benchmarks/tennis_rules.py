"""How fast the rules of tennis run, and how hard they are: python benchmarks/tennis_rules.py"""

import os
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

MATCHES = 1000


def steps_a_second(game, player) -> float:
    """Only the time inside `step` counts."""
    spent, steps = 0.0, 1500
    for _ in range(steps):
        actions = player(game.frame.obs)
        started = time.perf_counter()
        game.step(actions)
        spent += time.perf_counter() - started
    return steps * len(game.frame.obs) / spent


def frame_times() -> list[float]:
    """Seconds to play and draw each frame of a match against a script, on a screen in memory."""
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")
    import pygame

    from gamebots.game import Play
    from gamebots_games.tennis import TennisOptions
    from gamebots_games.tennis.view.scene import Tennis
    from gamebots_games.ui.canvas import Canvas
    from gamebots_games.ui.window import Window

    times = []
    with Window("tennis", "Tennis") as window:
        window.canvas = Canvas(pygame.display.set_mode((1280, 720)))
        scene = Tennis(window, Play("unused", Path(), TennisOptions(opponent="club", games=6)), bot=None)
        for _ in range(3000):
            for kind in (pygame.KEYDOWN, pygame.KEYUP):
                window.inputs.take(pygame.event.Event(kind, key=pygame.K_RETURN), 1)
            started = time.perf_counter()
            window.step(scene)
            window.draw(scene)
            times.append(time.perf_counter() - started)
    return times


def main() -> None:
    from gamebots_games.tennis import TENNIS, TennisOptions, yardsticks
    from gamebots_games.tennis.session import warm_up
    from gamebots_games.tennis.state import LEVELS

    started = time.perf_counter()
    warm_up()
    print(f"Compiling from a cold cache: {time.perf_counter() - started:.1f} s")
    median, slow = 1000 * np.percentile(frame_times(), [50, 99])
    print(f"A frame at 1280x720: {median:.1f} ms at the median, {slow:.1f} ms at the 99th percentile")

    print(f"\nAgent steps a second, one core, {MATCHES} matches at once")
    for name, game in {
        "drill": TENNIS.make(MATCHES, TennisOptions()),
        "against pro": TENNIS.make(MATCHES, TennisOptions(opponent="pro")),
        "two seats": TENNIS.contest(MATCHES, TennisOptions()),
    }.items():
        print(f"  {name:34}{steps_a_second(game, yardsticks.run_to_ball):12,.0f}")

    print("\nOf 10,000 feeds                     reached  returned")
    for name, player in {
        "standing still": yardsticks.stand_still,
        "random actions": yardsticks.randomised(yardsticks.stand_still, first=0),
        "perfect running, neutral stroke": yardsticks.run_to_ball,
        "perfect running, random strokes": yardsticks.randomised(yardsticks.run_to_ball),
    }.items():
        reached, returned = yardsticks.drill_rates(player, 10_000)
        print(f"  {name:34}{reached:7.1%}{returned:10.1%}")

    print("\nOf 500 matches                          won  shots a point")
    for weaker, stronger in pairwise(LEVELS):
        won, shots = yardsticks.scripted_matches(stronger, weaker, 500)
        print(f"  {f'{stronger} against {weaker}':34}{won:7.1%}{shots:15.1f}")

    print("\nKeys alone, 250 ms late, 200 points  median rally  five shots or more  points won")
    for level in LEVELS:
        rallies, won = yardsticks.key_presser_rallies(level, 200)
        print(f"  against {level:26}{np.median(rallies):13.0f}{np.mean(rallies >= 5):20.0%}{won:12.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cold_cache:
        os.environ["GAMEBOTS_CACHE"] = cold_cache
        main()
