"""The window, its loop, and all that is the same in every game."""

import math
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Self

import pygame
from pygame._sdl2 import controller

import gamebots
from gamebots.errors import GamebotsError
from gamebots.game import Play
from gamebots.spaces import Spaces
from gamebots_games.ui.canvas import ACCENT, DANGER, LEAST_SIZE, MUTED, NIGHT, Canvas, forget_fonts
from gamebots_games.ui.hush import hushed
from gamebots_games.ui.inputs import PAD_B, PAD_START, Inputs
from gamebots_games.ui.menu import Controls, Item, Menu, button, draw_controls, setting
from gamebots_games.ui.sound import Speaker, tone

FRAME_RATE = 60
_LONGEST_CATCH_UP = 0.06  # seconds: beyond this a slow machine gets a slow game, not a frozen one
_UNSEEN_DRIVERS = ("offscreen", "dummy", "evdev")
_PAUSE = (pygame.K_ESCAPE, pygame.K_p, PAD_START)


class Scene(ABC):
    """A game, as the window runs it."""

    controls: Controls = ()  # shown along the foot, and in the menu
    grabs_mouse = False  # hide the pointer and report only its travel

    @abstractmethod
    def update(self, inputs: Inputs) -> None:
        """Play one sixtieth of a second."""

    @abstractmethod
    def draw(self, canvas: Canvas) -> None:
        """Paint the whole window."""

    def menu_items(self) -> Sequence[Item]:
        """The game's own rows of the menu."""
        return ()


class _Closed(Exception):
    """The user is leaving."""


class Window:
    """Use it in a `with` block, which ends quietly, and closes the bots, when the user leaves."""

    def __init__(self, game: str, title: str) -> None:
        self.title = title
        self.inputs = Inputs()
        self.menu: Menu | None = None  # while there is one, the scene stands still
        self._bots: list[Future[gamebots.Bot]] = []
        self._opened = time.perf_counter()
        self._grabbed = self._deserted = False
        self.canvas = Canvas(_open_display(game, title))
        self._draw_progress("Loading the game")
        controller.init()
        self.speaker = Speaker()
        self.speaker.add({"menu": 0.4 * tone(660, 0.08)})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        try:
            forget_fonts()
            pygame.quit()
        finally:
            for connecting in self._bots:
                connecting.add_done_callback(_close_bot)
        return kind in (_Closed, KeyboardInterrupt)

    def load[Result](self, message: str, work: Callable[[], Result]) -> Result:
        """Do slow work in the background, behind a progress message. The work must not draw text."""
        return self._wait(message, _in_background(work))

    def prepare[Result](
        self, build: Callable[[], Result], request: Play, spaces: Spaces, every: int = 1
    ) -> tuple[Result, gamebots.Bot]:
        """Build the rules while the bot connects. `build` should run each kernel once, to compile it."""
        options: dict[str, Any] = {
            "address": request.server,
            "home": request.home,
            "learner": request.learner,
        }
        self._bots.append(
            _in_background(
                lambda: gamebots.connect(request.bot, spaces, seed=request.seed, every=every, **options)
            )
        )
        return self.load("Preparing the game", build), self._wait("Waking the bot", self._bots[-1])

    def open_menu(self, scene: Scene, title: str = "Paused", subtitle: str = "", go: str = "Resume") -> None:
        speaker = self.speaker
        sound = setting(
            "Sound", {True: "On", False: "Off"}, lambda: speaker.on, partial(setattr, speaker, "on")
        )
        items = [button(go, lambda: None), *scene.menu_items(), *[sound] * speaker.present]
        self.menu = Menu(title, [*items, button("Quit", self.close)], subtitle or self.title, scene.controls)

    def close(self) -> None:
        raise _Closed

    def run(self, scene: Scene) -> None:
        """Until the user leaves."""
        due = time.perf_counter()
        while True:
            self._take_events()
            now = time.perf_counter()
            due = max(due, now - _LONGEST_CATCH_UP)
            for _ in range(1 + max(int((now - due) * FRAME_RATE), 0)):
                due += 1 / FRAME_RATE
                self.step(scene)
            self.draw(scene)
            time.sleep(max(due - time.perf_counter(), 0))

    def step(self, scene: Scene) -> None:
        inputs = self.inputs
        if self.menu:
            self._work_menu(self.menu)
        elif inputs.pressed(*_PAUSE) or (self._deserted and self._grabbed):  # the menu lets go of the mouse
            self.open_menu(scene)
        else:
            scene.update(inputs)
        inputs.end_step()
        self._deserted = False
        if (grab := scene.grabs_mouse and not self.menu) != self._grabbed:
            self._grabbed = grab
            pygame.mouse.set_visible(not grab)
            pygame.event.set_grab(grab)

    def draw(self, scene: Scene) -> None:
        canvas = self.canvas
        scene.draw(canvas)
        if self.menu:
            self.menu.draw(canvas)
        else:
            draw_controls(canvas, [*scene.controls, ("Esc", "menu")])
        if not all(connecting.result().connected for connecting in self._bots):
            canvas.banner("Lost the bot's server. Trying again\u2026", canvas.height - 96, DANGER)
        pygame.display.flip()

    def _work_menu(self, menu: Menu) -> None:
        before = menu.selected
        chosen = menu.update(self.inputs, self.canvas)
        if chosen or menu.selected != before:
            self.speaker.play("menu")
        if chosen or self.inputs.pressed(*_PAUSE, PAD_B):
            self.menu = None
            self.inputs.release_all()
        if chosen:
            chosen.choose(1)

    def _take_events(self) -> None:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self.close()
            self._deserted |= event.type == pygame.WINDOWFOCUSLOST
            self.inputs.take(event, self.canvas.scale)
        # The display's surface changes size under us.
        self.canvas = Canvas(pygame.display.get_surface() or self.canvas.surface)

    def _wait[Result](self, message: str, work: Future[Result]) -> Result:
        finished = threading.Event()
        work.add_done_callback(lambda _: finished.set())
        while not finished.wait(1 / 20):
            self._take_events()
            if self.inputs.pressed(pygame.K_ESCAPE):
                self.close()
            self.inputs.end_step()
            self._draw_progress(message)
        return work.result()

    def _draw_progress(self, message: str) -> None:
        canvas, waited = self.canvas, time.perf_counter() - self._opened
        x, y = canvas.width / 2, canvas.height / 2
        canvas.surface.fill(NIGHT)
        canvas.text(self.title, (x, y - 60), 56, anchor="center", bold=True)
        canvas.bar((x - 150, y + 4, 300, 6), 0)
        canvas.panel((x - 40 - 110 * math.cos(3 * waited), y + 4, 80, 6), ACCENT)
        canvas.text(f"{message}\u2026", (x, y + 44), 19, anchor="center")
        if waited > 3:
            canvas.text(
                "The first start compiles, which later ones need not do.", (x, y + 76), 15, MUTED, "center"
            )
        pygame.display.flip()


