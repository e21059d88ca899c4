"""All that stands still: the court, the stands and the net, painted once for each window size."""

import random

import pygame

from gamebots_games.tennis.court import (
    DOUBLES_HALF_WIDTH,
    HALF_LENGTH,
    HALF_WIDTH,
    NET_HEIGHT,
    POST_HEIGHT,
    POST_X,
    SERVICE_LINE,
)
from gamebots_games.tennis.view.camera import Camera, Spot

WALL_X, WALL_Y = 9.6, 18.0
_WALL_HEIGHT, _NEAR_END = 1.25, -22.0
_ROWS, _ROW_DEPTH, _ROW_RISE, _SEAT_WIDTH = 18, 0.85, 0.5, 0.62
_FINENESS = 2  # painted this much larger and scaled down, for smooth edges

_SURROUND, _COURT, _LINE = pygame.Color(58, 122, 96), pygame.Color(52, 104, 168), pygame.Color(240, 244, 248)
_WALL, _TERRACE, _NIGHT = pygame.Color(17, 44, 78), pygame.Color(48, 60, 86), pygame.Color(10, 15, 28)
_SHIRTS = ("#d9dee6", "#c9564c", "#e0b34f", "#5d92cf", "#62a883", "#e8e2d0", "#8a6fb3", "#34425e", "#d9854f")
_SKINS = ("#f0c8a4", "#dca67e", "#b07a52", "#7d5236")
_HAIR = ("#2a1e18", "#4b3222", "#16161a", "#b8935a", "#bfc2c7")


class Stadium:
    def __init__(self, size: tuple[int, int]) -> None:
        fine = Camera((size[0] * _FINENESS, size[1] * _FINENESS))
        ground = pygame.Surface(fine.size)
        _paint_stands(ground, fine)
        _paint_court(ground, fine)
        _paint_walls(ground, fine)
        _paint_umpire(ground, fine)
        self.backdrop = pygame.transform.smoothscale(ground, size)

        net = pygame.Surface(fine.size, pygame.SRCALPHA)
        _paint_net(net, fine)
        net = pygame.transform.smoothscale(net, size)
        self.net_area = net.get_bounding_rect()
        self.net = net.subsurface(self.net_area).copy()


def _paint_court(surface: pygame.Surface, camera: Camera) -> None:
    # In strips, so that the floodlights can fall off towards the ends.
    for colour, half_width, near, far in (
        (_SURROUND, WALL_X, _NEAR_END, WALL_Y),
        (_COURT, DOUBLES_HALF_WIDTH, -HALF_LENGTH, HALF_LENGTH),
    ):
        strip = (far - near) / 80
        for y in (near + strip * index for index in range(80)):
            lit = colour.lerp(_NIGHT, min(0.4, 0.3 * ((y + 3) / 20) ** 2))
            pygame.draw.polygon(surface, lit, camera.patch(-half_width, y, half_width, y + strip))
    net_shadow = _COURT.lerp(_NIGHT, 0.16)
    pygame.draw.polygon(surface, net_shadow, camera.patch(-DOUBLES_HALF_WIDTH, -0.8, DOUBLES_HALF_WIDTH, 0))

    def line(left: float, near: float, right: float, far: float) -> None:
        corners = camera.patch(left - 0.025, near - 0.04, right + 0.025, far + 0.04)
        pygame.draw.polygon(surface, _LINE, corners)

    line(0, -SERVICE_LINE, 0, SERVICE_LINE)
    for side in (-1, 1):
        for x in (HALF_WIDTH * side, DOUBLES_HALF_WIDTH * side):
            line(x, -HALF_LENGTH, x, HALF_LENGTH)
        line(-DOUBLES_HALF_WIDTH, HALF_LENGTH * side, DOUBLES_HALF_WIDTH, HALF_LENGTH * side)
        line(-HALF_WIDTH, SERVICE_LINE * side, HALF_WIDTH, SERVICE_LINE * side)
        line(0, (HALF_LENGTH - 0.15) * side - 0.12, 0, (HALF_LENGTH - 0.15) * side + 0.12)


def _paint_stands(surface: pygame.Surface, camera: Camera) -> None:
    surface.fill(_NIGHT)
    chance = random.Random(0)
    for row in reversed(range(_ROWS)):
        x, y = WALL_X + _ROW_DEPTH * (row + 1), WALL_Y + _ROW_DEPTH * (row + 1)
        z = _WALL_HEIGHT - 0.5 + _ROW_RISE * row
        gloom = min(0.9, 0.4 + 0.04 * row)
        rim = [(-x, _NEAR_END, z), (-x, y, z), (x, y, z), (x, _NEAR_END, z)]
        for height, shade in ((_ROW_RISE, 0.25), (0.0, 0.0)):
            terrace = camera.outline((a, b, c + height) for a, b, c in rim)
            pygame.draw.polygon(surface, _TERRACE.lerp(_NIGHT, min(1, 0.8 * gloom + shade)), terrace)
        x, y = x - _ROW_DEPTH / 2, y - _ROW_DEPTH / 2
        across = int(x / _SEAT_WIDTH)
        seats = [(seat * _SEAT_WIDTH, y) for seat in range(-across, across + 1) if seat % 16 != 8]
        along = range(int(y / 0.9), int(_NEAR_END / 0.9), -1)
        seats += [(side * x, seat * 0.9) for seat in along if seat % 12 > 1 for side in (-1, 1)]
        for seat_x, seat_y in seats:
            if chance.random() < 0.86:
                _paint_spectator(
                    surface, camera, (seat_x + chance.uniform(-0.07, 0.07), seat_y, z), gloom, chance
                )


