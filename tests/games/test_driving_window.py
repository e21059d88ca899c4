import signal

import numpy as np
import pygame
import pytest

from gamebots_games.cartpole import window as cartpole
from gamebots_games.driving_scene import DrivingScene
from gamebots_games.mountaincar import window as mountaincar
from gamebots_games.ui.canvas import ACCENT, DANGER, GOLD
from server_support import GAMEBOTS, Wire, eventually
from ui_support import Listener, picture, run_frames, screen, window  # noqa: F401

# ruff: noqa: F811


def rocker():
    """Pushes the way it is going."""
    return Listener(lambda obs: np.where(obs[:, 1:2] > 0, 1, -1).astype(np.float32))


def mountain_scene(window, human):
    return DrivingScene(window, mountaincar.MountainCar(1), rocker(), mountaincar.RIG, human)


def test_your_steps_reach_the_bot_as_yours_until_you_hand_over(window):
    scene = mountain_scene(window, human=True)
    run_frames(window, scene, 20)
    assert scene.game.ages[0] == 0
    run_frames(window, scene, 20, [pygame.K_LEFT])
    assert [(row.applied, row.human) for row in scene.bot.rows[1:]] == [([-1], True)] * 10
    run_frames(window, scene, 20, [pygame.K_t])
    assert [(row.applied, row.human) for row in scene.bot.rows[11:]] == [(None, False)] * 10


def test_the_curve_counts_only_lives_that_the_bot_drove_alone(window):
    scene = mountain_scene(window, human=True)
    run_frames(window, scene, 4, [pygame.K_LEFT])
    run_frames(window, scene, 1, [pygame.K_f])
    while scene.curve.count < 3:
        window.step(scene)
    assert sum(row.terminated for row in scene.bot.rows) == 4
    assert 80 < scene.curve.mean < 200
    assert scene.your_best is None


def test_with_no_key_down_the_discrete_cart_is_pushed_both_ways_in_turn(window):
    scene = DrivingScene(window, cartpole.CartPole(1, discrete=True), rocker(), cartpole.RIG, human=True)
    run_frames(window, scene, 1, [pygame.K_RIGHT])
    run_frames(window, scene, 24)
    assert [row.applied for row in scene.bot.rows[1:]] == [[0], [1]] * 3


@pytest.mark.parametrize(
    ("module", "kind"), [(cartpole, cartpole.CartPole), (mountaincar, mountaincar.MountainCar)]
)
def test_the_body_is_drawn_where_it_is(window, module, kind):
    def middle(position):
        game = kind(1)
        game.states[0, 0] = position
        shown = picture(window, DrivingScene(window, game, rocker(), module.RIG, human=False))
        return (shown[len(shown) // 2 + 10 :] == ACCENT).all(-1).nonzero()[1].mean()

    assert middle(-0.8) + 30 < middle(-0.5) < middle(0.0) - 30


def test_the_overlay_shows_the_bots_senses_and_asks_for_values_only_while_it_is_up(window):
    scene = mountain_scene(window, human=False)
    run_frames(window, scene, 10)
    plain = picture(window, scene)
    assert not scene.bot.asks_values and not scene.overlay.values
    scene.overlay.show(True)
    assert (picture(window, scene) != plain).any(-1).sum() > 50_000
    run_frames(window, scene, 10)
    assert list(scene.overlay.senses.values()) == scene.game.frame.obs[0].tolist()
    assert scene.overlay.values[-1] == scene.bot.value(0)
    run_frames(window, scene, 1, [pygame.K_o])
    assert not scene.bot.asks_values
    assert scene.bot.wanted_skill == 1


def shows(screen, colour, rows=slice(None)):
    return (screen.shot()[rows] == colour).all(-1).sum()


def test_driving_in_a_real_window_teaches_the_bot_through_a_lost_server(screen, own_server):
    game = screen.python(GAMEBOTS, "teach", "mountaincar", "--fresh", "--server", own_server.address)
    eventually(lambda: shows(screen, GOLD) > 1500)
    screen.press("Right")
    with Wire(own_server.address) as wire:
        eventually(lambda: wire.status_of("mountaincar-fresh")["steps"] > 10)
    screen.press("t")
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
