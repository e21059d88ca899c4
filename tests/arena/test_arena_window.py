import time
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import pygame
import pytest

import gamebots
from gamebots.game import GOING, Play
from gamebots_games.arena import ArenaOptions, state
from gamebots_games.arena.matches import Deathmatch
from gamebots_games.arena.senses import SPACES
from gamebots_games.arena.window import ArenaScene, warm_up
from gamebots_games.ui.canvas import ACCENT, Canvas
from server_support import GAMEBOTS, eventually
from ui_support import Listener, picture, run_frames, screen, send, window  # noqa: F401

# ruff: noqa: F811


def statues():
    return Listener(lambda obs: np.zeros((len(obs), 5), np.float32))


@pytest.fixture(scope="module")
def view():
    return warm_up(ArenaOptions())


@pytest.fixture
def start(window, view):
    def make(bot=None, watch=False, teach=False, **options):
        request = Play("arena", Path(), ArenaOptions(**options), watch=watch, teach=teach, seed=3)
        return ArenaScene(window, view, bot or statues(), request)

    return make


def face_to_face(scene):
    for player, x in zip(scene.game.players[0], (2.5, 5.5), strict=True):
        player.x, player.y, player.angle, player.shield = x, 2.5, 0.0, 0
    return scene.game.players[0]


def test_keys_move_and_kill(window, start):
    scene = start(players=2, map="courtyard")
    you, _ = face_to_face(scene)
    run_frames(window, scene, 15, [pygame.K_w])
    run_frames(window, scene, 80, [pygame.K_SPACE])
    assert 3.2 < you.x < 3.8
    assert scene.game.points[0] == 1
    assert [(kill.killer, kill.victim) for kill in scene.news.kills] == [(0, 1)]
    run_frames(window, scene, 1, [pygame.K_q])
    run_frames(window, scene, 30, [pygame.K_LEFT])
    assert you.weapon == state.LAUNCHER
    assert -2 < you.angle < -1


def test_a_painter_that_stalls_once_done_leaves_the_picture_unlocked(window, start, monkeypatch):
    scene, finish = start(players=2, map="courtyard"), Future.set_result
    monkeypatch.setattr(Future, "set_result", lambda *done: (finish(*done), time.sleep(0.1)))
    window.draw(scene)
    assert not scene.view._picture.get_locked()


def test_kills_between_you_and_a_bot_are_results_and_only_you_weaken_it(window, start):
    scene = start(players=4, map="courtyard")
    players = scene.game.players[0]
    for victim, killer in ((1, 0), (2, 3), (3, 3), (0, 2)):
        players[victim].health, players[victim].attacker = 0, killer
        run_frames(window, scene, 8)
    assert (scene.bot.results, scene.bot.wanted_skill) == ([0, 1], "auto")
    assert [row.parts_sum for row in scene.bot.rows] == pytest.approx(
        [row.reward for row in scene.bot.rows], abs=1e-6
    )
    assert min(row.reward for row in scene.bot.rows) < -1
    run_frames(window, scene, 1, [pygame.K_v])
    assert scene.bot.wanted_skill == 1


def test_a_key_lends_you_one_bots_body_and_a_script_minds_yours(window, start):
    scene = start(players=3, map="courtyard")
    rows, pupil = scene.bot.rows, scene.game.players[0, 1]
    pupil.rockets = 0
    rows.clear()
    run_frames(window, scene, 1, [pygame.K_t, pygame.K_w, pygame.K_2])
    assert [(row.human, row.applied) for row in rows] == [(True, [1, 0, 0, 0, state.RIFLE]), (False, [0] * 5)]
    assert pupil.vx or pupil.vy
    assert scene.game.scripts[0] == state.LEVELS.index("club")
    run_frames(window, scene, 1, [pygame.K_t, pygame.K_w])
    assert [(row.human, row.applied) for row in rows[2:]] == [(False, [0] * 5)] * 2
    assert scene.game.players[0, 0].action[state.MOVE] == 1


def test_teaching_starts_in_a_bots_body_and_handing_back_shows_it_through_its_eyes(window, start):
    scene = start(teach=True)
    run_frames(window, scene, 4)
    assert sum(row.human for row in scene.bot.rows) == 5
    run_frames(window, scene, 1, [pygame.K_t])
    assert (scene.driven, scene.followed, scene.overhead) == (None, 1, False)


