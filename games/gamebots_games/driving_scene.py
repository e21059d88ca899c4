"""The window of a `Driving` game, where you or the bot drives."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pygame

import gamebots
from gamebots.arrays import Doubles, Floats
from gamebots.game import GOING, TERMINATED, TRUNCATED, Play
from gamebots_games.driving import Driving
from gamebots_games.ui.canvas import (
    ACCENT,
    DANGER,
    FAINT,
    GOLD,
    INK,
    MUTED,
    NIGHT,
    Box,
    Canvas,
    Colour,
    blend,
)
from gamebots_games.ui.curve import LearningCurve
from gamebots_games.ui.inputs import PAD_RIGHT_BUMPER, Inputs
from gamebots_games.ui.menu import Item, setting
from gamebots_games.ui.overlay import OVERLAY_CONTROL, Overlay, Senses
from gamebots_games.ui.sound import chime, tone
from gamebots_games.ui.teaching import TAKE_OVER, draw_teaching, teaching_control
from gamebots_games.ui.window import FRAME_RATE, Scene, Window

FAST = 20  # times real speed, where the machine keeps up
_FAST_SECONDS = 0.008  # of each frame, so that the window stays lively
_REST_FRAMES = 30  # to take in how a life ended


@dataclass(frozen=True)
class Rig:
    """All that differs between the windows of driving games."""

    view: Callable[[Canvas, Doubles, float, Colour], None]  # draws a state and a push
    goal: str
    measure: str  # the curve's title: what a life's length means
    success: int  # the ending to hope for
    won: str
    lost: str
    human_pace: float = 1.0  # the share of real speed at which a person drives
    action_top: int = 192  # of the overlay's panel on the right, which must not hide the goal


def drive(window: Window, request: Play, kind: type[Driving], rig: Rig, discrete: bool) -> None:
    game, bot = window.prepare(lambda: kind(1, discrete), request, kind.spaces_for(discrete))
    game.reset([request.seed])
    window.run(DrivingScene(window, game, bot, rig, human=not request.watch))


class DrivingScene(Scene):
    def __init__(self, window: Window, game: Driving, bot: gamebots.Bot, rig: Rig, human: bool) -> None:
        self.game, self.bot, self.rig, self.speaker = game, bot, rig, window.speaker
        self.fast = False
        self._hand_over(human)
        self.overlay = Overlay(bot, game.spaces)
        self._trail: deque[list[float]] = deque(maxlen=90)  # the last two senses, at each step of this life
        self.curve = LearningCurve(rig.measure, span=(0, game.limit), memory=5)
        self.your_best: int | None = None
        self._drivers: set[bool] = set()  # whether each of this life's was human
        self._rest = 0
        self._owed = 0.0  # the part of a step that has passed
        self._push = self._unspent = 0.0
        self._before = game.states[0].copy()
        self._advice = self._ask(None)
        self.speaker.add({"won": chime(523, 659, 784), "lost": 0.5 * tone(190, 0.25, to=90)})

    def menu_items(self) -> Sequence[Item]:
        return [
            setting("Driver", {True: "You", False: "The bot"}, lambda: self.human, self._hand_over),
            setting("The bot's speed", {False: "Real", True: "Fast"}, lambda: self.fast, self._hurry),
            self.overlay.menu_item(),
        ]

    def update(self, inputs: Inputs) -> None:
        self.overlay.take_keys(inputs)
        if inputs.pressed(*TAKE_OVER):
            self._hand_over(not self.human)
        if inputs.pressed(pygame.K_f, PAD_RIGHT_BUMPER):
            self._hurry(not self.fast)
        push = inputs.direction()[0]
        self._waiting &= bool(self._rest) or not push
        if self._rest:
            self._rest -= 1
            if not self._rest:
                self._step(0.0)
        elif not self._waiting:
            pace = self.rig.human_pace if self.human else FAST if self.fast else 1
            self._owed += pace * (self.game.spaces.rate or FRAME_RATE) / FRAME_RATE
            enough = time.perf_counter() + _FAST_SECONDS
            while self._owed >= 1 and not self._rest and time.perf_counter() < enough:
                self._owed -= 1
                self._step(push)
            self._owed %= 1
        applied = self.game.action_for(self._push) if self.human else None
        self.overlay.note(self.game.frame.obs[0], self._advice, applied)

    def draw(self, canvas: Canvas) -> None:
        game, rig, colour = self.game, self.rig, GOLD if self.human else ACCENT
        # The rules step less often than the window draws.
        between = 1.0 if self._rest else self._owed
        rig.view(canvas, self._before + between * (game.states[0] - self._before), self._push, colour)
        self._draw_dashboard(canvas, colour)
        tries = self.curve.count
        footnote = f"{tries:,} {'try' if tries == 1 else 'tries'} here, {self.bot.steps:,} steps in all"
        self.curve.draw(canvas, (canvas.width - 320, 20, 300, 164), footnote)
        right = canvas.width - 320, rig.action_top, 300, 148
        self.overlay.draw(canvas, (20, 192, 300, 240), right, self._draw_trail)
        if self.human:
            draw_teaching(canvas)
        if self._rest:
            won = game.frame.ending[0] == rig.success
            canvas.banner(rig.won if won else rig.lost, 40, ACCENT if won else DANGER, 24)
        elif self._waiting:
            canvas.banner(rig.goal, 40, size=22)
            canvas.banner("Press \u2190 or \u2192 to start, or T to let the bot drive", 96, GOLD, 16)

    def _draw_dashboard(self, canvas: Canvas, colour: Colour) -> None:
        age, limit = int(self.game.ages[0]), self.game.limit
        canvas.panel((20, 20, 300, 164))
        canvas.text("You drive" if self.human else "The bot drives", (34, 46), 22, colour, "midleft", True)
        slow = f"{self.rig.human_pace:.0%} speed" if self.rig.human_pace < 1 else ""
        canvas.text(slow if self.human else "fast" * self.fast, (306, 47), 14, MUTED, "midright")
        canvas.text(f"Step {age} of {limit}", (34, 80), 14, INK, "midleft")
        if self.your_best is not None:
            canvas.text(f"Your best: {self.your_best}", (306, 80), 14, GOLD, "midright")
        canvas.bar((34, 96, 272, 8), age / limit, colour)
        canvas.text(self.game.spaces.action_names[0].capitalize(), (34, 132), 14, INK, "midleft")
        canvas.panel((34, 150, 272, 8), FAINT)
        canvas.panel((166 + 132 * min(self._push, 0), 150, 8 + round(132 * abs(self._push)), 8), colour)

    def _draw_trail(self, canvas: Canvas, box: Box, senses: Senses) -> None:
        """Where the body is in the plane of its last two senses, and where it has lately been."""
        (left, top, wide, high), spaces = box, self.game.spaces
        across, up = spaces.observation_names[-2:]
        bounds = np.array([spaces.observation_low[-2:], spaces.observation_high[-2:]])
        canvas.panel(box, blend(NIGHT, INK, 0.07), 6)
        canvas.panel((left, top + high / 2, wide, 1), FAINT, 0)
        canvas.text(f"{across} \u2192", (left + wide - 6, top + high - 10), 11, MUTED, "midright")
        canvas.text(f"\u2191 {up}", (left + 6, top + 10), 11, MUTED, "midleft")
        shares = np.clip((np.array(self._trail) - bounds[0]) / (bounds[1] - bounds[0]), 0.02, 0.98)
        points = [(left + wide * x, top + high * (1 - y)) for x, y in shares.tolist()]
        canvas.line(points, blend(NIGHT, ACCENT, 0.6), 1.5)
        canvas.circle(points[-1], 4.5, ACCENT)

    def _hand_over(self, human: bool) -> None:
        self.human = human
        self._waiting = human  # for a key, so that a person is never thrown in
        self.fast &= not human
        self.controls = (
            ("\u2190 \u2192", "drive"),
            teaching_control(human),
            ("F", "fast-forward"),
            OVERLAY_CONTROL,
        )

    def _hurry(self, fast: bool) -> None:
        self.fast = fast
        if fast:
            self._hand_over(False)

    def _step(self, push: float) -> None:
        game, starts = self.game, self.game.frame.ending[0] != GOING
        action = self._advice
        if self.human:
            # With no option for "no push", the nearest options take turns.
            action = game.action_for(float(np.clip(push + self._unspent, -1, 1)))
            self._unspent += push - game.push_of(action)
        self._before = game.states[0].copy()
        game.step(action[None])
        self._push = 0.0 if starts else game.push_of(action)
        self._advice = self._ask(action if self.human else None)
        if starts:
            self._before, self._waiting, self._drivers = game.states[0].copy(), self.human, set()
        else:
            self._drivers.add(self.human)
            if game.frame.ending[0] != GOING:
                self._end_life()

    def _ask(self, yours: Floats | None) -> Floats:
        frame = self.game.frame
        if not self.game.ages[0]:
            self._trail.clear()
        self._trail.append(frame.obs[0, -2:].tolist())
        terminated, truncated = (bool(frame.ending[0] == ending) for ending in (TERMINATED, TRUNCATED))
        return self.bot.act(
            frame.obs[0],
            float(frame.reward[0]),
            terminated,
            truncated,
            applied=yours,
            human=yours is not None,
        )

    def _end_life(self) -> None:
        age, longer_is_better = int(self.game.ages[0]), self.rig.success == TRUNCATED
        won = self.game.frame.ending[0] == self.rig.success
        if self._drivers == {False}:
            self.curve.add(age)
        elif self._drivers == {True} and (won or longer_is_better):
            self.your_best = (max if longer_is_better else min)(age, self.your_best or age)
        if not self.fast:
            self._rest = _REST_FRAMES * (2 if won or self.human else 1)
            self.speaker.play("won" if won else "lost")
