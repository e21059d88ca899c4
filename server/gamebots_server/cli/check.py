"""gamebots check"""

import contextlib
import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from gamebots.errors import GamebotsError
from gamebots.protocol import DEFAULT_ADDRESS
from gamebots_server.cli.common import HomeOption, JsonOption, SeedOption, progress_bar, show, stop_requests
from gamebots_server.cli.contest_options import RunOption

if TYPE_CHECKING:
    from gamebots_server.checking.inspection import Inspection

_SILENCE_SECONDS = 10.0  # after which a game that was playing counts as closed


def check(
    run: RunOption = None,
    bind: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help=f"Where to wait for the game: {DEFAULT_ADDRESS}.")
    ] = None,
    websocket_port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="PORT", help="Wait for a local web page here too.")
    ] = None,
    frames: Annotated[int, typer.Option(min=1, help="Stop after this many messages.")] = 3000,
    seconds: Annotated[float, typer.Option(min=0, help="Stop this long after the first.")] = 60.0,
    seed: SeedOption = 0,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stand in for the server, play your game at random, and say what is wrong. No bot is changed."""
    from gamebots.spaces import Spaces
    from gamebots_server.checking.inspection import Inspection
    from gamebots_server.cli.serve import _bridge
    from gamebots_server.home import Home
    from gamebots_server.launch.process import GameProcess
    from gamebots_server.stand_in import Listener, RandomPolicy
    from gamebots_server.workshop import warm_up

    if run is not None and (bind or websocket_port is not None or not run.strip()):
        raise GamebotsError(
            "--run takes the command that starts your game, and no --bind or --websocket-port."
        )
    with progress_bar("check"):
        warm_up(RandomPolicy(Spaces(size=1, choices=(2,)), 0))
    with stop_requests() as stop, contextlib.ExitStack() as stack:
        bots = Home(home)
        # With no name given, a launched game keeps its own, and so may have several bots.
        door = GameProcess(run, "", seed, True) if run else Listener(bind or DEFAULT_ADDRESS, bots.path)
        inspection = Inspection(door, None if run else bots, seed)
        stack.callback(inspection.close)
        if isinstance(door, Listener):
            places = door.address
            if websocket_port is not None:
                bridge = _bridge(websocket_port, [])
                stack.enter_context(bridge.leading_to(door.address))
                places += f" or {bridge.address}"
            print(
                f"Start your game. It may connect with no address, or to {places}",
                file=sys.stderr,
                flush=True,
            )
        tell = stack.enter_context(progress_bar("check"))
        tell(None, "waiting for the game")
        first = last = None
        while not (stop.is_set() or inspection.is_over or inspection.messages >= frames):
            heard, now = inspection.serve(), time.monotonic()
            if heard:
                first, last = first or now, now
                tell(max(inspection.messages / frames, (now - first) / max(seconds, 1e-9)), "playing")
            if (
                first
                and last
                and (now - first > seconds or (inspection.states and now - last > _SILENCE_SECONDS))
            ):
                break
    _report(inspection, as_json)


def _report(inspection: Inspection, as_json: bool) -> None:
    from gamebots_server.checking.findings import findings

    if not inspection.messages:
        raise GamebotsError("No game sent anything. A launched one must connect to GAMEBOTS_ADDRESS.")
    found, bots, lines = inspection.refusals(), [], []
    for name, sample in inspection.samples.items():
        found += findings(name, sample)
        steps = sample.steps()
        counts = {"steps": len(steps), "endings": int((steps.ending != 0).sum())}
        bots.append({"name": name, **counts, "rewards": int((steps.reward != 0).sum())})
        lines.append(
            "{name}: {steps:,} steps, {rewards:,} with a reward, {endings:,} endings.".format(**bots[-1])
        )
    for finding in found:
        whose = f" ({finding.bot})" if finding.bot and len(bots) > 1 else ""
        lines.append(f"{finding.level} {finding.code}{whose}: {finding.message}")
    failed = not bots or any(finding.level == "error" for finding in found)
    result = {"ok": not failed, "bots": bots, "findings": [finding._asdict() for finding in found]}
    show(
        result,
        as_json,
        "\n".join(lines if found else [*lines, "No problem showed." if bots else "No hello came."]),
    )
    raise typer.Exit(failed)
