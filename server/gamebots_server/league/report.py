"""A league as one HTML file that needs nothing else."""

import html
from collections.abc import Sequence

import numpy as np

from gamebots_server.league.table import Member, Table

_MATRIX_SNAPSHOTS = 16
_WIDTH, _HEIGHT, _MARGIN = 760, 300, 48
_STYLE = """
body{font:15px/1.5 system-ui,sans-serif;color:#1d2430;max-width:860px;margin:2em auto;padding:0 1em}
h2{margin:1.8em 0 0}p{color:#566;margin:.2em 0 .8em}svg{max-width:100%}svg text{font-size:12px;fill:#566}
table{border-collapse:collapse;font-size:13px}td,th{padding:3px 6px;text-align:center;border:1px solid #fff}
figure{display:inline-block;margin:0 2em 1em 0}
"""


def report(name: str, table: Table) -> str:
    snapshots, title = table.snapshots, html.escape(f"{name}: self-play in {table.game}")
    best = table.members[table.best or snapshots[-1].name]
    maps = "".join(_heat_map(kind, counts) for kind, counts in table.heat.items())
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<style>{_STYLE}</style><h1>{title}</h1>
<p>{snapshots[-1].steps:,} steps in {table.seconds:,.0f} s. The best of {len(snapshots)} snapshots is number
{html.escape(best.name)}, rated {best.rating:.1f}.</p>
<h2>Rating</h2><p>From match results alone. The band is two standard deviations each way;
the dot is the best.</p>
{_rating_curve(table, best)}
<h2>Win matrix</h2><p>The percentage of matches that the row won from the column; a draw is half a win.</p>
{_win_matrix(table, best)}
<h2>Heat maps</h2><p>Of the best snapshot's rated matches, seen from above and stretched to a square.</p>
{maps or "<p>This game does not say where its players stand.</p>"}</html>
"""


def _rating_curve(table: Table, best: Member) -> str:
    snapshots = table.snapshots
    scripts = [member for member in table.members.values() if member.scripted and member.results]
    ratings = [member.rating for member in (*snapshots, *scripts)]
    low, high, most = min(ratings) - 3, max(ratings) + 3, max(max(m.steps for m in snapshots), 1)
    right, bottom = _WIDTH - 2 * _MARGIN, _HEIGHT - _MARGIN

    def x(steps: float) -> float:
        return round(float(np.interp(steps, (0, most), (_MARGIN, right))), 1)

    def y(rating: float) -> float:
        return round(float(np.interp(rating, (low, high), (bottom, 10))), 1)

    def points(members: Sequence[Member], deviations: float) -> str:
        return " ".join(f"{x(m.steps)},{y(m.rating + deviations * m.doubt)}" for m in members)

    ordered = sorted(snapshots, key=lambda member: member.steps)
    parts = [
        f'<polygon points="{points(ordered, 2)} {points(ordered[::-1], -2)}" fill="#dbe7fb"/>',
        f'<path d="M{_MARGIN} 10V{bottom}H{right}" fill="none" stroke="#99a"/>',
        f'<polyline points="{points(ordered, 0)}" fill="none" stroke="#2563c9" stroke-width="2"/>',
        f'<circle cx="{x(best.steps)}" cy="{y(best.rating)}" r="5" fill="#e08a00"/>',
        f'<text x="{right / 2}" y="{_HEIGHT - 8}">steps</text>',
    ]
    for rating, steps in zip(np.linspace(low, high, 5), np.linspace(0, most, 5), strict=True):
        parts.append(f'<text x="{_MARGIN - 6}" y="{y(rating) + 4}" text-anchor="end">{rating:.0f}</text>')
        parts.append(f'<text x="{x(steps)}" y="{bottom + 18}" text-anchor="middle">{steps:,.0f}</text>')
    for script in scripts:
        height = y(script.rating)
        parts.append(f'<path d="M{_MARGIN} {height}H{right}" stroke="#99a" stroke-dasharray="4"/>')
        parts.append(f'<text x="{right + 6}" y="{height + 4}">{html.escape(script.name)}</text>')
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}" role="img">{"".join(parts)}</svg>'


def _win_matrix(table: Table, best: Member) -> str:
    recent = table.snapshots[-_MATRIX_SNAPSHOTS:]
    shown = [m for m in table.members.values() if m.results and (m.scripted or m is best or m in recent)]
    names = [f"<th>{html.escape(member.name.split(':', 1)[-1])}</th>" for member in shown]
    rows = [
        f"<tr>{name}{''.join(_cell(member, other) for other in shown)}</tr>"
        for name, member in zip(names, shown, strict=True)
    ]
    return f"<table><tr><th></th>{''.join(names)}</tr>{''.join(rows)}</table>"


def _cell(member: Member, other: Member) -> str:
    share = member.share(other.name)
    if share is None:
        return '<td style="background:#f4f4f6"></td>'
    colour = f"hsl({215 if share > 0.5 else 25} 80% {97 - 60 * abs(share - 0.5):.0f}%)"
    told = "{} wins, {} draws, {} losses".format(*member.results[other.name])
    return f'<td style="background:{colour}" title="{told}">{100 * share:.0f}</td>'


def _heat_map(kind: str, counts: list[list[int]]) -> str:
    heat = np.sqrt(np.array(counts) / np.max(counts))  # or the spots where play starts would hide the rest
    cells = "".join(
        f'<rect x="{x}" y="{y}" width="1" height="1" opacity="{heat[y, x]:.2f}"/>'
        for y, x in np.argwhere(heat)
    )
    return (
        f'<figure><svg viewBox="0 0 {len(heat)} {len(heat)}" width="320" style="background:#141b2b" '
        f'fill="#ffc24b" shape-rendering="crispEdges" role="img">{cells}</svg>'
        f"<figcaption>{html.escape(kind.capitalize())}</figcaption></figure>"
    )
