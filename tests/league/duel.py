"""Small games for the tests: as classes, and as a program for `--run`."""

import os
import random
import sys

import gamebots


class Aim:
    """One seat. Copy the number that is shown, five times."""

    observation = ("target",)
    low, high = (-1,), (1,)

    def __init__(self, turns=5):
        self.turns = turns

    def reset(self, seed):
        self.random, self.left = random.Random(seed), self.turns
        return self._ask()

    def step(self, action):
        reward = 1 - abs(action[0] - self.target)
        self.left -= 1
        return self._ask(), reward, self.left == 0

    def _ask(self):
        self.target = self.random.uniform(-1, 1)
        return [self.target]


class Duel:
    """Two seats. Each is shown a door, and gets a point for naming it. Door 3 is always locked."""

    seats, observation, choices = 2, 3, (4,)
    levels = ("half", "perfect")

    def __init__(self, reward=1.0):
        self.reward = reward

    def reset(self, seed):
        self.random, self.left, self.points = random.Random(seed), 6, [0, 0]
        return self._ask()

    def step(self, actions):
        assert all(type(door) is int and door != 3 for [door] in actions)
        right = [door == shown for [door], shown in zip(actions, self.doors, strict=True)]
        self.points = [points + gain for points, gain in zip(self.points, right, strict=True)]
        self.left, self.shots = self.left - 1, right
        return self._ask(), [self.reward * gain for gain in right], self.left == 0

    def mask(self):
        return [[1, 1, 1, 0]] * 2

    def script(self, level, seat):
        return [self.doors[seat] if level == "perfect" or self.left % 2 else (self.doors[seat] + 1) % 3]

    def _ask(self):
        self.doors = [self.random.randrange(3) for _ in range(2)]
        self.places = [((door + 0.5) / 3, 0.25 + seat / 2) for seat, door in enumerate(self.doors)]
        return [[door == shown for door in range(3)] for shown in self.doors]


class Forage:
    """Two seats, each of which picks nuts or berries, five times. Only berries are points."""

    seats, observation, choices = 2, 1, (2,)
    parts = ("nuts", "berries")

    def reset(self, seed):
        self.left, self.points = 5, [0, 0]
        return [[0], [0]]

    def step(self, actions):
        self.left -= 1
        self.points = [points + pick for points, [pick] in zip(self.points, actions, strict=True)]
        return [[0], [0]], [{"berries": 2} if pick else {"nuts": 1} for [pick] in actions], self.left == 0


def play_duels(matches):
    game, seeds = Duel(), random.Random(os.environ["GAMEBOTS_SEED"])
    bots = [gamebots.connect("ignored", 3, choices=[4], opponent=opponent) for opponent in (False, True)]
    for _ in range(matches):
        obs, rewards, over = game.reset(seeds.random()), [0, 0], False
        while True:
            rows = zip(bots, obs, rewards, game.mask(), strict=True)
            actions = [[int(bot.act(seen, reward, over, mask=mask)[0])] for bot, seen, reward, mask in rows]
            if over:
                break
            obs, rewards, over = game.step(actions)
        ours, theirs = game.points
        result = 0.5 if ours == theirs else float(ours > theirs)
        bots[0].result(result)
        bots[1].result(1 - result)


if __name__ == "__main__":
    if log := os.environ.get("DUEL_LOG"):
        with open(log, "a") as file:  # noqa: PTH123
            print(
                os.getpid(), *(os.environ[f"GAMEBOTS_{key}"] for key in ("SEED", "CLOCK", "LEARN")), file=file
            )
    play_duels(int(sys.argv[1]) if sys.argv[1:] else 10**9)
