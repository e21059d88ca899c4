import signal

import numpy as np
import pygame
import pytest

from gamebots_games.cartpole import window as cartpole
from gamebots_games.driving_scene import DrivingScene
from gamebots_games.mountaincar import window as mountaincar
from gamebots_games.ui.canvas import ACCENT, DANGER, GOLD
from server_support import GAMEBOTS, Wire, eventually
from ui_support import picture, run_frames, screen, window  # noqa: F401

# ruff: noqa: F811


class Rocker:
    """A bot that pushes the way it is going, and notes what it is told."""

    steps = 0

    def __init__(self):
        self.told = []

    def act(self, obs, reward, terminated, truncated, applied, human):
        self.told.append((None if applied is None else applied.tolist(), human, terminated))
        return np.array([1 if obs[1] > 0 else -1], np.float32)


def mountain_scene(window, human):
    return DrivingScene(window, mountaincar.MountainCar(1), Rocker(), mountaincar.RIG, human)


def test_your_steps_reach_the_bot_as_yours_until_you_hand_over(window):
    scene = mountain_scene(window, human=True)
    run_frames(window, scene, 20)
    assert scene.game.ages[0] == 0
    run_frames(window, scene, 20, [pygame.K_LEFT])
    assert scene.bot.told[1:] == [([-1], True, False)] * 10
    run_frames(window, scene, 20, [pygame.K_TAB])
    assert scene.bot.told[11:] == [(None, False, False)] * 10


def test_the_curve_counts_only_lives_that_the_bot_drove_alone(window):
    scene = mountain_scene(window, human=True)
    run_frames(window, scene, 4, [pygame.K_LEFT])
    run_frames(window, scene, 1, [pygame.K_f])
    while scene.curve.count < 3:
        window.step(scene)
    assert sum(terminated for *_, terminated in scene.bot.told) == 4
    assert 80 < scene.curve.mean < 200
    assert scene.your_best is None


def test_with_no_key_down_the_discrete_cart_is_pushed_both_ways_in_turn(window):
    scene = DrivingScene(window, cartpole.CartPole(1, discrete=True), Rocker(), cartpole.RIG, human=True)
    run_frames(window, scene, 1, [pygame.K_RIGHT])
    run_frames(window, scene, 24)
    assert [applied for applied, *_ in scene.bot.told[1:]] == [[0], [1]] * 3


@pytest.mark.parametrize(
    ("module", "kind"), [(cartpole, cartpole.CartPole), (mountaincar, mountaincar.MountainCar)]
)
def test_the_body_is_drawn_where_it_is(window, module, kind):
    def middle(position):
        game = kind(1)
        game.states[0, 0] = position
        shown = picture(window, DrivingScene(window, game, Rocker(), module.RIG, human=False))
        return (shown[len(shown) // 2 + 10 :] == ACCENT).all(-1).nonzero()[1].mean()

    assert middle(-0.8) + 30 < middle(-0.5) < middle(0.0) - 30


def shows(screen, colour, rows=slice(None)):
    return (screen.shot()[rows] == colour).all(-1).sum()


def test_driving_in_a_real_window_teaches_the_bot_through_a_lost_server(screen, own_server):
    game = screen.python(GAMEBOTS, "play", "mountaincar", "--fresh", "--server", own_server.address)
    eventually(lambda: shows(screen, GOLD) > 1500)
    screen.press("Right")
    with Wire(own_server.address) as wire:
        eventually(lambda: wire.status_of("mountaincar-fresh")["steps"] > 10)
    screen.press("Tab")
    eventually(lambda: shows(screen, ACCENT) > 1500)
    foot = slice(620, 670)
    assert not shows(screen, DANGER, foot)
    own_server.stop()
    eventually(lambda: shows(screen, DANGER, foot))
    own_server.start()
    eventually(lambda: not shows(screen, DANGER, foot))
    screen.press("Escape", "Up", "Return")
    assert game.wait(60) == 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "close"])
def test_leaving_says_goodbye_to_the_server(screen, server, wire, how):
    """SDL turns SIGTERM into the event that a window's close button sends."""
    name = f"leaver-{how.value}"
    game = screen.python(
        GAMEBOTS, "play", "cartpole-discrete", "--watch", "--bot", name, "--server", server.address
    )
    eventually(lambda: (wire.status_of(name) or {}).get("steps"))
    game.send_signal(how)
    assert (game.wait(60), game.stdout.read()) == (0, "")
    assert wire.status_of(name)["sessions"] == 0
