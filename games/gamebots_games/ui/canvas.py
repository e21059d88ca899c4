"""Smooth text and shapes, placed in units that follow the window's size."""

import functools
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pygame
import pygame.gfxdraw

import gamebots_assets

Colour = tuple[int, ...]  # red, green, blue and perhaps opacity
Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, width, height

NIGHT = (13, 17, 28)
PANEL = (13, 17, 28, 205)
INK = (240, 244, 250)
MUTED = (156, 168, 189)
FAINT = (255, 255, 255, 34)
ACCENT = (72, 219, 184)  # the bot
GOLD = (255, 199, 84)  # the person
DANGER = (255, 104, 104)

LEAST_SIZE = (1280, 720)  # in units: a window of another shape has more of them one way
_FONTS = Path(gamebots_assets.__file__).parent / "fonts"


class Canvas:
    """An `anchor` is a name from pygame.Rect: "topleft", "center", "midright" and so on."""

    def __init__(self, surface: pygame.Surface, scale: float | None = None) -> None:
        self.surface = surface
        wide, high = surface.get_size()
        self.scale = scale or min(wide / LEAST_SIZE[0], high / LEAST_SIZE[1])  # pixels per unit
        self.width, self.height = wide / self.scale, high / self.scale

    def pixel(self, point: Point) -> tuple[int, int]:
        return round(point[0] * self.scale), round(point[1] * self.scale)

    def blit(self, image: pygame.Surface, at: Point, anchor: str = "topleft") -> None:
        self.surface.blit(image, image.get_rect(**{anchor: self.pixel(at)}))

    def text(
        self,
        words: str,
        at: Point,
        size: float = 18,
        colour: Colour = INK,
        anchor: str = "topleft",
        bold: bool = False,
        shadow: bool = False,
    ) -> float:
        """Returns the text's width."""
        if shadow:
            self.text(words, (at[0] + 1, at[1] + 1 + size / 30), size, (0, 0, 0, 150), anchor, bold)
        image = _lettering(words, max(round(size * self.scale), 1), colour, bold)
        self.blit(image, at, anchor)
        return image.get_width() / self.scale

    def measure(self, words: str, size: float = 18, bold: bool = False) -> float:
        return _lettering(words, max(round(size * self.scale), 1), INK, bold).get_width() / self.scale

    def panel(self, box: Box, colour: Colour = PANEL, radius: float = 12) -> None:
        wide, high = self.pixel(box[2:])
        if wide > 0 and high > 0:
            self.blit(_rounded(wide, high, min(radius * self.scale, wide / 2, high / 2), colour), box[:2])

    def block(self, box: Box, colour: Colour) -> None:
        """Square, solid, and cheap enough for a size that changes on every frame."""
        self.surface.fill(colour, (self.pixel(box[:2]), self.pixel(box[2:])))

    def circle(self, centre: Point, radius: float, colour: Colour) -> None:
        across = max(round(2 * radius * self.scale), 1)
        self.blit(_rounded(across, across, across / 2, colour), centre, "center")

    def bar(self, box: Box, filled: float, colour: Colour = ACCENT) -> None:
        self.panel(box, FAINT, box[3])
        self.panel((box[0], box[1], box[2] * min(max(filled, 0.0), 1.0), box[3]), colour, box[3])

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        pixels = [self.pixel(point) for point in points]
        if len(colour) == 3:  # a see-through edge would be painted twice
            pygame.gfxdraw.aapolygon(self.surface, pixels, colour)
        pygame.gfxdraw.filled_polygon(self.surface, pixels, colour)

    def line(self, points: Sequence[Point], colour: Colour, width: float = 2) -> None:
        for (x0, y0), (x1, y1) in pairwise(points):
            reach = max(width - 1 / self.scale, 0) / 2 / (math.hypot(x1 - x0, y1 - y0) or 1.0)
            dx, dy = (y0 - y1) * reach, (x1 - x0) * reach
            self.polygon(
                [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)], colour
            )

    def veil(self, colour: Colour) -> None:
        """Lay a see-through colour over everything."""
        sheet = _sheet(self.surface.get_size(), colour[:3])
        sheet.set_alpha(colour[3])
        self.surface.blit(sheet, (0, 0))

    def banner(self, words: str, top: float, colour: Colour = INK, size: float = 18) -> None:
        """A message on a panel, in the middle of the window's width."""
        wide, high = self.measure(words, size, bold=True) + 2 * size, 2.1 * size
        self.panel(((self.width - wide) / 2, top, wide, high), radius=high)
        self.text(words, (self.width / 2, top + high / 2), size, colour, "center", bold=True)


def gradient(size: tuple[int, int], *colours: Colour) -> pygame.Surface:
    """From the top down."""
    stops, rows = np.linspace(0, 1, len(colours)), np.linspace(0, 1, size[1])
    column = np.stack([np.interp(rows, stops, channel) for channel in zip(*colours, strict=True)], axis=-1)
    return pygame.transform.scale(pygame.surfarray.make_surface(column[None].round().astype(np.uint8)), size)


def backdrop(canvas: Canvas, paint: Callable[[Canvas], None]) -> None:
    """Cover the canvas with scenery that is painted once for each size of window."""
    canvas.surface.blit(_painted(paint, canvas.surface.get_size()), (0, 0))


def blend(start: Colour, end: Colour, share: float) -> Colour:
    share = min(max(share, 0.0), 1.0)
    return tuple(round(a + (b - a) * share) for a, b in zip(start, end, strict=True))


def turned(points: Sequence[Point], angle: float, origin: Point) -> list[Point]:
    """A shape turned clockwise on the screen, then moved to `origin`."""
    sin, cos = math.sin(angle), math.cos(angle)
    return [(origin[0] + x * cos - y * sin, origin[1] + x * sin + y * cos) for x, y in points]


def forget_fonts() -> None:
    """A font must not outlive pygame.quit."""
    _font.cache_clear()


@functools.lru_cache(64)
def _font(size: int, bold: bool) -> pygame.font.Font:
    return pygame.font.Font(_FONTS / f"Manrope-{'ExtraBold' if bold else 'Medium'}.ttf", size)


@functools.lru_cache(512)
def _lettering(words: str, size: int, colour: Colour, bold: bool) -> pygame.Surface:
    image = _font(size, bold).render(words, True, colour[:3])
    if len(colour) == 4:
        image.set_alpha(colour[3])
    return image


@functools.lru_cache(256)
def _rounded(wide: int, high: int, radius: float, colour: Colour) -> pygame.Surface:
    image = pygame.Surface((wide, high), pygame.SRCALPHA)
    image.fill(colour)
    corner = min(math.ceil(radius), (wide + 1) // 2, (high + 1) // 2)
    inwards = np.maximum(radius - 0.5 - np.arange(corner), 0)
    covered = np.clip(radius + 0.5 - np.hypot(inwards[:, None], inwards), 0, 1)
    opacity = pygame.surfarray.pixels_alpha(image)
    rounded = covered * opacity[0, 0]
    for flipped in (opacity, opacity[::-1], opacity[:, ::-1], opacity[::-1, ::-1]):
        flipped[:corner, :corner] = rounded
    return image


@functools.lru_cache(2)
def _painted(paint: Callable[[Canvas], None], size: tuple[int, int]) -> pygame.Surface:
    canvas = Canvas(pygame.Surface(size))
    paint(canvas)
    return canvas.surface


@functools.lru_cache(3)
def _sheet(size: tuple[int, int], colour: Colour) -> pygame.Surface:
    sheet = pygame.Surface(size)
    sheet.fill(colour)
    return sheet
