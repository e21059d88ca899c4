"""Simple players and measures, which the tests and the benchmark hold the rules against."""

from collections import deque
from collections.abc import Callable

import numpy as np

from gamebots.arrays import Array, Floats
from gamebots_games.tennis import TennisOptions
from gamebots_games.tennis.controls import Intent
from gamebots_games.tennis.court import FRAME_RATE, READY_DEPTH
from gamebots_games.tennis.matches import Practice, Singles
from gamebots_games.tennis.senses import SPACES, is_incoming
from gamebots_games.tennis.session import PERSON, Session
from gamebots_games.tennis.state import AIM, LEVELS, RUN_X, RUN_Y, SHOTS, TOSS, Call

Player = Callable[[Floats], Floats]  # from rows of observations to rows of actions

REACTION = 0.25  # seconds
_MEETING = [SPACES.observation_names.index(name) for name in ("meeting_dx", "meeting_dy")]


def stand_still(obs: Floats) -> Floats:
    return np.zeros((len(obs), SPACES.action_size), np.float32)


def run_to_ball(obs: Floats) -> Floats:
    """With a neutral stroke."""
    actions, way = stand_still(obs), obs[:, _MEETING]
    actions[:, [RUN_X, RUN_Y]] = way / np.maximum(0.7, np.linalg.norm(way, axis=1, keepdims=True))
    return actions


def randomised(player: Player, first: int = AIM) -> Player:
    """The same player, with the parts of the action from `first` on drawn at random."""
    chance = np.random.default_rng(0)

    def play(obs: Floats) -> Floats:
        actions = player(obs)
        actions[:, first:] = chance.uniform(-1, 1, actions[:, first:].shape)
        return actions

    return play


def drill_rates(player: Player, feeds: int) -> tuple[float, float]:
    """The shares of the machine's balls that are reached, and that are returned into court."""
    game = Practice(feeds, TennisOptions())
    going, reached, returned = np.ones(feeds, bool), 0, 0.0
    while going.any():
        game.step(player(game.frame.obs))
        reached += game.players["struck"][going, 0].sum()
        returned += float(game.frame.score[going].sum())
        going &= game.frame.ending == 0
    return reached / feeds, returned / feeds


def scripted_matches(first: str, second: str, matches: int) -> tuple[float, float]:
    """The share of matches that the first level wins, from either end, and the shots in a point."""
    game = Singles(matches, TennisOptions())
    seats: Array = np.arange(matches) % 2
    rows = 2 * np.arange(matches) + seats
    game.scripts[:] = LEVELS.index(second)
    game.scripts[rows] = LEVELS.index(first)
    going, wins, tallies = np.ones(matches, bool), 0, np.zeros(len(game.tally_names))
    idle = stand_still(game.frame.obs)
    while going.any():
        game.step(idle)
        if (ended := going & (game.over == 1)).any():
            wins += (game.points[rows] > game.points[rows ^ 1])[ended].sum()
            tallies += game.tallies[np.repeat(ended, 2)].sum(axis=0)
            going &= ~ended
    return wins / matches, tallies[SHOTS] / tallies[game.tally_names.index("points")]


class KeyPresser:
    """Has only the four run keys and the serve key, and sees everything, itself included, 250 ms late."""

    def __init__(self) -> None:
        self._on_the_way = deque([Intent()] * round(REACTION * FRAME_RATE))

    def intent(self, session: Session) -> Intent:
        match, me = session.match, session.players[0]
        x, y = (match.meet_x, match.meet_y) if is_incoming(match, 0) else (0.0, -READY_DEPTH)
        # As a person does, it lets go of a key before it gets there.
        gaps = x - me.x - 0.3 * me.vx, y - me.y - 0.3 * me.vy
        run_x, run_y = (float(np.sign(gap)) * (abs(gap) > 0.6 and match.phase != TOSS) for gap in gaps)
        self._on_the_way.append(Intent(run_x, run_y, serve=session.awaits_serve))
        return self._on_the_way.popleft()


def key_presser_rallies(level: str, points: int) -> tuple[Array, float]:
    """The shots that landed in court in each point against a script, and the share of points won."""
    session, presser = Session(PERSON, level, games=6, seed=0), KeyPresser()
    rallies: list[int] = []
    won = 0
    while len(rallies) < points:
        if session.tick(presser.intent(session)).call not in (Call.NONE, Call.FAULT):
            rallies.append(session.match.strokes - (session.match.margin < 0))
            won += session.match.winner == 0
    return np.array(rallies), won / points
