"""Tennis in the window: who plays whom, the menu, and what is drawn over the court."""

from functools import partial

import gamebots
from gamebots.game import Play
from gamebots_games.tennis import umpire
from gamebots_games.tennis.controls import Intent, target
from gamebots_games.tennis.court import FRAMES_PER_DECISION
from gamebots_games.tennis.senses import SPACES
from gamebots_games.tennis.session import BOT, MACHINE, PERSON, News, Session, warm_up
from gamebots_games.tennis.state import LEVELS, Call
from gamebots_games.tennis.view import sounds
from gamebots_games.tennis.view.action import Action
from gamebots_games.tennis.view.camera import Camera
from gamebots_games.tennis.view.devices import CONTROLS, Hands
from gamebots_games.tennis.view.scoreboard import draw_drill, draw_score
from gamebots_games.tennis.view.sightlines import draw_sightlines
from gamebots_games.tennis.view.stadium import Stadium
from gamebots_games.ui.canvas import DANGER, GOLD, INK, Canvas
from gamebots_games.ui.curve import LearningCurve
from gamebots_games.ui.difficulty import Difficulty
from gamebots_games.ui.inputs import Inputs
from gamebots_games.ui.menu import Item, button, setting
from gamebots_games.ui.overlay import OVERLAY_CONTROL, Overlay
from gamebots_games.ui.teaching import TAKE_OVER, draw_teaching, teaching_control, teaching_item
from gamebots_games.ui.window import Scene, Window

_CALL_FRAMES, _DRILL_CALL_FRAMES = 105, 40


def play(window: Window, request: Play) -> None:
    _, bot = window.prepare(warm_up, request, SPACES, every=FRAMES_PER_DECISION)
    scene = Tennis(window, request, bot)
    if not request.watch:
        go = "Start teaching" if request.teach else "Play the bot" if BOT in scene.session.names else "Play"
        window.open_menu(scene, "Tennis", "Run to the white ring. Your racket swings by itself.", go)
    window.run(scene)