def _paint_spectator(
    surface: pygame.Surface, camera: Camera, seat: Spot, gloom: float, chance: random.Random
) -> None:
    (x, y), metre = camera.at(*seat), camera.scale(seat[1]) * chance.uniform(0.92, 1.06)
    if not (-metre < x < camera.size[0] + metre and 0 < y < camera.size[1] + metre):
        return
    shirt, skin, hair = (
        pygame.Color(chance.choice(of)).lerp(_NIGHT, gloom) for of in (_SHIRTS, _SKINS, _HAIR)
    )
    body, round_ = (
        pygame.Rect(x - 0.23 * metre, y - 0.56 * metre, 0.46 * metre, 0.56 * metre),
        int(0.17 * metre),
    )
    pygame.draw.rect(surface, shirt, body, 0, int(0.05 * metre), round_, round_)
    pygame.draw.circle(surface, hair, (x, y - 0.71 * metre), 0.135 * metre)
    towards_court = -0.03 * metre * seat[0] / WALL_X
    pygame.draw.circle(surface, skin, (x + towards_court, y - 0.66 * metre), 0.11 * metre)


def _paint_walls(surface: pygame.Surface, camera: Camera) -> None:
    corners = [(-WALL_X, _NEAR_END), (-WALL_X, WALL_Y), (WALL_X, WALL_Y), (WALL_X, _NEAR_END)]
    for start, end, shade in zip(corners, corners[1:], (0.25, 0.0, 0.25), strict=False):
        for low, colour in ((0.0, _WALL), (_WALL_HEIGHT - 0.09, pygame.Color(96, 150, 200))):
            face = [(*start, low), (*end, low), (*end, _WALL_HEIGHT), (*start, _WALL_HEIGHT)]
            pygame.draw.polygon(surface, colour.lerp(_NIGHT, shade), camera.outline(face))
    font = pygame.font.Font(None, max(8, int(0.85 * camera.scale(WALL_Y))))
    for x in (-7.0, 7.0):
        banner = font.render("G A M E B O T S", True, (92, 132, 178))
        surface.blit(banner, banner.get_rect(center=camera.at(x, WALL_Y, 0.55)))


def _paint_umpire(surface: pygame.Surface, camera: Camera) -> None:
    x, frame, width = -7.9, (214, 220, 228), max(1, int(0.05 * camera.scale(0)))
    pygame.draw.polygon(surface, _SURROUND.lerp(_NIGHT, 0.3), camera.ring(x, -0.1, 0.7))
    for side in (-1, 1):
        pygame.draw.line(
            surface, frame, camera.at(x + 0.45 * side, 0), camera.at(x + 0.25 * side, 0, 1.7), width
        )
    for z in (0.4, 0.8, 1.2):
        half = 0.45 - 0.2 * z / 1.7
        pygame.draw.line(surface, frame, camera.at(x - half, 0, z), camera.at(x + half, 0, z), width)
    _paint_spectator(surface, camera, (x, 0, 1.85), 0.0, random.Random(3))
    desk = [(x - 0.36, 0, 1.55), (x + 0.36, 0, 1.55), (x + 0.36, 0, 2.0), (x - 0.36, 0, 2.0)]
    pygame.draw.polygon(surface, _WALL, camera.outline(desk))


def _paint_net(surface: pygame.Surface, camera: Camera) -> None:
    def top(x: float) -> float:
        return NET_HEIGHT + (POST_HEIGHT - NET_HEIGHT) * abs(x) / POST_X

    metre, cord = camera.scale(0), (14, 20, 32, 200)
    tape = [(x, 0.0, top(x)) for x in (-POST_X, 0.0, POST_X)]
    pygame.draw.polygon(surface, (14, 20, 32, 60), camera.outline([*tape, (POST_X, 0, 0), (-POST_X, 0, 0)]))
    for x in (POST_X * step / 56 for step in range(-56, 57)):
        pygame.draw.line(surface, cord, camera.at(x, 0), camera.at(x, 0, top(x)))
    for step in range(9):
        pygame.draw.lines(surface, cord, False, camera.outline((x, y, z * step / 9) for x, y, z in tape))
    pygame.draw.line(surface, _LINE, camera.at(0, 0), camera.at(0, 0, NET_HEIGHT), max(1, int(0.05 * metre)))
    pygame.draw.lines(surface, _LINE, False, camera.outline(tape), max(1, int(0.08 * metre)))
    for x in (-POST_X, POST_X):
        pygame.draw.line(
            surface, _NIGHT, camera.at(x, 0), camera.at(x, 0, POST_HEIGHT + 0.08), int(0.13 * metre)
        )
