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
from gamebots_games.ui.canvas import GOLD
from gamebots_games.ui.inputs import Inputs
from server_support import eventually
from ui_support import Listener, picture, run_frames, screen, window  # noqa: F401

# ruff: noqa: F811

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
    bot = Listener(run_to_ball)
    session = Session("pro", BOT, 0, seed=0, bot=bot)
    while not session.finished:
        session.tick(Intent())
    assert sum(row.terminated for row in bot.rows) == sum(player.tallies[0] for player in session.players)
    session.tick(Intent())
    session.leave()
    assert [row.truncated for row in bot.rows[-2:]] == [False, True]
    assert [row.parts_sum for row in bot.rows] == pytest.approx([row.reward for row in bot.rows], abs=1e-5)
    assert not bot.results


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


@pytest.fixture
def start(window, tmp_path):
    def make(**request):
        return Tennis(
            window, Play("tennis", tmp_path, TennisOptions(games=0), **request), Listener(run_to_ball)
        )

    return make


def play_points(window, scene, count):
    def played():
        return sum(player.tallies[0] for player in scene.session.players)

    goal = played() + count
    while played() < goal:
        run_frames(window, scene, 1, [pygame.K_SPACE])


def test_every_way_to_play_runs_and_draws(window, start):
    scene, pairs = start(watch=True), []
    scene.overlay.show(True)
    for item in [item for item in scene.menu_items() if not item.value]:
        item.choose(1)
        pairs.append(scene.session.names)
        for _ in range(20):
            run_frames(window, scene, 20)
            window.draw(scene)
    assert pairs == [
        (PERSON, BOT),
        (PERSON, "club"),
        (PERSON, MACHINE),
        (BOT, MACHINE),
        ("club", BOT),
        (BOT, "club"),
    ]

    scene.menu_items()[1].choose(1)
    while not window.menu:
        run_frames(window, scene, 1, [pygame.K_SPACE])
    assert (window.menu.title, window.menu.items[0].label) == ("Club wins", "Rematch")


def test_a_key_lends_you_the_bots_body_in_the_middle_of_a_point(window, start):
    scene = start()
    session, rows = scene.session, scene.bot.rows
    run_frames(window, scene, 100, [pygame.K_SPACE])
    run_frames(window, scene, 60, [pygame.K_SPACE])
    senses, told = session.bot_view[0].copy(), len(rows)
    run_frames(window, scene, 1, [pygame.K_t, pygame.K_d])
    assert session.bot_view[0][:2] == pytest.approx(senses[:2], abs=0.1)
    run_frames(window, scene, 9, [pygame.K_d])
    assert session.names == (BOT, "club")
    assert [(row.human, row.applied[0]) for row in rows[told:]] == [(True, 1)] * 10
    assert (picture(window, scene)[300, 1] == GOLD).all()
    run_frames(window, scene, 1, [pygame.K_t])
    assert session.names == (PERSON, BOT)
    assert (rows[-1].human, rows[-1].applied) == (False, None)
    assert not any(row.human for row in rows[:told])
    play_points(window, scene, 1)
    assert not scene.bot.results, "a point that was partly taught says nothing of who is stronger"


def test_teaching_starts_in_the_bots_body_against_the_machine(window, start):
    scene = start(teach=True)
    run_frames(window, scene, 400)
    assert scene.session.names == (BOT, MACHINE)
    assert len(scene.bot.rows) > 300 and all(row.human for row in scene.bot.rows[1:])
    assert scene.bot.wanted_skill == 1


def test_the_bot_is_weakened_only_against_you_and_hears_who_won_each_point(window, start):
    scene = start()
    play_points(window, scene, 4)
    assert scene.bot.wanted_skill == "auto"
    assert (len(scene.bot.results), sum(scene.bot.results)) == (4, scene.session.players[1].tallies[0])
    scene.difficulty.menu_item().choose(1)
    window.step(scene)
    assert scene.bot.wanted_skill == 0.1
    next(item for item in scene.menu_items() if item.label.startswith("Watch")).choose(1)
    window.step(scene)
    assert scene.bot.wanted_skill == 1


def test_points_against_the_bot_in_a_real_window(screen, tmp_path):
    game = screen.python("-c", WATCHED_GAME, tmp_path)

    def state():
        assert game.poll() is None, game.stdout.read()
        return json.loads((tmp_path / "state").read_text())

    eventually(lambda: game.poll() is not None or (tmp_path / "state").exists())
    assert state()["menu"]
    screen.press("Return")
    eventually(lambda: not state()["menu"])
    assert state()["serve"] and state()["shots"] == 0
    for point, (key, side) in enumerate((("Left", -1), ("d", 1))):
        eventually(lambda: state()["serve"])
        screen.hold(key)
        while state()["points"] == point:
            screen.press("space")
        assert state()["x"] * side > 1
        screen.release(key)
    assert state()["shots"] >= 2 and state()["bot_steps"] > 0
    red, _, blue = screen.shot()[400, 560]
    assert blue > 2 * int(red), "the court is blue"

    screen.press("Escape")
    eventually(lambda: state()["menu"])
    paused_at = state()["clock"]
    screen.resize(900, 600)
    eventually(lambda: state()["size"] == [900, 600])
    assert state()["clock"] == paused_at
    screen.press("Up", "Return")
    assert game.wait(60) == 0, game.stdout.read()
