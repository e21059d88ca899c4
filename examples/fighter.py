"""A duel in which linear SARSA learns a style from its reward, after Graepel, Herbrich and Gold's fighter.

    python examples/fighter.py [--rounds 100] [--seed 0] [--home FOLDER]

Two bots meet the same script, and are told the same two parts of a reward: damage dealt and damage taken.
They differ only in how they weigh them. A move lasts from 6 to 36 frames, and a bot decides when its last
one is over, so each row says with `dt` how much game time has passed.
"""

import argparse
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import gamebots

FRAME_RATE, ROUND_FRAMES, HEALTH = 60, 1800, 100
RING, CLOSEST = 6.0, 0.6  # metres


class Move(NamedTuple):
    name: str
    frames: int
    pace: float = 0.0  # metres a frame, towards the opponent
    lands_at: int = 0  # the frame
    reach: float = 0.0
    damage: int = 0


WAIT, ADVANCE, RETREAT, BLOCK, JAB, KICK, THROW = MOVES = (
    Move("wait", 6),
    Move("advance", 10, pace=0.04),
    Move("retreat", 10, pace=-0.03),
    Move("block", 14),
    Move("jab", 16, lands_at=6, reach=1.0, damage=4),
    Move("kick", 36, lands_at=18, reach=1.5, damage=12),
    Move("throw", 32, lands_at=16, reach=0.8, damage=10),  # goes through a block
)
REELING = Move("reeling", 8)  # a blow cuts its victim's move short
STYLES = {"aggressive": {"dealt": 1, "taken": 0.3}, "peaceable": {"dealt": -1, "taken": 1}}
SENSES = [
    *(f"within {metres} m" for metres in (0.8, 1.0, 1.5, 2.0)),
    "cornered",
    *(f"opponent: {move.name}" for move in (*MOVES, REELING)),
    "blow coming",
]
SPACES = gamebots.Spaces(
    size=len(SENSES),
    choices=(len(MOVES),),
    rate=4,  # the discount is for a move of a quarter of a second
    observation_low=(0.0,) * len(SENSES),
    observation_high=(1.0,) * len(SENSES),
    observation_names=tuple(SENSES),
    parts=("dealt", "taken"),
)
SETTINGS = {"features": "polynomial", "degree": 2, "trace_decay": 0.5, "temperature": 0.5, "epsilon": 0.1}


@dataclass
class Fighter:
    room: float = 2.0  # between its back and the rope
    health: int = HEALTH
    move: Move = WAIT
    frame: int = WAIT.frames  # of its move

    @property
    def is_free(self):
        return self.frame >= self.move.frames

    @property
    def is_winding_up(self):
        return self.frame < self.move.lands_at

    def start(self, move):
        self.move, self.frame = move, 0


class Round:
    def __init__(self, rng):
        self.rng, self.bot, self.script, self.clock = rng, Fighter(), Fighter(), 0

    @property
    def gap(self):
        return RING - self.bot.room - self.script.room

    @property
    def knockout(self):
        return min(self.bot.health, self.script.health) == 0

    def senses(self):
        return [
            *(self.gap <= metres for metres in (0.8, 1.0, 1.5, 2.0)),
            self.bot.room < 0.3,
            *(self.script.move is move for move in (*MOVES, REELING)),
            self.script.is_winding_up,
        ]

    def play(self, move):
        """Until the bot is free to choose again."""
        self.bot.start(move)
        while not (self.bot.is_free or self.knockout):
            if self.script.is_free:
                self.script.start(self._scripted_move())
            self._tick()

    def _scripted_move(self):
        attacks = [move for move in (JAB, KICK, THROW) if self.gap <= move.reach]
        if attacks and self.bot.is_winding_up and self.rng.random() < 0.5:
            return BLOCK
        return self.rng.choice([*attacks, ADVANCE, ADVANCE, RETREAT, WAIT])

    def _tick(self):
        self.clock += 1
        pairs = (self.bot, self.script), (self.script, self.bot)
        for one, _ in pairs:
            one.frame += 1
            one.room = max(one.room + min(one.move.pace, self.gap - CLOSEST), 0)
        # Both are judged before either reels, so that blows in the same frame both land.
        for victim, damage in [(other, one.move.damage) for one, other in pairs if self._lands(one, other)]:
            victim.health = max(victim.health - damage, 0)
            victim.start(REELING)

    def _lands(self, one, other):
        blocked = other.move is BLOCK and one.move is not THROW
        return one.frame == one.move.lands_at and self.gap <= one.move.reach and not blocked


def fight(bot, rounds, rng):
    """The mean damage dealt and taken in a round, and the frames given to each move."""
    dealt, taken, frames = 0, 0, Counter()
    for _ in range(rounds):
        duel = Round(rng)
        (choice,) = bot.act(duel.senses())
        while not duel.knockout and duel.clock < ROUND_FRAMES:
            move, clock, own, theirs = MOVES[int(choice)], duel.clock, duel.bot.health, duel.script.health
            duel.play(move)
            frames[move.name] += duel.clock - clock
            (choice,) = bot.act(
                duel.senses(),
                {"dealt": theirs - duel.script.health, "taken": duel.bot.health - own},
                terminated=duel.knockout,
                truncated=duel.clock >= ROUND_FRAMES,
                dt=(duel.clock - clock) / FRAME_RATE,
            )
        dealt, taken = dealt + HEALTH - duel.script.health, taken + HEALTH - duel.bot.health
    return dealt / rounds, taken / rounds, frames


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=100, help="that each bot learns from")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--home", help="keep the bots in this folder; by default they are thrown away")
    options = parser.parse_args()
    rng = random.Random(options.seed)

    def report(name, bot):
        dealt, taken, frames = fight(bot, 30, rng)
        moves = ", ".join(f"{move} {count / frames.total():.0%}" for move, count in frames.most_common(3))
        print(f"{name:11} {dealt:5.1f} {taken:5.1f}  {moves}", flush=True)

    class Masher:
        def act(self, *row, **more):
            return [rng.randrange(len(MOVES))]

    print("Damage in a round, and where the time goes\nstyle       dealt taken")
    report("random", Masher())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shared = {"home": options.home or scratch, "lockstep": True, "seed": options.seed}
        for style, weights in STYLES.items():
            settings = SETTINGS | {"weights": weights}
            with gamebots.connect(style, SPACES, learner="linear-sarsa", settings=settings, **shared) as bot:
                fight(bot, options.rounds, rng)
            with gamebots.connect(style, SPACES, learn=False, **shared) as bot:
                report(style, bot)


if __name__ == "__main__":
    main()
