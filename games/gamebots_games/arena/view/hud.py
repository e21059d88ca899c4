"""What is written over the view: crosshair, health, ammunition, news and scores."""

import math

import numpy as np

from gamebots.arrays import Doubles
from gamebots_games.arena import state
from gamebots_games.arena.grid import relative
from gamebots_games.arena.matches import Deathmatch
from gamebots_games.arena.state import Record
from gamebots_games.arena.view.art import AMMO_AMBER, COLOURS, HEALTH_GREEN
from gamebots_games.arena.view.happenings import Happenings
from gamebots_games.ui.canvas import DANGER, FAINT, GOLD, INK, MUTED, NIGHT, Canvas, turned

TEAM_NAMES = ("Gold", "Red", "Blue", "Green")
_CROSSHAIR = (120, 255, 190)
_NEWS_FRAMES = 5 * state.FRAME_RATE


def draw_sights(canvas: Canvas, news: Happenings, me: Record, names: list[str]) -> None:
    middle = canvas.width / 2, canvas.height / 2
    if news.game.over[0]:
        return
    if not me.alive:
        canvas.veil((70, 0, 8, 90))
        cause = "your own rocket" if me.attacker == me.seat else names[me.attacker]
        canvas.banner(f"Killed by {cause}", middle[1] - 150, DANGER, 26)
        return
    if (since := news.since_hurt[me.seat]) < 10:
        canvas.veil((255, 30, 30, int(60 - 6 * since)))
    if since < 45:
        ahead, right, _ = relative(me, me.hurt_x, me.hurt_y)
        wedge = [
            (-44, -140),
            (-16, -147),
            (0, -168),
            (16, -147),
            (44, -140),
            (42, -133),
            (0, -139),
            (-42, -133),
        ]
        canvas.polygon(turned(wedge, math.atan2(right, ahead), middle), (255, 60, 60, int(230 - 5 * since)))
    gap = round(5 + 6 * 0.85 ** news.since_shot[me.seat])
    for quarter in np.arange(4) * math.pi / 2:
        x, y = turned([(gap + 5, 0)], quarter, middle)[0]
        half_wide, half_high = 1 + 4 * abs(math.cos(quarter)), 1 + 4 * abs(math.sin(quarter))
        for colour, rim in ((NIGHT, 1), (_CROSSHAIR, 0)):
            wide, high = half_wide + rim, half_high + rim
            canvas.panel((x - wide, y - high, 2 * wide, 2 * high), colour, 0)
        if (killed := news.since_kill[me.seat] < 24) or news.since_hit[me.seat] < 8:
            mark = turned([(18, 0), (36 if killed else 30, 0)], quarter + math.pi / 4, middle)
            canvas.line(mark, DANGER if killed else GOLD, 3)


def draw_vitals(canvas: Canvas, me: Record) -> None:
    top, colour = canvas.height - 126, HEALTH_GREEN if me.health > 35 else DANGER
    canvas.panel((20, top, 250, 70))
    canvas.text(str(me.health), (64, top + 35), 34, colour, "center", bold=True)
    canvas.text("Shielded" if me.shield else "Health", (108, top + 24), 14, MUTED, "midleft")
    canvas.bar((108, top + 40, 146, 10), me.health / state.FULL_HEALTH, colour)
    canvas.panel((canvas.width - 270, top, 250, 70))
    for weapon, (name, count) in enumerate((("Rifle", me.bullets), ("Rockets", me.rockets))):
        left, held = canvas.width - 264 + 120 * weapon, weapon == me.weapon
        if held:
            canvas.panel((left, top + 6, 118, 58), FAINT, 8)
        canvas.text(name, (left + 59, top + 19), 13, INK if held else MUTED, "center")
        colour = DANGER if not count else AMMO_AMBER if held else MUTED
        canvas.text(str(count), (left + 59, top + 44), 26, colour, "center", bold=True)


