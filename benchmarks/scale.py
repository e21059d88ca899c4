"""Times every command and client call at a usual size, and at ten times that.

python benchmarks/scale.py [starts] [storage] [client] [training] [matches]

Commands run inside this process, so that start-up, which `starts` times, does not hide how they grow.
Each case is a generator that sets up, and yields what to time.
"""

import contextlib
import shlex
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from serving import GAMEBOTS, listening
from typer.testing import CliRunner

import gamebots
from gamebots.botfile import StoredBot
from gamebots.registry import find_game
from gamebots.steps import Steps, record_width
from gamebots_server import shelf
from gamebots_server.access import AllowList
from gamebots_server.cli.app import app
from gamebots_server.home import Home
from gamebots_server.league.archive import Archive
from gamebots_server.study import Study

TENNIS = find_game("tennis")
SPACES = TENNIS.make(1, TENNIS.options()).spaces
PATHS = {"shipped": shlex.quote(str(TENNIS.shipped))}
PATHS["game"] = shlex.quote(shlex.join([sys.executable, str(Path(__file__).with_name("scale_game.py"))]))
CALLS = 300


def run(home, line):
    words = shlex.split(line.format(home=shlex.quote(str(home.path)), **PATHS))
    result = CliRunner().invoke(app, [*words, "--home", str(home.path)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def command(line, prepare=lambda home, size: None):
    """N in the line stands for the size."""

    def case(home, size):
        prepare(home, size)
        yield partial(run, home, line.replace(" N", f" {size}"))

    return case


def blank(**settings):
    return StoredBot.blank(SPACES, "auto", settings, 0)


def bots(home, count):
    bot = blank(hidden=16)
    for number in range(count):
        home.create(f"b{number}", bot)


def changes(home, count):
    bots(home, count + 1)
    for number in range(count):
        shelf.remove(home, f"b{number + 1}", "delete")


def experience(home, count):
    home.create("tennis", blank())
    study = Study(home.folder("tennis"))
    study.note(Steps(SPACES, np.zeros((count, record_width(SPACES)), np.float32)))
    study.save()


def snapshots(home, count):
    bots(home, 1)
    archive = Archive(home.folder("b0"), "tennis")
    for _ in range(count):
        archive.add_snapshot(blank())
    archive.save()


def weights(home, count):
    home.create("b0", blank(hidden=min((64, 240), key=lambda wide: abs(wide * (wide + 30) - count))))


def keys(home, count):
    for number in range(count):
        AllowList(home.path).allow(number.to_bytes(32), f"k{number}")


def a_replay(home, _):
    run(home, "match tennis {shipped} scripted:club --matches 1 --replays {home}")


def serve(home, count):
    bots(home, count)
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(listening("serve", home.path))


def live_status(home, count):
    bots(home, count)
    with listening("serve", home.path):
        yield partial(run, home, "status")


def join(home, address, size=24, name="b", **options):
    return gamebots.connect(
        name, size, [-1] * 5, [1] * 5, address=address, home=home.path, deadline=1, **options
    )


def connect(home, count):
    bots(home, count)
    with listening("serve", home.path) as server, contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(join(home, server.address))


def acting(inputs=24, agents=1, every=1, values=False, relayed=False):
    """The mean of many calls to a bot that learns nothing, so that only the call is timed."""

    def case(home, size):
        shape = agents or size, inputs or size
        obs = np.random.default_rng(0).normal(size=shape).astype(np.float32)
        keys(home, 1)
        with contextlib.ExitStack() as stack:
            server = stack.enter_context(listening("serve", home.path, *["--keys"] * relayed))
            if relayed:
                server = stack.enter_context(listening("relay", home.path, server.address))
            join(home, server.address, shape[1]).close()
            bot = stack.enter_context(join(home, server.address, shape[1], learn=False, every=every or size))
            bot.asks_values = values

            def calls():
                for _ in range(CALLS):
                    bot.act(obs[0]) if agents == 1 else bot.act_batch(range(size), obs)
                    if values:
                        assert all(bot.value(agent) is not None for agent in range(size))
                return CALLS

            calls()
            yield calls

    return case


def result(home, count):
    with listening("serve", home.path) as server, join(home, server.address, lockstep=True) as bot:
        yield lambda: [bot.result(1) for _ in range(count)]


def close(home, count):
    with (
        listening("serve", home.path) as server,
        join(home, server.address, settings={"updates": 0.01}) as bot,
    ):
        for _ in range(count // 100 + 1):
            bot.act_batch(range(100), np.ones((100, 24)))
        yield bot.close


GROUPS = {
    "storage": [
        ("bots", 20, "bots", command("bots", bots)),
        ("status", 20, "bots", live_status),
        ("serve", 20, "bots", serve),
        ("bots copy", 20, "bots", command("bots copy b0 new", bots)),
        ("bots rename", 20, "bots", command("bots rename b0 new", bots)),
        ("bots restore", 20, "bots", command("bots restore b0", bots)),
        ("bots reset, delete", 20, "changes", command("bots reset b0", changes)),
        ("bots trash", 20, "changes", command("bots trash", changes)),
        ("bots undo", 20, "changes", command("bots undo", changes)),
        ("bots snapshots", 6, "snapshots", command("bots snapshots b0", snapshots)),
        ("bots rollback", 6, "snapshots", command("bots rollback b0 1", snapshots)),
        ("keys", 20, "keys", command("keys", keys)),
        ("keys allow", 20, "keys", command(f"keys allow {'ab' * 32}", keys)),
        ("keys revoke", 20, "keys", command("keys revoke k0", keys)),
        ("export, as C", 6000, "weights", command("export b0 --out {home}/b.h", weights)),
        ("export, as ONNX", 6000, "weights", command("export b0 --out {home}/b.onnx", weights)),
    ],
    "client": [
        ("connect", 20, "stored bots", connect),
        ("act", 24, "inputs", acting(inputs=None)),
        ("act", 4, "frames a decision", acting(every=None)),
        ("act_batch", 32, "agents", acting(agents=None)),
        ("act_batch and value", 32, "agents", acting(agents=None, values=True)),
        ("act_batch, by relay", 32, "agents", acting(agents=None, relayed=True)),
        ("result", 10, "results", result),
        ("close", 1000, "steps", close),
    ],
    "training": [
        ("train", 2000, "steps", command("train tennis --steps N")),
        ("train, resuming", 10_000, "stored steps", command("train tennis --steps 1", experience)),
        ("selfplay", 100_000, "steps", command("selfplay tennis --steps N")),
        ("compare", 500, "steps", command("compare cartpole auto --seeds 2 --steps N")),
        ("check", 3000, "frames", command("check --run {game} --frames N")),
    ],
    "matches": [
        ("eval", 20, "episodes", command("eval tennis --bot {shipped} --episodes N")),
        ("match", 100, "matches", command("match tennis {shipped} scripted:club --matches N")),
        ("tournament", 40, "matches", command("tournament tennis {shipped} scripted:club --matches N")),
        (
            "replay --gif",
            2,
            "seconds",
            command("replay {home}/0.replay --gif {home}/a.gif --seconds N", a_replay),
        ),
    ],
}
STARTS = ["--help", "bots", "status", "keys", "learners", "reproduce --list", "train cartpole --steps 1"]


def seconds(case, size):
    with tempfile.TemporaryDirectory() as folder, contextlib.contextmanager(case)(Home(folder), size) as work:
        started = time.perf_counter()
        calls = work()
        return (time.perf_counter() - started) / (calls if calls == CALLS else 1)


def start_up(line):
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        options = [] if line == "--help" else ["--home", home]
        subprocess.run([GAMEBOTS, *line.split(), *options], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started


def main():
    for group in sys.argv[1:] or ["starts", *GROUPS]:
        for line in STARTS if group == "starts" else []:
            print(f"| `{line}` | {min(start_up(line) for _ in range(2)):.2f} s |", flush=True)
        for name, size, unit, case in GROUPS[group] if group != "starts" else []:
            if group != "client":
                seconds(case, min(size, 500))  # imports and compiles
            usual, tenfold = (1e3 * seconds(case, times * size) for times in (1, 10))
            figures = (f"{ms:,.0f}" if ms >= 10 else f"{ms:.2g}" for ms in (usual, tenfold))
            print(
                f"| `{name}` | {size:,} {unit} |",
                " | ".join(figures),
                f"| {tenfold / usual:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
