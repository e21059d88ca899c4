"""The game as a person meets it: the session, the controls and the window."""

import json
from dataclasses import replace

import numpy as np
import pygame
import pytest

from gamebots.game import Play
from gamebots_games.tennis import TennisOptions
from gamebots_games.tennis.controls import AIM_WIDTH, Intent, Shot
from gamebots_games.tennis.session import BOT, MACHINE, PERSON, Session
from gamebots_games.tennis.view.camera import Camera
from gamebots_games.tennis.view.devices import Hands
from gamebots_games.tennis.view.scene import Tennis
from gamebots_games.tennis.yardsticks import KeyPresser, key_presser_rallies, run_to_ball
from gamebots_games.ui.inputs import Inputs
from gamebots_games.ui.window import Window
from ui_support import screen, wait_until  # noqa: F401

# Plays tennis, and keeps the state of the court in a file.
WATCHED_GAME = """
import json, sys
from pathlib import Path
from gamebots.game import Play
from gamebots_games.tennis import TENNIS, TennisOptions
from gamebots_games.ui import require_pygame
require_pygame()
from gamebots_games.ui.window import Window

home, draw = Path(sys.argv[1]), Window.draw

def draw_and_tell(window, scene):
    draw(window, scene)
    session = scene.session
    state = dict(
        menu=bool(window.menu), size=window.canvas.surface.get_size(), serve=bool(session.awaits_serve),
        x=session.players[0].x, clock=int(session.match.clock), bot_steps=scene.bot.steps,
        points=int(sum(player.tallies[0] for player in session.players)),
        shots=int(session.players[0].tallies[1]),
    )
    (home / "new").write_text(json.dumps(state))
    (home / "new").replace(home / "state")

Window.draw = draw_and_tell
TENNIS.play(Play("tennis", home, TennisOptions()))
"""


class Runner:
    """Stands in for the client, and notes how each row ended."""

    steps = 0

    def __init__(self):
        self.endings = []

    def act(self, obs, reward, terminated, truncated):
        self.endings.append((terminated, truncated))
        return run_to_ball(obs[None])[0]


def test_keys_alone_with_slow_reactions_keep_up_rallies():
    rallies, _ = key_presser_rallies("rookie", 20)
    assert np.mean(rallies >= 5) >= 0.7


@pytest.mark.parametrize("shot", Shot)
def test_a_persons_shots_go_where_they_are_aimed(shot):
    session, presser, landings = Session(PERSON, MACHINE, 0, seed=0), KeyPresser(), []
    while len(landings) < 20:
        news = session.tick(replace(presser.intent(session), shot=shot, across=-AIM_WIDTH))
        if news.struck and session.match.hitter == 0:
            landings.append((session.match.land_x, session.match.land_y))
    assert np.median(landings, axis=0) == pytest.approx((-AIM_WIDTH, shot.value[2]), abs=0.8)


def test_a_persons_serve_waits_for_its_key():
    session = Session(PERSON, "rookie", 0, seed=0)
    while not session.awaits_serve:
        session.tick(Intent())
    assert not any(session.tick(Intent()).struck for _ in range(300))
    session.tick(Intent(serve=True))
    assert any(session.tick(Intent()).struck for _ in range(60))


def test_the_bot_is_told_of_each_point_and_of_an_abandoned_one():
    bot = Runner()
    session = Session("pro", BOT, 0, seed=0, bot=bot)
    while not session.finished:
        session.tick(Intent())
    assert bot.endings.count((True, False)) == sum(player.tallies[0] for player in session.players)
    session.tick(Intent())
    session.leave()
    assert bot.endings[-2:] == [(False, False), (False, True)]


def test_the_mouse_and_a_gamepad_run_and_aim():
    camera, hands, inputs = Camera((1280, 720)), Hands(), Inputs()
    player = Session(PERSON, MACHINE, 0, seed=0).players[0]

    def after(kind, **fields):
        inputs.end_step()
        inputs.take(pygame.event.Event(kind, fields), 1)
        return hands.intent(inputs, camera, inputs.mouse, player)

    pointing = after(pygame.MOUSEMOTION, pos=camera.at(-3, 10), rel=(1, 1))
    assert (pointing.across, pointing.depth, pointing.run_x) == pytest.approx((-3, 10, 0))
    leading = after(pygame.MOUSEMOTION, pos=camera.at(3, player.y), rel=(1, 1))
    assert (leading.across, leading.run_x, leading.run_y) == pytest.approx((-3, 1, 0))
    assert after(pygame.MOUSEBUTTONDOWN, pos=(0, 0), button=3).shot is Shot.LOB
    assert after(pygame.CONTROLLERAXISMOTION, axis=1, value=-32767).run_y == pytest.approx(1)
    assert after(pygame.CONTROLLERAXISMOTION, axis=2, value=32767).across > 2
    assert after(pygame.CONTROLLERBUTTONDOWN, button=0).serve


def test_every_way_to_play_runs_and_draws(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    with Window("tennis", "Tennis") as window:
        scene = Tennis(window, Play("tennis", tmp_path, TennisOptions(games=0), watch=True), Runner())
        pairs = []
        for item in [item for item in scene.menu_items() if not item.value]:
            item.choose(1)
            pairs.append(scene.session.names)
            for frame in range(400):
                window.step(scene)
                if frame % 10 == 0:
                    window.draw(scene)
        assert pairs == [(PERSON, BOT), (PERSON, "club"), (PERSON, MACHINE), (BOT, MACHINE), ("club", BOT)]

        scene.menu_items()[1].choose(1)
        while not window.menu:
            window.inputs.take(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_SPACE), 1)
            window.inputs.take(pygame.event.Event(pygame.KEYUP, key=pygame.K_SPACE), 1)
            window.step(scene)
        assert (window.menu.title, window.menu.items[0].label) == ("Club wins", "Rematch")


def test_points_against_the_bot_in_a_real_window(screen, tmp_path):  # noqa: F811
    game = screen.python("-c", WATCHED_GAME, tmp_path)

    def state():
        assert game.poll() is None, game.stdout.read()
        return json.loads((tmp_path / "state").read_text())

    wait_until(lambda: game.poll() is not None or (tmp_path / "state").exists(), "the menu")
    assert state()["menu"]
    screen.press("Return")
    wait_until(lambda: not state()["menu"], "the match")
    assert state()["serve"] and state()["shots"] == 0
    for point, (key, side) in enumerate((("Left", -1), ("d", 1))):
        wait_until(lambda: state()["serve"], "our serve")
        screen.hold(key)
        while state()["points"] == point:
            screen.press("space")
        assert state()["x"] * side > 1
        screen.release(key)
    assert state()["shots"] >= 2 and state()["bot_steps"] > 0
    red, _, blue = screen.shot()[400, 560]
    assert blue > 2 * int(red), "the court is blue"

    screen.press("Escape")
    wait_until(lambda: state()["menu"], "the pause")
    paused_at = state()["clock"]
    screen.resize(900, 600)
    wait_until(lambda: state()["size"] == [900, 600], "the new size")
    assert state()["clock"] == paused_at
    screen.press("Up", "Return")
    assert game.wait(60) == 0, game.stdout.read()