def draw_clock(canvas: Canvas, game: Deathmatch, me: Record) -> None:
    match, totals = game.matches[0], _team_points(game)
    seconds = math.ceil((match.length - match.clock) / state.FRAME_RATE)
    rival = max((team for team in range(len(totals)) if team != me.team), key=lambda team: totals[team])
    x = canvas.width / 2
    canvas.panel((x - 110, 14, 220, 42), radius=21)
    canvas.text(
        f"{seconds // 60}:{seconds % 60:02}", (x, 35), 22, INK if seconds > 10 else DANGER, "center", True
    )
    for team, side in ((me.team, -1), (rival, 1)):
        canvas.text(f"{totals[team]:.0f}", (x + 76 * side, 35), 22, COLOURS[team], "center", bold=True)


def draw_kills(canvas: Canvas, news: Happenings, names: list[str], top: float) -> None:
    teams, clock = news.game.teams, news.game.matches["clock"][0]
    for kill in reversed(news.kills):
        if clock - kill.clock < _NEWS_FRAMES:
            words = [(names[seat], COLOURS[teams[seat]]) for seat in (kill.killer, kill.victim)]
            words[1:] = [("blew up", MUTED)] if kill.killer == kill.victim else [("\u2192", MUTED), words[1]]
            wide = sum(canvas.measure(word, 14, bold=True) + 8 for word, _ in words) + 14
            canvas.panel((canvas.width - 20 - wide, top, wide, 26), radius=8)
            x = canvas.width - 9 - wide
            for word, colour in words:
                x += canvas.text(word, (x, top + 13), 14, colour, "midleft", bold=True) + 8
            top += 30


def draw_ranking(canvas: Canvas, game: Deathmatch, names: list[str], followed: int) -> None:
    canvas.panel((20, 20, 250, 20 + 30 * game.seats), (26, 33, 52))
    for rank, seat in enumerate(_ranked(game)):
        y = 45 + 30 * rank
        if seat == followed:
            canvas.panel((26, y - 14, 238, 28), FAINT, 8)
        canvas.text(names[seat], (36, y), 16, COLOURS[game.teams[seat]], "midleft", bold=True)
        canvas.text(f"{game.points[seat]:.0f}", (254, y), 16, INK, "midright", bold=True)


def draw_scoreboard(canvas: Canvas, game: Deathmatch, names: list[str], followed: int) -> None:
    high = 146 + 36 * game.seats
    left, top = canvas.width / 2 - 370, (canvas.height - high) / 2
    canvas.panel((left, top, 740, high), (20, 26, 42, 240), 20)
    canvas.text(
        _verdict(game, names) if game.over[0] else "Scores", (left + 32, top + 44), 30, INK, "midleft", True
    )
    if game.over[0]:
        canvas.text("Enter for the next match", (left + 708, top + 48), 15, MUTED, "midright")
    for column, title in enumerate(("Points", "Kills", "Deaths", "Accuracy", "Damage", "Items")):
        canvas.text(title, (left + 278 + 86 * column, top + 98), 14, MUTED, "midright")
    for rank, seat in enumerate(_ranked(game)):
        y, (kills, deaths, shots, hits, dealt, _, items) = (
            top + 134 + 36 * rank,
            game.tallies[seat].astype(int),
        )
        if seat == followed:
            canvas.panel((left + 18, y - 17, 704, 34), FAINT, 8)
        canvas.text(names[seat], (left + 32, y), 18, COLOURS[game.teams[seat]], "midleft", bold=True)
        cells = (int(game.points[seat]), kills, deaths, f"{hits / max(shots, 1):.0%}", dealt, items)
        for column, cell in enumerate(cells):
            canvas.text(str(cell), (left + 278 + 86 * column, y), 18, INK, "midright", bold=column == 0)


def _team_points(game: Deathmatch) -> Doubles:
    return np.bincount(game.teams, game.points).astype(float)


def _ranked(game: Deathmatch) -> list[int]:
    totals, teams = _team_points(game), game.teams
    return sorted(range(game.seats), key=lambda seat: (-totals[teams[seat]], teams[seat], -game.points[seat]))


def _verdict(game: Deathmatch, names: list[str]) -> str:
    totals = _team_points(game)
    if (totals == totals.max()).sum() > 1:
        return "A draw"
    winner = f"{TEAM_NAMES[totals.argmax()]} team" if game.options.teams else names[totals.argmax()]
    return "You win!" if winner == "You" else f"{winner} wins"
