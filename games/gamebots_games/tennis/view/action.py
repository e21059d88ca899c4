"""All that moves on the court: players, ball, shadows and markers."""

import functools
import math
from collections import deque

import numpy as np
import pygame

from gamebots_games.tennis.court import RUN_SPEED
from gamebots_games.tennis.session import BOT, MACHINE, PERSON, News, Session
from gamebots_games.tennis.state import BOUNCED, FLIGHT, Record
from gamebots_games.tennis.view.camera import Camera, Pixel, Spot
from gamebots_games.tennis.view.figures import Athlete, Kit, draw_machine
from gamebots_games.tennis.view.stadium import WALL_X, WALL_Y, Stadium
from gamebots_games.ui.canvas import ACCENT, DANGER, GOLD, INK, NIGHT, Canvas, Colour

KITS = {
    PERSON: Kit(GOLD, "#f4f6f8", "#dca67e", "#3a2619"),
    BOT: Kit(ACCENT, "#1d2942", "#cfd8e4", "#121826", robot=True),
    "rookie": Kit((168, 220, 110), "#f4f6f8", "#f0c8a4", "#c08a3e"),
    "club": Kit((240, 124, 98), "#f4f6f8", "#b07a52", "#1c1614"),
    "pro": Kit((196, 150, 255), "#1d2030", "#8a5a3c", "#121214"),
}
BALL_COLOUR = (226, 244, 72)
_PUFF_FRAMES = 18


@functools.cache
def _soft_spot(opacity: int) -> pygame.Surface:
    spot = pygame.Surface((64, 64), pygame.SRCALPHA)
    spot.fill(NIGHT)
    axis = np.linspace(-1, 1, 64)
    pygame.surfarray.pixels_alpha(spot)[:] = opacity * np.clip(2 - 2 * np.hypot(axis, axis[:, None]), 0, 1)
    return spot


def _draw_shadow(
    surface: pygame.Surface, camera: Camera, x: float, y: float, radius: float, opacity: int
) -> None:
    size = 2 * radius * camera.scale(y), camera.at(x, y - radius)[1] - camera.at(x, y + radius)[1] + 2
    shadow = pygame.transform.smoothscale(_soft_spot(opacity), size)
    surface.blit(shadow, shadow.get_rect(center=camera.at(x, y)))


def _ball_on_screen(camera: Camera, ball: Record) -> tuple[Pixel, float]:
    """Larger than life, and more so far away, or it would be a speck."""
    return camera.at(ball.x, ball.y, ball.z + 0.06), 0.06 * (camera.scale(ball.y) + camera.scale(0))