def test_leaving_the_window_pauses_and_frees_the_mouse(window, start):
    scene = start()
    window.step(scene)
    pygame.event.post(pygame.event.Event(pygame.WINDOWFOCUSLOST))
    window._take_events()
    window.step(scene)
    assert window.menu and pygame.mouse.get_visible()


def test_a_flick_of_the_mouse_is_finished_at_the_bodys_own_rate(window, start):
    scene = start(players=2, map="courtyard")
    you, _ = face_to_face(scene)
    send(window, pygame.MOUSEMOTION, pos=(0, 0), rel=(400, 0))
    window.step(scene)
    assert you.angle == pytest.approx(state.TOP_TURN)
    run_frames(window, scene, 10)
    assert you.angle == pytest.approx(0.88)


@pytest.mark.parametrize(("x", "y", "shown"), [(5.5, 2.5, True), (6.5, 4.5, False), (1.4, 2.5, False)])
def test_an_enemy_is_drawn_only_where_it_can_be_seen(window, start, x, y, shown):
    scene = start(players=2, map="courtyard")
    _, enemy = face_to_face(scene)
    enemy.x, enemy.y = x, y
    window.step(scene)
    with_enemy, enemy.alive = picture(window, scene), 0
    assert (with_enemy != picture(window, scene)).any() == shown


def test_a_dead_person_stays_down_for_a_moment(window, start):
    scene = start(players=2, map="courtyard")
    you, _ = face_to_face(scene)
    you.health, you.attacker = 0, 1
    run_frames(window, scene, 60)
    red, _, blue = picture(window, scene).mean((0, 1))
    assert not you.alive
    assert red > blue
    run_frames(window, scene, 60)
    assert you.alive


def test_every_menu_setting_and_view_can_be_drawn_at_any_size(window, start):
    scene, seen = start(watch=True), set()
    scene.overlay.show(True)
    for item, size in zip(scene.menu_items(), [(1, 1), (64, 300), (320, 180)] * 4, strict=False):
        window.canvas = Canvas(pygame.Surface(size))
        for _ in range(4):
            item.choose(-1)
            run_frames(window, scene, 2, [pygame.K_TAB, pygame.K_RIGHT])
            window.draw(scene)
            run_frames(window, scene, 2, [pygame.K_c])
            window.draw(scene)
            seen.add((scene.game.options, scene.opponents))
    assert len(seen) > 15


def test_a_watched_match_is_the_headless_one_and_the_bot_gets_each_of_its_steps(window, start, server):
    with gamebots.connect("arena-steps", SPACES, address=server.address, every=4, lockstep=True) as bot:
        scene = start(bot, watch=True, seconds=20, opponent="pro")
        game, given = Deathmatch(1, scene.game.options), 0
        game.reset([3])
        game.scripts[0] = state.LEVELS.index("pro")
        while not game.over[0]:
            given += (game.frame.ending[1:] == GOING).sum()
            window.step(scene)
            game.step(scene.actions)
            run_frames(window, scene, 3)
        assert game.tallies[1:, state.DEATHS].sum() > 0
        assert (game.tallies == scene.game.tallies).all()
        assert bot.steps == given


def test_playing_in_a_real_window(screen, server, wire):
    arguments = ["--with", "players=2", "--with", "map=foundry", "--seed", 1, "--server", server.address]
    game = screen.python(GAMEBOTS, "play", "arena", "--fresh", *arguments)
    eventually(lambda: (screen.shot() == ACCENT).all(-1).sum() > 10_000)  # the menu's chosen row
    screen.press("Return")
    eventually(lambda: wire.status_of("arena-fresh")["steps"] > 5)
    before = screen.shot()[200:400, 300:900].astype(int)
    for _ in range(4):
        screen.xdotool("mousemove_relative", 80, 0)
    eventually(lambda: np.abs(screen.shot()[200:400, 300:900] - before).mean() > 10)
    screen.press("v")
    eventually(lambda: screen.shot()[400:560, 20:260].max() < 40)  # the spectator's dark margin
    screen.press("Escape", "Up", "Return")
    assert (game.wait(60), game.stdout.read()) == (0, "")
    assert wire.status_of("arena-fresh")["sessions"] == 0
