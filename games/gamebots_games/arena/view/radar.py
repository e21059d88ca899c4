"""A bot's senses as a picture, with the bot in the middle and facing up. It is drawn from them alone."""

import math

from gamebots_games.arena.senses import HALF_NEAR, RAY_DEGREES, RAY_RANGE
from gamebots_games.arena.state import HALF_VIEW
from gamebots_games.arena.view.art import AMMO_AMBER, HEALTH_GREEN
from gamebots_games.ui.canvas import ACCENT, DANGER, INK, MUTED, NIGHT, Box, Canvas, Point, blend, turned
from gamebots_games.ui.overlay import Senses

_SIGHTINGS = {
    "health_pack": ("health", HEALTH_GREEN),
    "ammo_pack": ("ammo", AMMO_AMBER),
    "rocket": ("rocket", INK),
    "enemy2": ("enemy", DANGER),
    "enemy": ("enemy", DANGER),
}
_MEMORIES = {
    "sound": ("sound", (130, 180, 255)),
    "last_seen": ("seen", (206, 150, 255)),
    "hurt": ("hurt", DANGER),
}


def draw_radar(canvas: Canvas, box: Box, senses: Senses) -> None:
    left, top, wide, high = box
    radius, middle = high / 2, (left + high / 2, top + high / 2)

    def at(bearing: float, tiles: float) -> Point:
        """Near things are spread out, as they are in the senses."""
        return turned([(0, -radius * math.sqrt(min(tiles / RAY_RANGE, 1)))], bearing, middle)[0]

    canvas.circle(middle, radius, blend(NIGHT, INK, 0.07))
    canvas.polygon([middle, *(at(HALF_VIEW * step / 6, RAY_RANGE) for step in range(-6, 7))], (*INK, 22))
    ends = [at(math.radians(ray), RAY_RANGE * senses[f"wall_{ray}"] ** 2) for ray in RAY_DEGREES]
    for end in ends:
        canvas.line([middle, end], blend(NIGHT, ACCENT, 0.5), 1)
        canvas.circle(end, 2, ACCENT)
    for name, (_, colour) in _MEMORIES.items():
        if strength := senses[f"{name}_strength"]:
            bearing = math.atan2(senses[f"{name}_right"], senses[f"{name}_ahead"])
            wedge = turned([(-7, 11 - radius), (0, -radius), (7, 11 - radius)], bearing, middle)
            canvas.polygon(wedge, blend(NIGHT, colour, 0.3 + strength))
    for name, (_, colour) in _SIGHTINGS.items():
        if senses[f"{name}_visible"]:
            place = at(
                HALF_VIEW * senses[f"{name}_bearing"], HALF_NEAR / senses[f"{name}_nearness"] - HALF_NEAR
            )
            canvas.circle(place, 6.5, NIGHT)
            canvas.circle(place, 5, colour)
    canvas.polygon(turned([(-5, 5), (0, -7), (5, 5)], 0, middle), ACCENT)

    x, y = left + wide - 66, top + 8
    for label, colour in {"wall": ACCENT, **dict(_SIGHTINGS.values())}.items():
        canvas.circle((x, y), 2 if label == "wall" else 4.5, colour)
        canvas.text(label, (x + 12, y), 11, MUTED, "midleft")
        y += 18
    for label, colour in _MEMORIES.values():
        canvas.polygon([(x - 5, y + 4), (x, y - 4), (x + 5, y + 4)], colour)
        canvas.text(label, (x + 12, y), 11, MUTED, "midleft")
        y += 18