def _close_bot(connecting: Future[gamebots.Bot]) -> None:
    if not connecting.exception():
        connecting.result().close()


def _open_display(game: str, title: str) -> pygame.Surface:
    try:
        with hushed():
            pygame.display.init()
        if pygame.display.get_driver() in _UNSEEN_DRIVERS and not os.environ.get("SDL_VIDEODRIVER"):
            raise pygame.error("SDL found no screen")
        wide, high = pygame.display.get_desktop_sizes()[0]
        fit = min(1.0, wide / LEAST_SIZE[0], high / LEAST_SIZE[1])
        pygame.font.init()
        pygame.display.set_caption(f"{title} - gamebots")
        icon = Canvas(pygame.Surface((64, 64), pygame.SRCALPHA), scale=1)
        icon.panel((2, 8, 60, 48), ACCENT, 16)
        for eye in (21, 43):
            icon.circle((eye, 30), 6, NIGHT)
        pygame.display.set_icon(icon.surface)
        if pygame.display.get_driver() == "x11":
            # Else SDL shows each frame through OpenGL, which is slow on a machine with no GPU.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        return pygame.display.set_mode([round(fit * side) for side in LEAST_SIZE], pygame.RESIZABLE)
    except pygame.error as error:
        pygame.quit()
        raise GamebotsError(
            f"There is no display to open a window on ({error}). To run with no window: gamebots train {game}"
        ) from None


def _in_background[Result](work: Callable[[], Result]) -> Future[Result]:
    """On a daemon thread, unlike an executor's, so that quitting need not wait for a compiler."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
