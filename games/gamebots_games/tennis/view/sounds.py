"""What a match sounds like."""

import numpy as np

from gamebots.arrays import Doubles
from gamebots_games.tennis.court import ROOM_X
from gamebots_games.tennis.session import News, Session
from gamebots_games.tennis.state import BOUNCED, NETTED, Call
from gamebots_games.ui.sound import Speaker, chime, mix, noise, tone

_LONG_RALLY = 8


def waves() -> dict[str, Doubles]:
    return {
        "stroke": mix(tone(620, 0.07, to=380), 0.7 * noise(0.04, 5000), 0.6 * tone(190, 0.1)),
        "bounce": mix(0.8 * tone(260, 0.07, to=150), 0.25 * noise(0.03, 1800)),
        "net": mix(0.7 * noise(0.25, 900), 0.5 * tone(95, 0.2)),
        "miss": 0.3 * tone(330, 0.3, to=220, harsh=0.2),
        "in": 0.4 * chime(784, 1047),
        "applause": _applause(),
    }


def _applause() -> Doubles:
    clap, chance = noise(0.03, 2200), np.random.default_rng(0)
    crowd = np.zeros(75 * len(clap))
    for start in chance.triangular(0, 0.15, 1, 500) * (len(crowd) - len(clap)):
        crowd[int(start) : int(start) + len(clap)] += chance.uniform(0.2, 1) * clap
    return 0.7 * crowd / np.abs(crowd).max()


def sound_off(speaker: Speaker, session: Session, news: News) -> None:
    match = session.match
    ball = match.ball if session.dead_ball is None or match.drill else session.dead_ball
    loudness, pan = 0.75 - 0.014 * min(max(ball.y, -15), 15), 0.7 * min(max(ball.x / ROOM_X, -1), 1)
    if news.struck:
        speaker.play("stroke", loudness * min(1.0, 0.3 + abs(ball.vy) / 35), pan)
    if news.event in (BOUNCED, NETTED):
        speaker.play("bounce" if news.event == BOUNCED else "net", loudness, pan)
    if match.drill:
        if news.call:
            speaker.play("in" if news.call == Call.IN else "miss", 0.5)
    elif news.call:
        if match.margin < 0:
            speaker.play("miss")
        if match.margin >= 0 or match.strokes >= _LONG_RALLY or match.over:
            speaker.play("applause", min(1.0, 0.45 + 0.05 * match.strokes))
