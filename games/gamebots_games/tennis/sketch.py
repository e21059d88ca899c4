"""The court and the ball from above, for replays."""

from gamebots.sketch import BRIGHT, FIELD, LINE, SOLID, Mark, Sketch
from gamebots_games.tennis.court import HALF_LENGTH, HALF_WIDTH, POST_X, ROOM_X, ROOM_Y, SERVICE_LINE
from gamebots_games.tennis.matches import Singles


def _mark(x: float, y: float, width: float, length: float, colour: int, rounded: bool = False) -> Mark:
    across, along = 0.5 / ROOM_X, 0.5 / ROOM_Y
    return Mark(0.5 + x * across, 0.5 + y * along, width * across, length * along, colour, rounded)


_COURT = [
    _mark(0, 0, 2 * HALF_WIDTH, 2 * HALF_LENGTH, FIELD),
    _mark(0, 0, 0, 2 * SERVICE_LINE, LINE),
    *(_mark(x, 0, 0, 2 * HALF_LENGTH, LINE) for x in (-HALF_WIDTH, HALF_WIDTH)),
    *(_mark(0, y, 2 * HALF_WIDTH, 0, LINE) for y in (-HALF_LENGTH, -SERVICE_LINE, SERVICE_LINE, HALF_LENGTH)),
    _mark(0, 0, 2 * POST_X, 0.15, SOLID),
]


def sketch(courts: Singles) -> Sketch:
    ball = courts.matches[0].ball
    size = 0.25 + 0.06 * ball.z  # a high ball is nearer the eye
    return Sketch(ROOM_X / ROOM_Y, [*_COURT, _mark(ball.x, ball.y, size, size, BRIGHT, rounded=True)])
