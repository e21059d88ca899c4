import os
import subprocess
import sys

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamebots.errors import GamebotsError
from gamebots_games.ui import inputs as buttons
from gamebots_games.ui.canvas import Canvas
from gamebots_games.ui.curve import LearningCurve
from gamebots_games.ui.menu import button, setting
from gamebots_games.ui.sound import SAMPLE_RATE, Speaker, tone
from gamebots_games.ui.window import Scene
from ui_support import picture, run_frames, send, window  # noqa: F401

# ruff: noqa: F811


class Counter(Scene):
    def __init__(self):
        self.frames, self.level, self.restarts, self.fired = 0, 1, [], 0

    def update(self, inputs):
        self.frames += 1
        self.fired += inputs.held(pygame.K_SPACE)

    def draw(self, canvas):
        canvas.surface.fill((200, 200, 200))

    def menu_items(self):
        levels = {1: "Easy", 2: "Fair", 3: "Hard"}
        return [
            setting("Level", levels, lambda: self.level, lambda level: setattr(self, "level", level)),
            button("Restart", lambda: self.restarts.append(self.level)),
        ]


def tap_key(window, scene, name):
    keys = {"menu": pygame.K_ESCAPE, "down": pygame.K_DOWN, "left": pygame.K_LEFT, "ok": pygame.K_RETURN}
    run_frames(window, scene, keys=[keys[name]])


def tap_gamepad(window, scene, name):
    pad = {
        "menu": pygame.CONTROLLER_BUTTON_START,
        "down": pygame.CONTROLLER_BUTTON_DPAD_DOWN,
        "left": pygame.CONTROLLER_BUTTON_DPAD_LEFT,
        "ok": pygame.CONTROLLER_BUTTON_A,
    }
    for kind in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
        send(window, kind, button=pad[name])
    window.step(scene)


@pytest.mark.parametrize("tap", [tap_key, tap_gamepad])
def test_the_menu_pauses_the_game_and_changes_it(window, tap):
    scene = Counter()
    for name in ("menu", "down", "left", "down"):
        tap(window, scene, name)
    assert picture(window, scene).mean() < 120
    tap(window, scene, "ok")
    assert (scene.frames, scene.restarts) == (0, [3])
    window.step(scene)
    assert scene.frames == 1


def test_the_mouse_works_the_menu(window):
    scene = Counter()
    window.open_menu(scene)
    for row in (1, 2):
        left, top, _, _ = window.menu.row(row, window.canvas)
        for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            send(window, kind, button=1, pos=window.canvas.pixel((left + 9, top + 9)))
        window.step(scene)
    assert scene.restarts == [2]
    assert window.menu is None


def test_the_press_that_closes_a_menu_does_not_reach_the_game(window):
    scene = Counter()
    window.open_menu(scene)
    run_frames(window, scene, 5, [pygame.K_SPACE])
    assert (scene.frames, scene.fired) == (4, 0)


def test_a_stick_has_a_dead_zone_and_a_trigger_is_a_button(window):
    send(window, pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTY, value=-3000)
    assert window.inputs.direction() == (0, 0)
    send(window, pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTY, value=-32768)
    send(window, pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_TRIGGERRIGHT, value=30000)
    assert window.inputs.direction() == pytest.approx((0, 1))
    assert window.inputs.pressed(buttons.PAD_RIGHT_TRIGGER)


def test_slow_work_gives_its_result_or_its_error(window):
    def refuse():
        raise GamebotsError("No.")

    assert window.load("Working", lambda: 7) == 7
    with pytest.raises(GamebotsError, match="No"):
        window.load("Working", refuse)


@pytest.mark.parametrize("size", [(1, 1), (90, 900), (2000, 300)])
def test_a_window_of_any_shape_shows_the_whole_menu(window, size):
    window.canvas, scene = Canvas(pygame.Surface(size)), Counter()
    window.open_menu(scene)
    window.draw(scene)
    left, top, wide, high = window.menu.row(len(window.menu.items) - 1, window.canvas)
    assert 0 < left < left + wide < window.canvas.width
    assert 0 < top < top + high < window.canvas.height


@given(results=st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=400))
def test_the_curve_is_the_mean_of_the_latest_results(window, results):
    curve = LearningCurve("Score", memory=5)
    for result in results:
        curve.add(result)
    curve.draw(window.canvas, (0, 0, 300, 160))
    assert curve.mean == pytest.approx(np.mean(results[-5:]), abs=1e-6)


def test_a_tone_has_its_pitch_and_ends_in_silence():
    wave = tone(440, 0.5)
    assert np.abs(np.fft.rfft(wave)).argmax() * SAMPLE_RATE / len(wave) == 440
    assert wave[0] == wave[-1] == 0


def test_with_no_audio_device_the_speaker_is_silent(monkeypatch, capfd):
    monkeypatch.setenv("SDL_AUDIODRIVER", "alsa")
    monkeypatch.setenv("AUDIODEV", "missing")
    speaker = Speaker()
    speaker.add({"ping": tone(440, 0.1)})
    speaker.play("ping")
    assert not speaker.present
    assert capfd.readouterr().err == ""


def run_python(code):
    hidden = (
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "XDG_RUNTIME_DIR",
        "SDL_VIDEODRIVER",
        "PYGAME_HIDE_SUPPORT_PROMPT",
    )
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)


PLAY = "from gamebots_games.cartpole import CARTPOLE; CARTPOLE.play(None)"


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display")
def test_with_no_display_play_names_the_headless_command():
    done = run_python(PLAY)
    assert "GamebotsError: There is no display" in done.stderr
    assert "gamebots train cartpole" in done.stderr
    assert done.stdout == ""


def test_with_no_pygame_play_says_what_to_install():
    assert "pip install pygame-ce" in run_python(f"import sys; sys.modules['pygame'] = None; {PLAY}").stderr


def test_listing_games_loads_nothing_heavy_and_rules_need_no_pygame():
    done = run_python(
        "import sys; from gamebots_games import arena, cartpole, mountaincar; print('numba' in sys.modules)\n"
        "import gamebots_games.arena.matches, gamebots_games.cartpole.rules\n"
        "import gamebots_games.mountaincar.rules\n"
        "print('pygame' in sys.modules)"
    )
    assert done.stdout.split() == ["False", "False"], done.stderr
