"""Time and steps to a score: `gamebots train --until` beside Stable-Baselines3 and SBX, one core each.

python benchmarks/race.py [TASK ...] [--peers PYTHON] [--plot race.png]

Without --peers, the peers are installed in .peers. Pinning to a core needs Linux.
"""

import argparse
import json
import os
import queue
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from serving import GAMEBOTS

HERE = Path(__file__).parent
# task: the score, the seconds allowed, and the peers that were fastest or most frugal on it
RACES = {
    "Pendulum-v1": (-200, 20, ["sb3 sac-small", "sbx sac-small"]),
    "MountainCarContinuous-v0": (90, 20, ["sb3 ppo-scaled"]),
    "InvertedPendulum-v5": (950, 20, ["sb3 ppo-scaled", "sbx sac-small"]),
    "Reacher-v5": (-5, 40, ["sbx sac-small"]),
    "Hopper-v5": (1000, 60, ["sb3 ppo-scaled"]),
}
# First run after the defaults of `auto` were frozen.
UNTUNED = {
    "Acrobot-v1": (-100, 30, ["sb3 ppo-scaled"]),
    "InvertedDoublePendulum-v5": (9000, 40, ["sb3 ppo-scaled", "sbx sac-small"]),
    "HalfCheetah-v5": (2000, 60, ["sbx sac-long"]),
}
# These pin OpenBLAS to an older processor's kernels, which halves the peers' speed.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
ENVIRONMENT |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
CORES = queue.SimpleQueue()


def install_peers():
    python = HERE.parent / ".peers" / "bin" / "python"
    if not python.exists():
        subprocess.check_call([sys.executable, "-m", "venv", python.parents[1]])
    subprocess.check_call(
        [python, "-m", "pip", "install", "-q", "stable-baselines3", "sbx-rl", "gymnasium[mujoco]"]
    )
    return python


def run(side, task, seed, peers):
    goal, budget, _ = (RACES | UNTUNED)[task]
    core = CORES.get()
    with tempfile.TemporaryDirectory() as home:
        ours = [GAMEBOTS, "train", f"gym:{task}", "--until", goal, "--seed", seed, "--seconds", budget]
        theirs = [peers, HERE / "race_peer.py", *side.split(), task, goal, seed, budget]
        command = [*ours, "--home", home, "--json"] if side == "gamebots" else theirs
        # The peers may keep compiled code too.
        cache = {"JAX_COMPILATION_CACHE_DIR": str(Path(peers).parents[1] / "jax-cache")}
        cache["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
        started = time.perf_counter()
        try:
            said = subprocess.check_output(
                map(str, ["taskset", "-c", core, *command]), env=ENVIRONMENT | cache
            )
        finally:
            CORES.put(core)
    result = json.loads(said.splitlines()[-1]) | {"whole": time.perf_counter() - started}
    return result | {"seconds": result["seconds"] if result["solved"] else budget}


def report(task, sides):
    medians = {
        side: {key: median(run[key] for run in runs) for key in ("seconds", "steps", "whole")}
        for side, runs in sides.items()
    }
    for side, runs in sides.items():
        solved = f"{sum(run['solved'] for run in runs)}/{len(runs)}"
        print(
            "{:26}{:16}{:>6} {seconds:7.3f} s {steps:8.0f} steps {whole:6.1f} s whole".format(
                task, side, solved, **medians[side]
            )
        )
    ours = medians.pop("gamebots")
    if medians:
        fastest, frugal = (min(peer[key] for peer in medians.values()) for key in ("seconds", "steps"))
        print(f"{'':26}{fastest / ours['seconds']:.1f}x sooner, on {ours['steps'] / frugal:.2f} of the steps")
    sys.stdout.flush()


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 0.5 * len(results) + 1.4), layout="constrained")
    labels = {"seconds": "seconds to the score", "steps": "steps to the score"}
    for axes, (key, label) in zip(figure.subplots(1, 2, sharey=True), labels.items(), strict=True):
        for row, sides in enumerate(results.values()):
            best = min(sides.keys() - {"gamebots"}, key=lambda side: median(run[key] for run in sides[side]))
            for side, name, colour, shift in (
                ("gamebots", "gamebots", "C0", -0.13),
                (best, "best peer", "C1", 0.13),
            ):
                values = [run[key] for run in sides[side]]
                axes.scatter(values, [row + shift] * len(values), 14, colour, alpha=0.5)
                axes.scatter(
                    median(values), row + shift, 200, colour, marker="|", label=None if row else name
                )
        axes.set(xscale="log", xlabel=label, yticks=range(len(results)), yticklabels=list(results))
        axes.grid(axis="x", alpha=0.3)
    axes.invert_yaxis()
    axes.legend(title="median")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[*RACES, *UNTUNED])
    parser.add_argument("--peers", help="the Python of an environment that has the peers")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peer-seeds", type=int, default=3)
    parser.add_argument("--cores", type=int, default=2, help="runs at a time")
    parser.add_argument("--plot")
    options = parser.parse_args()
    peers = options.peers or install_peers()
    for core in sorted(os.sched_getaffinity(0))[: options.cores]:
        CORES.put(core)
    run("gamebots", "Pendulum-v1", 0, peers)  # fills the cache of compiled code
    results = {}
    with ThreadPoolExecutor(options.cores) as pool:
        for task in options.tasks:
            rivals = (RACES | UNTUNED)[task][2] if options.peer_seeds else []
            counts = dict.fromkeys(rivals, options.peer_seeds) | {"gamebots": options.seeds}
            results[task] = {
                side: [pool.submit(run, side, task, seed, peers) for seed in range(count)]
                for side, count in counts.items()
            }
        for task, sides in results.items():
            results[task] = {side: [started.result() for started in runs] for side, runs in sides.items()}
            report(task, results[task])
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
