"""The arena from above: the spectator's view and the minimap."""

import functools
import math

import numpy as np
import pygame

from gamebots_games.arena import state
from gamebots_games.arena.grid import cast
from gamebots_games.arena.state import Record
from gamebots_games.arena.view import art
from gamebots_games.arena.view.happenings import Happenings
from gamebots_games.ui.canvas import INK, NIGHT, Box, Canvas, Point, blend

_FLOOR, _WALL, _CRATE = (40, 48, 70), (150, 162, 190), (196, 136, 76)
_GIVEN_AWAY = 40  # frames for which a shot shows on the minimap


class Overhead:
    """A match's map, fitted into a box of the canvas."""

    def __init__(self, canvas: Canvas, news: Happenings, box: Box) -> None:
        self.canvas, self.news, self.tiles = canvas, news, news.game.maps[0]
        rows, columns = self.tiles.shape
        self._box = box
        self._pixels = max(int(min(box[2] / columns, box[3] / rows) * canvas.scale), 1)
        self.tile = self._pixels / canvas.scale
        self._corner = box[0] + (box[2] - columns * self.tile) / 2, box[1] + (box[3] - rows * self.tile) / 2

    def draw_all(self, followed: Record, names: list[str]) -> None:
        canvas, news, tile = self.canvas, self.news, self.tile
        self._draw_map()
        living = [player for player in news.game.players[0] if player.alive]
        for player in living:
            self._draw_view(player, 7.0, 44 if player.seat == followed.seat else 20)
            if player.weapon == state.RIFLE and news.since_shot[player.seat] < 4:
                canvas.line(
                    [self._ahead(player, 0.4), self._ahead(player, player.reach)], (255, 236, 170), 1.5
                )
        for x, y, dx, dy, fuse in news.game.rockets[0].tolist():
            if fuse:
                canvas.line(
                    [self._at(x - 0.35 * dx, y - 0.35 * dy), self._at(x, y)], art.AMMO_AMBER, 0.16 * tile
                )
        for player in living:
            x, y = at = self._at(player.x, player.y)
            colour = art.COLOURS[player.team]
            if player.shield:
                canvas.circle(at, 0.55 * tile, (150, 230, 255, 70))
            canvas.line([at, self._ahead(player, 0.55)], INK, 0.14 * tile)
            canvas.circle(at, state.RADIUS * tile + 2, NIGHT)
            canvas.circle(at, state.RADIUS * tile, INK if news.since_hurt[player.seat] < 4 else colour)
            canvas.bar((x - 16, y - 0.5 * tile - 6, 32, 4), player.health / state.FULL_HEALTH, colour)
            canvas.text(
                names[player.seat], (x, y - 0.5 * tile - 7), 12, colour, "midbottom", True, shadow=True
            )
        for puff in news.puffs:
            if puff.size > 0.1:
                shade = (255, 176, 72) if puff.sprite == art.FLARE else (150, 150, 165)
                fade = 32 * math.ceil(5 * (1 - puff.spent))  # in a few steps, so that the discs are reused
                canvas.circle(self._at(puff.x, puff.y), round(0.4 * puff.width * tile), (*shade, fade))

    def draw_known(self, me: Record) -> None:
        """Only allies, and enemies that are in view or have just been heard firing."""
        rows, columns = self.tiles.shape
        self._corner = self._box[:2]
        self.canvas.panel(
            (self._corner[0] - 6, self._corner[1] - 6, columns * self.tile + 12, rows * self.tile + 12)
        )
        self._draw_map()
        self._draw_view(me, 6.0, 60)
        for other in self.news.game.players[0]:
            heard = math.hypot(other.x - me.x, other.y - me.y) < state.GUNFIRE_CARRIES
            heard &= self.news.since_shot[other.seat] < _GIVEN_AWAY
            if other.alive and (other.team == me.team or heard or me.visible >> other.seat & 1):
                if other.seat == me.seat:
                    self.canvas.circle(self._at(other.x, other.y), 5.5, INK)
                self.canvas.circle(self._at(other.x, other.y), 4, art.COLOURS[other.team])

    def _at(self, x: float, y: float) -> Point:
        return self._corner[0] + x * self.tile, self._corner[1] + y * self.tile

    def _ahead(self, player: Record, distance: float) -> Point:
        return self._at(player.x + player.cos * distance, player.y + player.sin * distance)

    def _draw_map(self) -> None:
        canvas, arm = self.canvas, max(0.26 * self.tile, 3)
        canvas.blit(_plan(self.tiles.tobytes(), self.tiles.shape[1], self._pixels), self._corner)
        for x, y, kind, wait in self.news.game.items[0].tolist():
            x, y = self._at(x, y)
            colour = blend(
                art.HEALTH_GREEN if kind == state.HEALTH else art.AMMO_AMBER, _FLOOR, 0.8 * (wait > 0)
            )
            if kind == state.HEALTH:
                canvas.panel((x - arm, y - arm / 3, 2 * arm, 2 * arm / 3), colour, 1)
                canvas.panel((x - arm / 3, y - arm, 2 * arm / 3, 2 * arm), colour, 1)
            else:
                canvas.polygon([(x - arm, y), (x, y - arm), (x + arm, y), (x, y + arm)], colour)

    def _draw_view(self, player: Record, reach: float, opacity: int) -> None:
        x, y, facing = float(player.x), float(player.y), float(player.angle)
        fan = [self._at(x, y)]
        for ray in range(-12, 13):
            angle = facing + ray / 12 * state.HALF_VIEW
            dx, dy = math.cos(angle), math.sin(angle)
            free = cast(self.tiles, x, y, dx, dy, reach)
            fan.append(self._at(x + dx * free, y + dy * free))
        self.canvas.polygon(fan, (*art.COLOURS[player.team], opacity))


@functools.lru_cache(2)
def _plan(raw: bytes, columns: int, side: int) -> pygame.Surface:
    tiles = np.frombuffer(raw, np.uint8).reshape(-1, columns)
    plan = pygame.Surface((columns * side, len(tiles) * side))
    for (row, column), tile in np.ndenumerate(tiles):
        square = pygame.Rect(column * side, row * side, side, side)
        plan.fill(_WALL if tile == state.WALL else blend(_FLOOR, INK, 0.015 * ((row + column) % 2)), square)
        if tile == state.COVER:
            pygame.draw.rect(plan, blend(_CRATE, NIGHT, 0.3), square, border_radius=side // 8)
            plan.fill(_CRATE, square.inflate(-side // 4, -side // 4))
        elif tile == state.WALL and row + 1 < len(tiles) and tiles[row + 1, column] != state.WALL:
            plan.fill(blend(_WALL, NIGHT, 0.35), (square.left, square.bottom - side // 5, side, side // 5))
    return plan
