"""The score, in the top left corner."""

from gamebots_games.tennis import umpire
from gamebots_games.tennis.session import Session
from gamebots_games.tennis.view.action import BALL_COLOUR, KITS
from gamebots_games.ui.canvas import ACCENT, DANGER, FAINT, INK, MUTED, NIGHT, Canvas

SOLID = (*NIGHT, 235)
_LEFT, _TOP, _WIDE, _ROW = 16, 16, 270, 44


def draw_score(canvas: Canvas, session: Session, skill: str) -> None:
    match, players = session.match, session.players
    canvas.panel((_LEFT, _TOP, _WIDE, 2 * _ROW + 36), SOLID)
    points = umpire.point_scores(match, players)
    for row, seat in enumerate((1, 0)):
        middle, name = _TOP + 6 + _ROW * (row + 0.5), session.names[seat]
        colour, stamina = KITS[name].shirt, 1 - players[seat].tiredness
        width = canvas.text(name.capitalize(), (_LEFT + 16, middle - 5), 19, colour, "midleft", bold=True)
        canvas.bar((_LEFT + 16, middle + 11, 120, 4), stamina, MUTED if stamina > 0.4 else DANGER)
        if match.server == seat:
            canvas.circle((_LEFT + 28 + width, middle - 4), 4.5, BALL_COLOUR)
        canvas.text(f"{players[seat].games:.0f}", (_LEFT + 176, middle), 22, MUTED, "center", bold=True)
        canvas.panel((_LEFT + 204, middle - 18, 54, 36), FAINT, 8)
        canvas.text(points[seat], (_LEFT + 231, middle), 22, INK, "center", bold=True)
    length = "Tiebreak" if umpire.in_tiebreak(match, players) else f"{match.games_to_win}-game set"
    canvas.text(length, (_LEFT + 16, _TOP + 2 * _ROW + 20), 12, MUTED, "midleft")
    canvas.text(skill, (_LEFT + 258, _TOP + 2 * _ROW + 20), 12, ACCENT, "midright")
    if match.strokes > 2:
        canvas.text(f"Rally {match.strokes}", (_LEFT + 132, _TOP + 2 * _ROW + 20), 12, MUTED, "center")


def draw_drill(canvas: Canvas, returned: int, fed: int, streak: int) -> None:
    canvas.panel((_LEFT, _TOP, _WIDE, 84), SOLID)
    for left, label, value in ((16, "Returned", f"{returned} of {fed}"), (186, "In a row", str(streak))):
        canvas.text(label, (_LEFT + left, _TOP + 22), 14, MUTED, "midleft")
        canvas.text(value, (_LEFT + left, _TOP + 54), 24, INK, "midleft", bold=True)
