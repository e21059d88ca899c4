"""How `selfplay` runs a season, and what it tells of it."""

import sys
import threading
from collections.abc import Callable
from typing import Any

from gamebots.botfile import replace_file
from gamebots.contests import SCRIPTED
from gamebots_server.cli.common import show
from gamebots_server.league.report import report
from gamebots_server.league.season import Season, Venue
from gamebots_server.league.table import Member, Table
from gamebots_server.tensorboard import Logs

# Many styles of play take a larger network than one does. A bot that stays noisy is a more varied opponent to
# itself, which readies it for strangers, and the shorter trace keeps that noise out of its advantages.
_PPO_IN_A_LEAGUE = {"hidden": 128, "entropy": 0.01, "trace": 0.5, "rate": 0.001}


def for_new_bot(learner: str | None, settings: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if learner is None or learner == "ppo":
        return "ppo", _PPO_IN_A_LEAGUE | settings
    return learner, settings


def run_season(
    season: Season,
    venue: Venue,
    steps: float,
    seconds: float,
    stop: threading.Event,
    tell: Callable[[float | None, str], None],
) -> None:
    table, logs, told_at = season.table, Logs(season.archive.folder / "tensorboard"), 0.0
    _write_report(season)
    for member in season.run(venue, steps, lambda: stop.is_set() or season.seconds >= seconds):
        if member:
            print(_snapshot_line(table, member), file=sys.stderr, flush=True)
            _write_report(season)
            logs.add(_scalars(season, member), member.steps)
        if season.seconds - told_at > 0.2:
            told_at = season.seconds
            note = f"{season.steps:,} steps, {season.steps / season.seconds:,.0f} a second"
            tell(max(season.steps / steps, season.seconds / max(seconds, 1e-9)), note)


def _script_shares(table: Table, member: Member) -> dict[str, float | None]:
    met = [name for name, other in table.members.items() if other.scripted and name in member.results]
    return {name.removeprefix(SCRIPTED): member.share(name) for name in met}


def _scalars(season: Season, member: Member) -> dict[str, float | None]:
    table = season.table
    return {
        "rating/latest": member.rating,
        "rating/best": table.members[table.best or member.name].rating,
        "training/recent_return": season.study.card.recent_return,
        "training/seconds": member.seconds,
    } | {f"win_rate/{level}": share for level, share in _script_shares(table, member).items()}


def _write_report(season: Season) -> None:
    replace_file(season.archive.report, report(season.archive.name, season.table).encode())


def _snapshot_line(table: Table, member: Member) -> str:
    shares = [f", {share:.0%} against {level}" for level, share in _script_shares(table, member).items()]
    crown = " (the best)" if table.best == member.name else ""
    return (
        f"snapshot {member.name}: {member.steps:,} steps, {member.seconds:.0f} s, "
        f"rated {member.rating:.1f}{''.join(shares)}{crown}"
    )


def show_outcome(name: str, season: Season, as_json: bool) -> None:
    table, logs = season.table, season.archive.folder / "tensorboard"
    best = table.members[table.best or ""]
    result: dict[str, Any] = {
        "bot": name,
        "steps": season.steps,
        "seconds": season.seconds,
        "snapshots": len(table.snapshots),
        "best": int(best.name),
        "rating": best.rating,
        "ratings": {member.name: member.rating for member in table.pool},
        "report": str(season.archive.report),
        "tensorboard": str(logs) if logs.exists() else None,
    }
    text = (
        "{bot}: {steps:,} steps in {seconds:.1f} s. It is snapshot {best} of {snapshots}, "
        "rated {rating:.1f}.\n"
        "Report: {report}\nTensorBoard logs: "
    ).format(**result)
    show(result, as_json, text + (str(logs) if logs.exists() else "none; they need pip install tensorboardX"))
