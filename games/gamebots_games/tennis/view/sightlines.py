"""The bot's senses, drawn on the court from them alone, and the way that it wants to run."""

from gamebots.arrays import Floats
from gamebots_games.tennis.state import RUN_X, RUN_Y
from gamebots_games.tennis.view.action import BALL_COLOUR
from gamebots_games.tennis.view.camera import Camera
from gamebots_games.ui.canvas import ACCENT, INK, Canvas, Colour, Point
from gamebots_games.ui.overlay import Senses

_DASHES = 16
_RUN_METRES = 2.5  # the arrow's length at full speed


def draw_sightlines(canvas: Canvas, senses: Senses, action: Floats, facing: float) -> None:
    camera, x, y = Camera(canvas.surface.get_size()), senses["x"], senses["y"]

    def at(dx: float, dy: float, height: float = 0.0) -> Point:
        across, down = camera.at((x + dx) * facing, (y + dy) * facing, height)
        return across / canvas.scale, down / canvas.scale

    def sightline(label: str, colour: Colour, *spot: float) -> None:
        stops = [at(*(part * step / (2 * _DASHES - 1) for part in spot)) for step in range(2 * _DASHES)]
        for dash in zip(stops[::2], stops[1::2], strict=True):
            canvas.line(dash, colour, 1.5)
        canvas.text(label, (stops[-1][0] + 16, stops[-1][1]), 12, colour, "midleft", True, shadow=True)

    sightline("opponent", (255, 170, 190), senses["opponent_x"] - x, senses["opponent_y"] - y)
    if senses["my_turn"]:
        if not senses["ball_bounced"]:
            sightline("landing", INK, senses["landing_dx"], senses["landing_dy"])
        sightline("meeting", ACCENT, senses["meeting_dx"], senses["meeting_dy"])
    sightline("ball", BALL_COLOUR, senses["ball_dx"], senses["ball_dy"], senses["ball_height"])

    dx, dy = _RUN_METRES * float(action[RUN_X]), _RUN_METRES * float(action[RUN_Y])
    arrow = [(0.15, 0.04), (0.72, 0.04), (0.72, 0.13), (1, 0), (0.72, -0.13), (0.72, -0.04), (0.15, -0.04)]
    canvas.polygon([at(along * dx - side * dy, along * dy + side * dx) for along, side in arrow], ACCENT)
