"""A blank bot with defaults on ViZDoom's defend_the_center, beside random players. The target is 3 times.

python benchmarks/vizdoom_score.py [--seconds 180] [--seed 0]
"""

import argparse
import random
import runpy
from pathlib import Path
from types import SimpleNamespace

from serving import serving

example = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "examples" / "vizdoom_defend.py")))
EPISODES = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    doom, rng = example.open_doom(), random.Random(options.seed)

    def at_random(*row, **ending):
        return rng.uniform(-example.TURN, example.TURN), rng.randrange(2)

    try:
        baseline = example.score(doom, at_random, EPISODES)
        print(f"random: {baseline:.2f}", flush=True)
        with serving() as server:
            doom.set_seed(options.seed)
            with example.connect(address=server.address, seed=options.seed) as bot:
                episodes = len(list(example.train(doom, bot, options.seconds)))
            with example.connect(address=server.address, learn=False) as best:
                score = example.score(doom, best.act, EPISODES)
    finally:
        doom.close()
    times = f"{score / baseline:.1f} times random" if baseline > 0 else "random scored nothing"
    print(f"bot: {score:.2f} after {bot.steps:,} steps in {episodes} episodes ({times})")


if __name__ == "__main__":
    main()
