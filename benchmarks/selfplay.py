"""How strong self-play gets, and how fast.

python benchmarks/selfplay.py strength [tennis] [arena] [--seeds 5] [--seconds S | --steps N] [--home DIR]
python benchmarks/selfplay.py late GAME BOT_FILE
python benchmarks/selfplay.py peer GAME PEER_PYTHON [--opponent club] [--win-rate 0.7] [--seeds 5]

The runs of `strength` go side by side, each held to one core. Those of `peer` take turns on every core.
PEER_PYTHON has Stable-Baselines3, and the same versions of Python and NumPy as this one.
"""

import argparse
import json
import os
import queue
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import gamebots
from gamebots.botfile import read_bot
from gamebots.contests import Played, play_matches, script_for, sides
from gamebots.registry import find_game
from gamebots_server.home import Home
from gamebots_server.testing import Lab, running_server

SECONDS = {"arena": 600, "tennis": 300}  # the longer first, so that the cores finish together
UNSEEN = {"tennis": {}, "arena": {"map": "foundry"}}  # self-play trains on generated maps alone
SEEDS = range(200)


def on_each_core(work, jobs):
    """Yields `work(*job)` in order. On Linux a job, and what it starts, has one core and no more."""
    pinning = hasattr(os, "sched_setaffinity")
    cores = queue.SimpleQueue()
    for core in os.sched_getaffinity(0) if pinning else range(os.cpu_count()):
        cores.put(core)
    pin = (lambda: os.sched_setaffinity(0, {cores.get()})) if pinning else None
    with ThreadPoolExecutor(cores.qsize(), initializer=pin) as pool:
        yield from pool.map(lambda job: work(*job), jobs)


def contest_of(game, **options):
    info = find_game(game)
    return info.contest(len(SEEDS), info.options(**UNSEEN[game], **options))


def against_pro(game, policy):
    contest = contest_of(game)
    side = sides(contest, SEEDS)
    played = play_matches(contest, [policy, "pro"], side, SEEDS)
    figures = {"win rate": played.results(contest.teams, side).mean()}
    if game == "arena":
        for label, players in (("in duels", 2), ("among three pros", 4)):
            lineup = np.tile(np.minimum(np.arange(players), 1), (len(SEEDS), 1))
            tallies = play_matches(contest_of(game, players=players), [policy, "pro"], lineup, SEEDS).tallies
            totals = dict(zip(contest.tally_names, tallies[:, 0].sum(axis=0), strict=True))
            figures[f"kills per death {label}"] = totals["kills"] / totals["deaths"]
    return ", ".join(f"{name} {value:.2f}" for name, value in figures.items())


def strength(given, folder):
    """The bot that counts is the league's own pick at the end. It meets `pro` only afterwards."""
    home, games = Home(given.home or folder), given.games or list(SECONDS)
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    if taken := [name for game in games for seed in seeds if home.has(name := f"{game}-{seed}")]:
        sys.exit(f"Runs start from blank, and {home.path} already has {', '.join(taken)}.")
    for game in games:  # fills the cache of compiled code
        Lab(folder).command("selfplay", game, bot=f"warm-{game}", steps=30_000)

    def run(game, seed):
        budget = {"steps": given.steps} if given.steps else {"seconds": given.seconds or SECONDS[game]}
        done = Lab(home.path).command(
            "selfplay", game, bot=f"{game}-{seed}", seed=seed, without="pro", **budget
        )
        figures = against_pro(game, home.read(done["bot"]).policy)
        return f"{done['bot']}: {done['steps']:,} steps in {done['seconds']:.0f} s; {figures}"

    for line in on_each_core(run, [(game, seed) for game in games for seed in seeds]):
        print(line, flush=True)