class Tennis(Scene):
    def __init__(self, window: Window, request: Play, bot: gamebots.Bot) -> None:
        self._window, self.bot, self._seed = window, bot, request.seed
        chosen = request.options.opponent
        self._level, self._games = chosen if chosen in LEVELS else "club", request.options.games
        self._stadium = Stadium(window.canvas.surface.get_size())
        self._hands, self._intent = Hands(), Intent()
        self._curves: dict[tuple[str, str], LearningCurve] = {}
        window.speaker.add(sounds.waves())
        self.difficulty, self.overlay = Difficulty(bot, request.skill), Overlay(bot, SPACES)
        if request.teach:
            self._begin(BOT, chosen)
            self._swap_driver()
        elif request.watch:
            self._begin(self._level, BOT)
        else:
            self._begin(PERSON, chosen if chosen in LEVELS else BOT)

    def menu_items(self) -> list[Item]:
        lengths = {games: f"{games} games" for games in sorted({0, 2, 4, 6, self._games})} | {0: "Tiebreak"}
        levels = {level: level.capitalize() for level in LEVELS}
        # In the first menu, the top row starts the match that is waiting.
        waiting = self.session.names == (PERSON, BOT) and not self._played
        return [
            *[button("Play the bot", lambda: self._switch(PERSON, BOT))] * (not waiting),
            button("Play a scripted player", lambda: self._switch(PERSON, self._level)),
            button("Practise with the ball machine", lambda: self._switch(PERSON, MACHINE)),
            button("Watch the bot and the ball machine", lambda: self._switch(BOT, MACHINE)),
            button("Watch the bot and a scripted player", lambda: self._switch(self._level, BOT)),
            *[teaching_item(self.session.teaching, self._swap_driver)] * (BOT in self.session.names),
            self.difficulty.menu_item(),
            self.overlay.menu_item(),
            setting("Scripted player", levels, lambda: self._level, partial(setattr, self, "_level")),
            setting("Length of a set", lengths, lambda: self._games, self._set_games),
        ]

    def update(self, inputs: Inputs) -> None:
        session, canvas = self.session, self._window.canvas
        self._played = True
        if BOT in session.names:
            self.overlay.take_keys(inputs)
            if inputs.pressed(*TAKE_OVER):
                self._swap_driver()
            self.difficulty.apply(against_person=PERSON in session.names)
        if session.played:
            camera, pointer = Camera(canvas.surface.get_size()), canvas.pixel(inputs.mouse)
            self._intent = self._hands.intent(inputs, camera, pointer, session.players[0])
        self._list_controls()
        news = session.tick(self._intent)
        if BOT in session.names:
            obs, applied = session.bot_view
            self.overlay.note(obs, session.advice, applied)
        self._action.update(news)
        sounds.sound_off(self._window.speaker, session, news)
        self._keep_count(news)
        if session.finished and session.names[0] == PERSON:
            self._offer_rematch()

    def draw(self, canvas: Canvas) -> None:
        session, match = self.session, self.session.match
        if self._stadium.backdrop.get_size() != canvas.surface.get_size():
            self._stadium = Stadium(canvas.surface.get_size())
        aim = target(match, session.players[0], self._intent) if session.played else None
        self._action.draw(canvas, self._stadium, aim)
        if self.overlay.shown and BOT in session.names:
            self._draw_overlay(canvas)
        if match.drill:
            draw_drill(canvas, self._returned, self._fed, self._streak)
        else:
            draw_score(canvas, session, self.difficulty.label * (session.names == (PERSON, BOT)))
        footnote = f"The bot has played {self.bot.steps:,} steps" if BOT in session.names else ""
        corner = canvas.width - 286, 16, 270, 140
        canvas.panel(corner)  # a second coat, against the crowd
        self._curve.draw(canvas, corner, footnote)
        if session.teaching:
            draw_teaching(canvas)
        if self._window.menu:
            return
        if self._call_frames > 0:
            self._draw_call(canvas)
        elif session.awaits_serve:
            key = {"keyboard": "Press Space", "mouse": "Click", "gamepad": "Press A"}[self._hands.device]
            canvas.banner(f"{key} {'for your second serve' if match.faults else 'to serve'}", 40, GOLD, 22)

    def _begin(self, near: str, far: str) -> None:
        self._seed += 1
        self.difficulty.apply(against_person=(near, far) == (PERSON, BOT))
        self.session = Session(near, far, self._games, self._seed, self.bot)
        self._list_controls()
        self._action = Action(self.session)
        self._played = False
        self._call, self._call_colour, self._remark, self._call_frames = "", INK, "", 0
        self._returned = self._fed = self._streak = 0
        title = "Bot's returns in court" if BOT in (near, far) else "Your returns in court"
        self._curve = self._curves.setdefault((near, far), LearningCurve(title, "{:.0%}", memory=20))

    def _list_controls(self) -> None:
        session = self.session
        self.controls = [
            *(CONTROLS[self._hands.device] if session.played else ()),
            *((teaching_control(session.teaching), OVERLAY_CONTROL) if BOT in session.names else ()),
        ]

    def _swap_driver(self) -> None:
        if self.session.teaching:
            self.session.hand_back()
        else:
            self.session.take_over(stand_in=self._level)
        self._action = Action(self.session)
        self._list_controls()

    def _switch(self, near: str, far: str) -> None:
        self.session.leave()
        self._begin(near, far)

    def _set_games(self, games: int) -> None:
        """For the next match, and for this one if it has not started."""
        self._games = games
        if not self._played:
            self.session.match.games_to_win = games

    def _keep_count(self, news: News) -> None:
        session, match = self.session, self.session.match
        followed = session.names.index(BOT) if BOT in session.names else 0
        if (returned := news.returned.get(followed)) is not None:
            if not session.teaching:
                self._curve.add(returned)
            self._fed, self._returned = self._fed + 1, self._returned + returned
            self._streak = self._streak + 1 if returned else 0
        self._call_frames -= 1
        if news.call:
            self._call = umpire.call_text(match, news.call)
            good = news.call == Call.IN if match.drill else match.margin >= 0
            self._call_colour = GOLD if good else DANGER
            self._call_frames = _DRILL_CALL_FRAMES if match.drill else _CALL_FRAMES
            scored = not match.drill and news.call != Call.FAULT
            names = [name.capitalize() for name in session.names]
            self._remark = umpire.situation(match, session.players, names) if scored else ""

    def _draw_overlay(self, canvas: Canvas) -> None:
        session, overlay = self.session, self.overlay
        if not session.resting:
            draw_sightlines(
                canvas, overlay.senses, overlay.action, session.players[session.names.index(BOT)].facing
            )
        overlay.draw(canvas, (16, 148, 270, 270), (canvas.width - 286, 164, 270, 248))

    def _draw_call(self, canvas: Canvas) -> None:
        canvas.banner(self._call, 36, self._call_colour, 32)
        if self._remark:
            canvas.banner(self._remark, 110, INK, 18)

    def _offer_rematch(self) -> None:
        session = self.session
        mine, theirs = (int(player.games) for player in session.players)
        title = "You win" if mine > theirs else f"{session.names[1].capitalize()} wins"
        self._switch(*session.names)
        self._window.open_menu(
            self, title, f"{max(mine, theirs)}\u2013{min(mine, theirs)} in games", "Rematch"
        )
