"""The view from behind the near baseline."""

import math
from collections.abc import Iterable

Spot = tuple[float, float, float]
Pixel = tuple[float, float]

_BACK, _HEIGHT = 30.0, 9.6


class Camera:
    """A level camera with a shifted lens, so that upright things stay upright."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = width, height = size
        unit = min(width / 1100, height / 720)
        self._focus = 1200 * unit
        self._middle, self._horizon = width / 2, height / 2 - 405 * unit

    def scale(self, y: float) -> float:
        """Pixels in a metre, at that distance along the court."""
        return self._focus / max(y + _BACK, 2.0)

    def at(self, x: float, y: float, z: float = 0.0) -> Pixel:
        scale = self.scale(y)
        return self._middle + x * scale, self._horizon + (_HEIGHT - z) * scale

    def outline(self, spots: Iterable[Spot]) -> list[Pixel]:
        return [self.at(*spot) for spot in spots]

    def patch(self, left: float, near: float, right: float, far: float) -> list[Pixel]:
        """A rectangle on the ground."""
        return [self.at(left, near), self.at(right, near), self.at(right, far), self.at(left, far)]

    def ring(self, x: float, y: float, radius: float) -> list[Pixel]:
        """A circle on the ground."""
        turns = (math.tau * step / 28 for step in range(28))
        return [self.at(x + radius * math.cos(turn), y + radius * math.sin(turn)) for turn in turns]

    def ground(self, pixel: Pixel) -> tuple[float, float]:
        """The place on the ground that a pixel shows."""
        scale = max(pixel[1] - self._horizon, 1.0) / _HEIGHT
        return (pixel[0] - self._middle) / scale, self._focus / scale - _BACK
