"""The map, pickups, rockets and lines of fire from above, for replays."""

import numpy as np

from gamebots.sketch import BRIGHT, FIELD, GOOD, LINE, SOLID, Mark, Sketch, team_colour
from gamebots_games.arena.matches import Deathmatch
from gamebots_games.arena.state import COVER, HEALTH, RIFLE, WALL


def sketch(arenas: Deathmatch) -> Sketch:
    tiles = arenas.maps[0]
    height, width = tiles.shape

    def mark(x: float, y: float, size: float, colour: int) -> Mark:
        return Mark(x / width, y / height, size / width, size / height, colour)

    solids = np.argwhere(tiles >= COVER).tolist()
    marks = [mark(x + 0.5, y + 0.5, 1, SOLID if tiles[y, x] == WALL else FIELD) for y, x in solids]
    marks += [mark(i.x, i.y, 0.35, GOOD if i.kind == HEALTH else LINE) for i in arenas.items[0] if not i.wait]
    marks += [mark(rocket.x, rocket.y, 0.3, BRIGHT) for rocket in arenas.rockets[0] if rocket.fuse]
    for me in arenas.players[0]:
        reach = me.reach if me.fired and me.weapon == RIFLE else 0.9
        for away in np.arange(0.3, reach, 0.2):
            marks.append(mark(me.x + away * me.cos, me.y + away * me.sin, 0.1, team_colour(me.team)))
    return Sketch(width / height, marks)