class Action:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._athletes = [
            Athlete(session.players[seat], seat, KITS[name])
            for seat, name in enumerate(session.names)
            if name != MACHINE
        ]
        self._trail: deque[Spot] = deque(maxlen=12)
        self._puff, self._puff_age = (0.0, 0.0), _PUFF_FRAMES

    def update(self, news: News) -> None:
        match, ball = self._session.match, self._balls()[0]
        for seat, athlete in enumerate(self._athletes):
            if news.struck and match.hitter == seat:
                athlete.strike(match.ball)
            athlete.update(match, self._in_play() and match.hitter != seat and match.margin >= 0)
        spot = ball.x, ball.y, ball.z
        if self._trail and math.dist(spot, self._trail[-1]) > 1.0:
            self._trail.clear()
        self._trail.append(spot)
        self._puff_age += 1
        if news.event == BOUNCED:
            lowest = min(self._balls(), key=lambda ball: ball.z)
            self._puff, self._puff_age = (lowest.x, lowest.y), 0

    def draw(self, window: Canvas, stadium: Stadium, aim: tuple[float, float] | None) -> None:
        surface, match = window.surface, self._session.match
        camera, canvas = Camera(surface.get_size()), Canvas(surface, scale=1)
        surface.blit(stadium.backdrop, (0, 0))
        self._draw_markers(canvas, camera, aim)
        balls = [ball for ball in self._balls() if abs(ball.x) < WALL_X and abs(ball.y) < WALL_Y]
        for athlete in self._athletes:
            _draw_shadow(surface, camera, athlete.place.x, athlete.place.y, 0.6, 130)
        for ball in balls:
            _draw_shadow(surface, camera, ball.x, ball.y, 0.2 + 0.015 * ball.z, 210)
        if match.drill:
            draw_machine(surface, camera, self._session.players[1], match.ball)

        # From far to near, so that nearer things cover farther ones.
        things: list[tuple[float, object]] = [(0.0, stadium), *((ball.y, ball) for ball in balls)]
        things += [(athlete.place.y, athlete) for athlete in self._athletes]
        for _, thing in sorted(things, key=lambda pair: -pair[0]):
            if isinstance(thing, Stadium):
                surface.blit(thing.net, thing.net_area)
            elif isinstance(thing, Athlete):
                thing.draw(surface, camera)
            else:
                self._draw_ball(canvas, camera, thing)
        for ball in balls:  # so that a player's back never quite hides it
            canvas.circle(*_ball_on_screen(camera, ball), (*BALL_COLOUR, 120))

    def _in_play(self) -> bool:
        return self._session.match.phase == FLIGHT

    def _balls(self) -> list[Record]:
        """The one to follow comes first."""
        match, dead = self._session.match, self._session.dead_ball
        if dead is None:
            return [match.ball]
        return [match.ball, dead] if self._in_play() else [dead]

    def _draw_markers(self, canvas: Canvas, camera: Camera, aim: tuple[float, float] | None) -> None:
        def ring(x: float, y: float, radius: float, colour: Colour, filled: int = 0) -> None:
            points = camera.ring(x, y, radius)
            canvas.polygon(points, (*colour, filled))
            for right, down in ((0, 0), (0.7, 0), (0, 0.7)):
                pygame.draw.aalines(canvas.surface, colour, True, [(x + right, y + down) for x, y in points])

        match, names = self._session.match, self._session.names
        if self._session.teaching:
            x, y = self._athletes[0].place
            ring(x, y, 0.7, GOLD, 90)
        if aim:
            ring(*aim, 0.55, GOLD, 30)
            canvas.polygon(camera.ring(*aim, 0.12), GOLD)
        if self._in_play():
            if not match.ball.bounces and not match.probe.netted:
                closing = 0.025 * abs(match.ball.y - match.land_y)
                ring(
                    match.land_x,
                    match.land_y,
                    0.28 + closing,
                    BALL_COLOUR if match.margin >= 0 else DANGER,
                    70,
                )
            if match.margin >= 0 and (receiver := names[1 - match.hitter]) in (PERSON, BOT):
                yours = receiver == PERSON or self._session.teaching
                ring(match.meet_x, match.meet_y, 0.75, INK if yours else ACCENT, 34)
        if self._puff_age < _PUFF_FRAMES and abs(self._puff[0]) < WALL_X and abs(self._puff[1]) < WALL_Y:
            grown = self._puff_age / _PUFF_FRAMES
            canvas.polygon(camera.ring(*self._puff, 0.15 + 0.4 * grown), (*INK, int(130 * (1 - grown))))

    def _draw_ball(self, canvas: Canvas, camera: Camera, ball: Record) -> None:
        (x, y), radius = _ball_on_screen(camera, ball)
        if self._trail and self._trail[-1] == (ball.x, ball.y, ball.z) and abs(ball.vy) > RUN_SPEED:
            path = [pygame.Vector2(camera.at(x, y, z + 0.06)) for x, y, z in self._trail]
            side = pygame.Vector2(0, 0.8 * radius).rotate((path[-1] - path[0]).as_polar()[1])
            for tail in range(0, len(path) - 2, 3):
                part = [(point, side * index / (len(path) - tail)) for index, point in enumerate(path[tail:])]
                outline = [point + half for point, half in part] + [
                    point - half for point, half in part[::-1]
                ]
                canvas.polygon([(point.x, point.y) for point in outline], (*BALL_COLOUR, 48))
        canvas.circle((x, y), radius + 1, (70, 84, 20))
        canvas.circle((x, y), radius, BALL_COLOUR)
        canvas.circle((x - 0.3 * radius, y - 0.3 * radius), 0.4 * radius, (250, 255, 200))