def late_win_rate(game, address, lateness):
    """Frame by frame, through the client and a socket. `lateness` gives each row's, in frames."""
    contest = contest_of(game)
    side = sides(contest, SEEDS)
    rows, going = np.flatnonzero(side == 0), np.ones(len(SEEDS), bool)
    contest.scripts[np.flatnonzero(side == 1)] = script_for(contest, "pro")
    contest.reset(SEEDS)
    recent = np.zeros((4, side.size, contest.spaces.action_size), np.float32)  # the newest first
    points, every = np.zeros(side.shape), 4 if game == "tennis" else 1
    with gamebots.connect(
        "bot", contest.spaces, address=address, learn=False, every=every, lockstep=True
    ) as bot:
        while going.any():
            recent[1:] = recent[:-1].copy()
            if game == "tennis" or contest.deciding:
                live, frame = rows[going[rows // contest.seats]], contest.frame
                mask = frame.mask[live] if contest.spaces.choices else None
                recent[0, live] = bot.act_batch(live, frame.obs[live], None, frame.ending[live], mask=mask)
            actions = recent[lateness(side.size), np.arange(side.size)]
            contest.step(actions, frames=1) if game == "tennis" else contest.tick(actions)
            if game == "tennis" or contest.deciding:
                ended = going & (contest.over != 0)
                points[ended] = contest.points.reshape(side.shape)[ended]
                going &= ~ended
    return Played(points, None, None).results(contest.teams, side).mean()


def late(given, folder):
    Lab(folder).command("bots", "copy", given.bot, "bot")
    print(f"headless: {against_pro(given.game, read_bot(given.bot).policy)}")
    delays = {f"{frames} frames": lambda rows, frames=frames: np.full(rows, frames) for frames in (0, 3)}
    delays["0 to 3 frames"] = lambda rows: np.arange(rows) // 8 % 4
    with running_server(folder) as server:
        for label, lateness in delays.items():
            print(
                f"{label} late: win rate {late_win_rate(given.game, server.address, lateness):.2f}",
                flush=True,
            )


def peer(given, folder):
    racer, outcomes = Path(__file__).with_name("selfplay_racer.py"), {"gamebots": [], "sb3": []}
    roots = [str(Path(__file__).parents[1] / part) for part in ("", "games", "assets")]
    pythons = {"sb3": given.python, "gamebots": sys.executable}

    def run(side, seed):
        task = vars(given) | {"side": side, "seed": seed, "paths": roots + sys.path[1:]}
        command = [pythons[side], "-P", racer, json.dumps(task, default=str)]
        return json.loads(subprocess.check_output(command).splitlines()[-1])

    seeds = range(given.first_seed, given.first_seed + given.seeds)
    for seed in seeds:
        for side in pythons:
            outcomes[side].append(run(side, seed))
            print(side, seed, outcomes[side][-1], flush=True)
    for side, runs in outcomes.items():
        if short := sum(run["win_rate"] < given.win_rate for run in runs):
            print(f"{side} ran out of time on {short} of {len(runs)} seeds, which count as that time")
    for clock in ("seconds", "cpu_seconds"):
        times = {side: np.median([run[clock] for run in runs]) for side, runs in outcomes.items()}
        speeds = {
            side: np.median([run["steps"] / run[clock] for run in runs]) for side, runs in outcomes.items()
        }
        print(
            f"by {clock}: {times['sb3'] / times['gamebots']:.1f} times sooner "
            f"({times['gamebots']:.1f} against {times['sb3']:.1f}), "
            f"{speeds['gamebots'] / speeds['sb3']:.1f} times the steps a second "
            f"({speeds['gamebots']:,.0f} against {speeds['sb3']:,.0f})"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {run: commands.add_parser(run.__name__) for run in (strength, late, peer)}
    for run, each in parsers.items():
        each.set_defaults(run=run)
        if run is not strength:
            each.add_argument("game", choices=SECONDS)
        if run is not late:
            each.add_argument("--seeds", type=int, default=5)
            each.add_argument("--first-seed", type=int, default=0)
            each.add_argument("--seconds", type=float)
    parsers[strength].add_argument("games", nargs="*")
    parsers[strength].add_argument("--steps", type=int)
    parsers[strength].add_argument("--home", type=Path)
    parsers[late].add_argument("bot", type=Path)
    parsers[peer].add_argument("python")
    parsers[peer].add_argument("--opponent", default="club")
    parsers[peer].add_argument("--win-rate", type=float, default=0.7)
    parsers[peer].add_argument("--peer-threads", type=int, default=1, help="2 are slower than 1")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        given.run(given, Path(folder))


if __name__ == "__main__":
    main()
