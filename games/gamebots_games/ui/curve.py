"""A live plot of how a bot is doing."""

from collections import deque

import numpy as np

from gamebots_games.ui.canvas import ACCENT, FAINT, MUTED, Box, Canvas

_MOST_POINTS = 120


class LearningCurve:
    """The running mean of the last `memory` results, over the whole sitting.

    `style` formats a value, such as "{:.0%}". The axis covers `span`, and grows to hold the curve.
    """

    def __init__(
        self, title: str, style: str = "{:.0f}", span: tuple[float, float] = (0, 1), memory: int = 10
    ) -> None:
        self.title, self.style, self.span = title, style, span
        self.count = 0
        self._recent: deque[float] = deque(maxlen=memory)
        self._means: list[float] = []
        self._stride = 1  # results for each kept mean

    @property
    def mean(self) -> float | None:
        return sum(self._recent) / len(self._recent) if self._recent else None

    def add(self, result: float) -> None:
        self._recent.append(float(result))
        if self.count % self._stride == 0:
            self._means.append(self.mean or 0.0)
        self.count += 1
        if len(self._means) > _MOST_POINTS:
            self._means, self._stride = self._means[::2], self._stride * 2

    def draw(self, canvas: Canvas, box: Box, footnote: str = "") -> None:
        """Looks right from about 260 by 140."""
        left, top, wide, high = box
        canvas.panel(box)
        canvas.text(self.title, (left + 14, top + 22), 14, MUTED, "midleft")
        canvas.text(footnote, (left + 14, top + high - 16), 12, MUTED, "midleft")
        if self.mean is None:
            canvas.text("No results yet", (left + wide / 2, top + high / 2 + 4), 14, MUTED, "center")
            return
        canvas.text(self.style.format(self.mean), (left + wide - 14, top + 22), 20, ACCENT, "midright", True)
        means = [*self._means, self.mean]
        bounds = min(self.span[0], *means), max(self.span[1], *means)
        x0, x1, heights = left + 52, left + wide - 18, (top + high - 36, top + 48)
        for value, y in zip(bounds, heights, strict=True):
            canvas.panel((x0, y, x1 - x0, 1), FAINT, 0)
            canvas.text(self.style.format(value), (x0 - 8, y), 11, MUTED, "midright")
        xs, ys = np.linspace(x0, x1, len(means)), np.interp(means, bounds, heights)
        points = list(zip(xs.tolist(), ys.tolist(), strict=True))
        canvas.polygon([(x0, heights[0]), *points, (x1, heights[0])], (*ACCENT, 36))
        canvas.line(points, ACCENT)
        canvas.circle(points[-1], 4, ACCENT)
