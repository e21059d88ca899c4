"""A match in a window: you in seat 0, and learning bots or scripts in the others."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from msgspec.structs import replace

import gamebots
from gamebots.errors import GamebotsError
from gamebots.game import GOING, OUTSIDE, TERMINATED, TRUNCATED, Play
from gamebots_games.arena import GENERATED, ArenaOptions, state
from gamebots_games.arena.grid import cast, relative, sight
from gamebots_games.arena.hands import Hands
from gamebots_games.arena.map_files import SHIPPED
from gamebots_games.arena.matches import Deathmatch
from gamebots_games.arena.rules import turn_action
from gamebots_games.arena.senses import SPACES
from gamebots_games.arena.state import CLASSIC, FRAME_RATE, FRAMES_PER_DECISION, LEVELS
from gamebots_games.arena.view import hud
from gamebots_games.arena.view.first_person import FirstPerson
from gamebots_games.arena.view.happenings import Happenings, add_sounds
from gamebots_games.arena.view.overhead import Overhead
from gamebots_games.arena.view.radar import draw_radar
from gamebots_games.ui import inputs as buttons
from gamebots_games.ui.canvas import ACCENT, DANGER, NIGHT, Canvas
from gamebots_games.ui.curve import LearningCurve
from gamebots_games.ui.difficulty import Difficulty
from gamebots_games.ui.inputs import Inputs
from gamebots_games.ui.menu import Item, button, setting
from gamebots_games.ui.overlay import OVERLAY_CONTROL, Overlay
from gamebots_games.ui.teaching import TAKE_OVER, draw_teaching, teaching_control, teaching_item
from gamebots_games.ui.window import Scene, Window

_BOTS = "bots"
_BOT_NAMES = ("Bolt", "Cog", "Dynamo", "Ember", "Flux", "Gizmo", "Hex")
_DECISIONS_DOWN = 24
_SCOREBOARD_FRAMES = 10 * FRAME_RATE
_CURVE_FRAMES = 5 * FRAME_RATE

_PLAYING = (
    ("WASD", "move"),
    ("Mouse / \u2190 \u2192", "turn"),
    ("Click / Space", "fire"),
    ("Q", "weapon"),
    ("Tab", "scores"),
    ("V", "spectate"),
)
_SPECTATING = (("C", "camera"), ("\u2190 \u2192", "follow"), ("Tab", "scores"), ("V", "play"))


def play(window: Window, request: Play) -> None:
    view, bot = window.prepare(partial(warm_up, request.options), request, SPACES, every=FRAMES_PER_DECISION)
    scene = ArenaScene(window, view, bot, request)
    if not request.watch:
        window.open_menu(
            scene,
            "Arena",
            "The bots learn while you fight them",
            go="Start teaching" if request.teach else "Play",
        )
    window.run(scene)


def warm_up(options: ArenaOptions) -> FirstPerson:
    """Run every kernel once, so that none compiles in the middle of a match."""
    Deathmatch(1, options)
    game = Deathmatch(1, ArenaOptions())
    game.scripts[:] = CLASSIC
    game.step(np.zeros((game.seats, SPACES.action_size), np.float32))
    # The view and the hands call these four themselves, and each is cached apart from its callers.
    me, tiles = game.players[0, 0], game.maps[0]
    sight(tiles, me, 1.0, 1.0, 1.0)
    relative(me, 1.0, 1.0)
    cast(tiles, 1.5, 1.5, 1.0, 0.0, 1.0)
    turn_action(0.0)
    return FirstPerson(tiles)


class ArenaScene(Scene):
    game: Deathmatch
    news: Happenings
    followed: int  # the seat whose view is shown
    _dealt: float  # by the average bot, when the curve was last given a result

    def __init__(self, window: Window, view: FirstPerson, bot: gamebots.Bot, request: Play) -> None:
        self.view, self.bot, self.speaker = view, bot, window.speaker
        self.hands = Hands()
        self.curve = LearningCurve("A bot's damage a minute", span=(0, 200), memory=6)
        self.opponents = _BOTS
        self._own_map = request.options.map
        self._seed, self._started = request.seed, 0
        self._showing_scores = False
        self._problem = ""
        add_sounds(self.speaker)
        self.difficulty, self.overlay = Difficulty(bot, request.skill), Overlay(bot, SPACES)
        self.driven = None if request.watch else int(request.teach)  # the seat whose body the person moves
        self._back_to: int | None = None if request.teach else 0  # what they move after handing a bot's back
        self._start(request.options)

    @property
    def teaching(self) -> bool:
        return bool(self.driven)

    def menu_items(self) -> Sequence[Item]:
        def option(label: str, name: str, values: dict[Any, str]) -> Item:
            return setting(
                label, values, lambda: getattr(self.game.options, name), partial(self._change, name)
            )

        maps = {name: Path(name).stem.capitalize() for name in (GENERATED, *SHIPPED, self._own_map)}
        lengths = {
            length: f"{length // 60}:{length % 60:02}"
            for length in sorted({60, 180, 300, 600, self.game.options.seconds})
        }
        opponents = (
            {_BOTS: "Learning bots"}
            | {level: f"Scripted {level}" for level in LEVELS}
            | {"classic": "Classic bots"}
        )
        speeds = {speed: f"{speed:.0%}" for speed in (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)}
        return [
            button("New match", lambda: self._start(self.game.options)),
            teaching_item(self.teaching, self._swap_driver),
            setting("Opponents", opponents, lambda: self.opponents, self._meet),
            self.difficulty.menu_item(),
            self.overlay.menu_item(),
            option("Players", "players", {count: str(count) for count in range(2, 9)}),
            option("Teams", "teams", {0: "Free-for-all", 2: "2", 3: "3", 4: "4"}),
            option("Map", "map", maps),
            option("Match length", "seconds", lengths),
            setting(
                "Mouse speed",
                speeds,
                lambda: self.hands.sensitivity,
                partial(setattr, self.hands, "sensitivity"),
            ),
        ]

    def update(self, inputs: Inputs) -> None:
        game = self.game
        self._problem = ""
        self._take_view_keys(inputs)
        if game.over[0]:
            self._scoreboard_frames += 1
            if inputs.pressed(pygame.K_RETURN, buttons.PAD_X) or self._scoreboard_frames > _SCOREBOARD_FRAMES:
                self._start(game.options)
            return
        you = game.players[0, 0]
        if you.alive:
            you.linger = _DECISIONS_DOWN if self.driven == 0 else 0
        self.actions[:] = self._advice
        if self.driven is not None:
            self.actions[self.driven] = self.hands.action(inputs, game.players[0, self.driven])
        self.difficulty.apply(against_person=self.driven is not None)
        game.tick(self.actions)
        self._ask_bots()
        self.news.follow(game.players[0, self.followed])
        if self.opponents == _BOTS:
            self._report_kills()
            seat = self.followed or 1
            applied = self.actions[seat] if self.teaching else None
            self.overlay.note(game.frame.obs[seat], self._advice[seat], applied, int(self._ids[seat]))
        if self.opponents == _BOTS and game.matches["clock"][0] % _CURVE_FRAMES == 0:
            dealt = float(game.tallies[1:, state.DEALT].mean())
            self.curve.add((dealt - self._dealt) * 60 * FRAME_RATE / _CURVE_FRAMES)
            self._dealt = dealt
        if game.over[0]:
            self.speaker.play("end")

    def draw(self, canvas: Canvas) -> None:
        game, news, me = self.game, self.news, self.game.players[0, self.followed]
        other_names = (
            _BOT_NAMES
            if self.opponents == _BOTS
            else [f"{self.opponents.title()} {seat}" for seat in range(1, 8)]
        )
        names = [game.options.opponent.title() if self.driven != 0 else "You", *other_names]
        overlaid = self.overlay.shown and self.opponents == _BOTS
        if self.overhead:
            canvas.surface.fill(NIGHT)
            Overhead(canvas, news, (290, 64, canvas.width - 580, canvas.height - 118)).draw_all(me, names)
            if not overlaid:
                hud.draw_ranking(canvas, game, names, self.followed)
        else:
            self.view.draw(canvas, news, me, names)
            hud.draw_sights(canvas, news, me, names)
            if not overlaid:
                Overhead(canvas, news, (26, 26, 208, 208)).draw_known(me)
        hud.draw_vitals(canvas, me)
        hud.draw_clock(canvas, game, me)
        if self.opponents == _BOTS:
            right, room = canvas.width - 270, canvas.height - 154
            self.curve.draw(canvas, (right, 20, 250, 136), f"{self.bot.steps:,} steps")
            canvas.text(self.difficulty.label, (right + 236, 140), 12, ACCENT, "midright")
            self.overlay.draw(
                canvas, (20, 20, 266, room), (right, 20, 250, room), draw_radar, names[self.followed or 1]
            )
        hud.draw_kills(canvas, news, names, 166 if self.opponents == _BOTS else 20)
        if self.teaching:
            draw_teaching(canvas, names[self.followed], top=62)
        if self._showing_scores or game.over[0]:
            hud.draw_scoreboard(canvas, game, names, self.followed)
        if self._problem:
            canvas.banner(self._problem, 4, DANGER, 16)

    def _start(self, options: ArenaOptions) -> None:
        self.game = game = Deathmatch(1, options)
        game.reset([self._seed + self._started])
        self._started += 1
        game.scripts[1:] = OUTSIDE if self.opponents == _BOTS else LEVELS.index(self.opponents)
        # New ids, so that a life cut short by the menu is never joined to one in this match.
        self._ids = np.arange(game.seats) + 8 * self._started
        # What moved each body in the last frame, and what the bot last answered for it.
        self.actions, self._advice = np.zeros((2, game.seats, SPACES.action_size), np.float32)
        self._scoreboard_frames, self._dealt = 0, 0.0
        self.news = Happenings(game, self.speaker)
        bots = game.seats - 1 if self.opponents == _BOTS else 0
        self._drive(self.driven and min(self.driven, bots))
        self._ask_bots()

    def _ask_bots(self) -> None:
        """Every frame, so that an answer that missed its deadline is only one frame late."""
        game, frame = self.game, self.game.frame
        rows = np.flatnonzero((game.scripts == OUTSIDE) & (game.deciding | (frame.ending == GOING)))
        if len(rows := rows[rows > 0]):
            ending = frame.ending[rows]
            self._advice[rows] = self.bot.act_batch(
                self._ids[rows].tolist(),
                frame.obs[rows],
                frame.reward[rows] * game.deciding,
                ending == TERMINATED,
                ending == TRUNCATED,
                frame.mask[rows],
                applied=self.actions[rows],
                human=rows == self.driven,
                parts=frame.parts[rows] * game.deciding,
            )

    def _report_kills(self) -> None:
        """Each kill between the person and a bot is a result, which the bot's skill can follow."""
        for kill in self.news.latest_kills:
            if self.driven in (kill.killer, kill.victim) and kill.killer != kill.victim:
                bot_won = kill.victim == self.driven
                if self.game.scripts[kill.killer if bot_won else kill.victim] == OUTSIDE:
                    self.bot.result(float(bot_won))

    def _take_view_keys(self, inputs: Inputs) -> None:
        self._showing_scores = inputs.held(pygame.K_TAB, buttons.PAD_BACK)
        if inputs.pressed(pygame.K_v, buttons.PAD_LEFT_BUMPER):
            self._drive(0 if self.driven is None else None)
        if self.opponents == _BOTS:
            self.overlay.take_keys(inputs)
            if inputs.pressed(*TAKE_OVER):
                self._swap_driver()
        if self.driven is None:
            self.overhead ^= inputs.pressed(pygame.K_c, buttons.PAD_Y)
            self.followed += inputs.pressed(*buttons.RIGHT) - inputs.pressed(*buttons.LEFT)
            self.followed %= self.game.seats

    def _swap_driver(self) -> None:
        seat = self.followed
        if not self.teaching:
            if self.opponents != _BOTS:
                self._meet(_BOTS)
            self._back_to = self.driven
            self._drive(seat or 1)
            return
        self._drive(self._back_to)
        if self.driven is None:
            self.followed, self.overhead = seat, False  # to see what it does with the lesson

    def _drive(self, seat: int | None) -> None:
        """While you watch or teach, a script plays your own seat."""
        self.driven, self.followed = seat, seat or 0
        self.difficulty.apply(against_person=seat is not None)
        self.overhead, self.grabs_mouse = seat is None, seat is not None
        self.controls = [
            *(_SPECTATING if seat is None else _PLAYING),
            *((teaching_control(self.teaching), OVERLAY_CONTROL) if self.opponents == _BOTS else ()),
        ]
        self.game.scripts[0] = OUTSIDE if seat == 0 else LEVELS.index(self.game.options.opponent)

    def _meet(self, opponents: str) -> None:
        self.opponents = opponents
        self._start(self.game.options)

    def _change(self, name: str, value: Any) -> None:
        changes = {"players": self.game.options.players, "teams": self.game.options.teams} | {name: value}
        if changes["teams"] > changes["players"]:
            changes |= {"teams": 0} if name == "players" else {"players": value}
        try:
            self._start(replace(self.game.options, **changes))
            self._problem = ""
        except GamebotsError as error:  # such as a map with too few spawn points
            self._problem = str(error)
