"""Scripted stand-ins for people at tennis, and a bot that learns against them as it would live."""

import numpy as np

from gamebots import chance
from gamebots.compiled import kernel
from gamebots.game import GOING, OUTSIDE, Frame
from gamebots.headless import Seats
from gamebots_games.tennis import TennisOptions
from gamebots_games.tennis.matches import Practice, Singles
from gamebots_games.tennis.scripts import decide
from gamebots_games.tennis.senses import SPACES, is_incoming
from gamebots_games.tennis.state import AIM, LEVELS, LIFT

RATE = round(SPACES.rate)
IDLE, RANDOM = -1, -2


@kernel
def _rival_actions(matches, players, level, weak_side, actions, rng):
    for index in range(len(matches)):
        match, bot, rival, action = matches[index], players[index, 0], players[index, 1], actions[index]
        if level >= 0:
            decide(match, rival, bot, is_incoming(match, 1), level)
        for i in range(len(action)):
            action[i] = rival.action[i] if level >= 0 else chance.between(rng, -1, 1) * (level == RANDOM)
        if is_incoming(match, 1) and weak_side * match.meet_x > 0:
            action[AIM] += 0.5 * chance.normal(rng)
            action[LIFT] += 0.5 * chance.normal(rng)


class Rival:
    """A game against a scripted, idle or random player. On a weak side of the court its strokes are wild."""

    spaces = SPACES

    def __init__(self, matches, level, weak_side=0):
        self.courts, self._weak_side = Singles(matches, TennisOptions()), weak_side
        self._level = LEVELS.index(level) if level in LEVELS else level
        self._actions = np.zeros((matches, 2, SPACES.action_size), np.float32)
        self.frame = Frame.empty(SPACES, matches)

    def reset(self, seeds):
        self.courts.reset(seeds)
        self._rng = chance.stream(seeds[0])
        self._show()

    def step(self, actions):
        courts, both = self.courts, self._actions
        both[:, 0] = actions
        _rival_actions(courts.matches, courts.players, self._level, self._weak_side, both[:, 1], self._rng)
        courts.step(both.reshape(-1, SPACES.action_size))
        self._show()

    def _show(self):
        for own, shared in zip(self.frame, self.courts.frame, strict=True):
            own[:] = shared[::2]


def point_share(game, policy, skill=1.0, points=4):
    """Over the first few points of each match, so that serving and receiving both count."""
    seeds = range(10_000, 10_000 + len(game.frame.obs))
    game.reset(seeds)
    seats, won, played = Seats(policy, len(seeds), 0, skill), 0.0, np.zeros(len(seeds))
    while played.min() < points:
        game.step(seats.answer(policy, game.frame, learn=False))
        won += game.frame.score[played < points].sum()
        played += game.frame.ending != GOING
    return won / (points * len(seeds))


def match_share(policy, level, matches):
    game = Rival(matches, level)
    game.reset(range(10_000, 10_000 + matches))
    seats, going, won = Seats(policy, matches, 0), np.ones(matches, bool), 0
    while going.any():
        game.step(seats.answer(policy, game.frame, learn=False))
        ended = going & (game.courts.over == 1)
        won += (game.courts.points[::2] > game.courts.points[1::2])[ended].sum()
        going &= ~ended
    return won / matches


def play_live(game, learner, seconds, seed, teacher=None, lesson_seconds=0, check_seconds=60, skill=1.0):
    """One court, with all the practice that an idle core gives. Yields the time at each check.

    A teacher is a scripted level, which has the bot's body at first.
    """
    game.reset([seed])
    seats, frame, shown = Seats(learner.policy, 1, seed), game.frame, ()
    for step in range(round(seconds * RATE) + 1):
        rows = frame.obs, frame.reward, frame.ending, frame.mask
        actions = seats.lives.answer(learner.policy, seats.slots, *rows, True, *shown, skill=skill)
        teaching = step < lesson_seconds * RATE
        if teacher:
            game.scripts[0] = LEVELS.index(teacher) if teaching else OUTSIDE
        game.step(actions)
        shown = (game.players["action"][:, 0].copy(), np.ones(1, np.uint8)) if teaching else ()
        if step % 5 == 0:
            learner.add(seats.lives.take_steps())
            while learner.learn() or learner.practise():
                pass
        if step % (check_seconds * RATE) == 0:
            yield step / RATE


def drill(matches):
    return Practice(matches, TennisOptions())
