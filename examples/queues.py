"""`lspi` shares one pool of workers among four queues, and is compared with three rules.

    python examples/queues.py [--steps 20000] [--seed 0]

Jobs come in bursts. Workers get in each other's way, so a queue's service grows as the square root of its
share. Each waiting job costs 1 a step, and a job that finds its queue full is lost and costs 50.
"""

import argparse

import numpy as np

from gamebots.botfile import StoredBot
from gamebots.game import GOING, TRUNCATED, Frame
from gamebots.headless import Training, episode_scores
from gamebots.spaces import Spaces

SPEEDS = np.array([4.0, 3.0, 2.0, 1.5])  # jobs a step, with every worker
CALM, BURST = 0.2 * SPEEDS, 0.8 * SPEEDS  # mean arrivals a step
SWITCH = 0.1  # the chance that a burst starts or stops
ROOM, LOSS_COST, DAY = 15, 50, 400
QUEUES = len(SPEEDS)


class Queues:
    """Observes each queue's length and whether it is in a burst. Shares are in proportion to the action."""

    spaces = Spaces(size=2 * QUEUES, low=(0.0,) * QUEUES, high=(1.0,) * QUEUES, rate=4)

    def __init__(self, matches):
        self.frame = Frame.empty(self.spaces, matches)

    def reset(self, seeds):
        self.rngs = [np.random.default_rng(seed) for seed in seeds]
        self.frame.obs[:] = self.frame.reward[:] = self.frame.score[:] = self.age = 0
        self.frame.ending[:] = GOING

    def step(self, actions):
        obs, reward, ending, _, score, _ = self.frame
        if self.age == DAY:
            obs[:] = reward[:] = score[:] = self.age = 0
        else:
            lengths, bursts = obs[:, :QUEUES], obs[:, QUEUES:]
            shares = (actions + 1e-6) / (actions + 1e-6).sum(axis=1, keepdims=True)
            means = np.where(bursts, BURST, CALM)
            arrivals = np.array([rng.poisson(mean) for rng, mean in zip(self.rngs, means, strict=True)])
            lengths[:], costs = outcome(lengths, arrivals, shares)
            bursts[:] = bursts != (np.array([rng.random(QUEUES) for rng in self.rngs]) < SWITCH)
            reward[:] = -costs.sum(axis=1)
            score[:] = reward / DAY
            self.age += 1
        ending[:] = TRUNCATED if self.age == DAY else GOING


def outcome(lengths, arrivals, shares):
    """Each queue's next length, and its cost."""
    waiting = np.maximum(lengths + arrivals - SPEEDS * np.sqrt(shares), 0)
    kept = np.minimum(waiting, ROOM)
    return kept, kept + LOSS_COST * (waiting - kept)


def even_split(obs):
    return np.ones((len(obs), QUEUES))


def longest_first(obs):
    return np.eye(QUEUES)[obs[:, :QUEUES].argmax(axis=1)]


def greedy(obs, slices=50):
    """The least expected cost of the next step, knowing the model: each slice goes where it saves most."""
    counts = np.arange(14)[:, None, None, None]
    means = np.where(obs[:, QUEUES:], BURST, CALM)
    odds = np.exp(-means) * means**counts / np.maximum(counts, 1).cumprod(axis=0)
    shares = np.linspace(0, 1, slices + 1)[:, None, None]
    expected = (odds * outcome(obs[:, :QUEUES], counts, shares)[1]).sum(axis=0)
    savings = -np.diff(expected, axis=0).transpose(1, 0, 2).reshape(len(obs), -1)
    winners = np.argsort(-savings, axis=1)[:, :slices] % QUEUES
    return np.eye(QUEUES)[winners].mean(axis=1)


def cost_of(rule, seeds):
    game, total = Queues(len(seeds)), 0.0
    game.reset(seeds)
    for _ in range(DAY):
        game.step(rule(game.frame.obs))
        total -= game.frame.score.mean()
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    learner = StoredBot.blank(Queues.spaces, "lspi", {}, options.seed).learner()
    Training(Queues(1), learner, options.seed).advance(options.steps)

    days = range(10_000, 10_040)  # every rule meets the same arrivals
    print("Mean cost of a step")
    for rule in (longest_first, even_split, greedy):
        print(f"{rule.__name__:14} {cost_of(rule, days):6.2f}")
    print(f"{'lspi':14} {-episode_scores(Queues(len(days)), learner.policy, days).mean():6.2f}")


if __name__ == "__main__":
    main()
