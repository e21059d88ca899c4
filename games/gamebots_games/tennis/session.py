"""One court at the pace of a person: pauses between points, a serve that waits for its key, and the bot."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from gamebots.arrays import Floats
from gamebots.game import OUTSIDE
from gamebots_games.tennis.ball import fly
from gamebots_games.tennis.controls import Intent, action_for
from gamebots_games.tennis.matches import Courts
from gamebots_games.tennis.senses import SPACES
from gamebots_games.tennis.state import (
    BOUNCED,
    BRISK_DRILL,
    CALM_DRILL,
    ENDED,
    FLIGHT,
    FLYING,
    LEVELS,
    NO_DRILL,
    TOSS,
    Call,
    Record,
)

if TYPE_CHECKING:
    from gamebots import Bot

PERSON, BOT, MACHINE = "you", "bot", "machine"  # with the LEVELS, who can take a seat

_FRAMES_AFTER_POINT, _FRAMES_AFTER_FAULT, _FRAMES_BEFORE_POINT = 80, 55, 30
_DEAD_BALL_FRAMES = 150


@dataclass
class News:
    """What a frame brought."""

    struck: bool = False  # by `match.hitter`
    event: int = FLYING  # of the ball in play or a dead one
    call: Call = Call.NONE
    returned: dict[int, bool] = field(default_factory=dict)  # by seat: whether a ball went back into court


class Session:
    def __init__(self, near: str, far: str, games: int, seed: int, bot: Bot | None = None) -> None:
        self.pairing = self.names = near, far  # `names` differs from it only while the person is teaching
        self.teaching = False  # the person plays in the bot's body
        self._courts = Courts(1, 2, games, self._drill)
        self._seat_scripts()
        self._courts.reset([seed], server=0)
        self.match, self.players = self._courts.matches[0], list(self._courts.players[0])
        self.dead_ball: Record | None = None  # flies on after its call, for the eye alone
        self.resting = _FRAMES_BEFORE_POINT
        self._dead_frames = 0
        self._bot = bot if BOT in self.names else None
        self._actions = np.zeros((2, SPACES.action_size), np.float32)
        self._lent = False  # whether any of this point was taught
        self.advice = self._actions[0].copy()  # the bot's latest answer
        self._ask_bot()

    @property
    def played(self) -> bool:
        """Whether the person moves the near player."""
        return self.teaching or self.names[0] == PERSON

    @property
    def bot_view(self) -> tuple[Floats, Floats | None]:
        """The bot's observation, and what the person did in its place."""
        return self._courts.frame.obs[self.names.index(BOT)], self._actions[0] if self.teaching else None

    @property
    def awaits_serve(self) -> bool:
        match = self.match
        return match.phase == TOSS and match.age == 0 and match.server == 0 and self.played

    @property
    def finished(self) -> bool:
        """The match is over and its last call has been shown. A further tick starts another."""
        return bool(self.match.over) and not self.resting

    def tick(self, intent: Intent) -> News:
        """One frame. `intent` is that of the person in the near seat, if there is one."""
        news, match = News(event=self._fly_dead_ball()), self.match
        if self.resting:
            self.resting -= 1
            return news
        if self.awaits_serve and not intent.serve:
            return news
        if self._bot is not None:
            self._actions[self.names.index(BOT)] = self.advice
        if self.played:
            self._actions[0] = action_for(match, self.players[0], intent)
        beginning = match.phase == ENDED
        self._lent = self.teaching or (self._lent and not beginning)
        self._courts.step(self._actions, frames=1)
        self._ask_bot()
        if self._bot is not None and match.phase == ENDED and PERSON in self.names and not self._lent:
            self._bot.result(float(self.names[match.winner] == BOT))

        news.call, news.event = Call(match.call), max(news.event, match.event)
        news.struck = match.phase != TOSS and match.age == 0
        if news.struck and match.strokes > 1:
            news.returned[match.hitter] = bool(match.margin >= 0)
        elif news.call in (Call.ACE, Call.WINNER):
            news.returned[1 - match.hitter] = False
        if news.call:
            self.dead_ball, self._dead_frames = match.ball.copy(), _DEAD_BALL_FRAMES
        if match.drill:
            return news
        if news.call:
            self.resting = _FRAMES_AFTER_FAULT if news.call == Call.FAULT else _FRAMES_AFTER_POINT
            self._dead_frames = self.resting
        elif beginning:
            self.resting = _FRAMES_BEFORE_POINT
        return news

    def take_over(self, stand_in: str) -> None:
        """The person gets the bot's body, at the near end. The script `stand_in` gets any that they had."""
        other = next(name for name in self.pairing if name != BOT)
        self._reseat((BOT, stand_in if other == PERSON else other), teaching=True)

    def hand_back(self) -> None:
        self._reseat(self.pairing, teaching=False)

    def leave(self) -> None:
        """Tell the bot that this point will not be finished."""
        if self.match.phase in (TOSS, FLIGHT):
            self._courts.frame.reward[:] = self._courts.frame.parts[:] = 0
            self._ask_bot(truncated=True)

    @property
    def _drill(self) -> int:
        return NO_DRILL if MACHINE not in self.names else CALM_DRILL if self.played else BRISK_DRILL

    def _seat_scripts(self) -> None:
        self._courts.scripts[:] = [LEVELS.index(name) if name in LEVELS else OUTSIDE for name in self.names]

    def _reseat(self, names: tuple[str, str], teaching: bool) -> None:
        if names.index(BOT) != self.names.index(BOT):
            self._courts.turn_round()
            self.dead_ball = None
        self.names, self.teaching = names, teaching
        self.match.drill = self._drill
        self._seat_scripts()

    def _ask_bot(self, truncated: bool = False) -> None:
        if self._bot is not None:
            frame, seat, (obs, applied) = self._courts.frame, self.names.index(BOT), self.bot_view
            self.advice = self._bot.act(
                obs,
                float(frame.reward[seat]),
                bool(frame.ending[seat]),
                truncated,
                applied=applied,
                human=self.teaching,
                parts=frame.parts[seat],
            )

    def _fly_dead_ball(self) -> int:
        self._dead_frames -= 1
        if self.dead_ball is None or self._dead_frames <= 0:
            self.dead_ball = None
            return FLYING
        event = fly(self.dead_ball)[0]
        return FLYING if event == BOUNCED and self.dead_ball.vz < 1.5 else event


def warm_up() -> None:
    """Compile, or load, every kernel that a session calls."""
    session = Session(PERSON, MACHINE, 0, 0)
    action_for(session.match, session.players[0], Intent())
    fly(session.match.ball.copy())
