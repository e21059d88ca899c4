"""The classic experiments behind `gamebots reproduce`. See docs/reproduce.md."""

import importlib
from collections.abc import Iterator

from gamebots.errors import GamebotsError, unknown
from gamebots.experiments.findings import Finding

# Each name's module. Its function has the same name, with underscores.
EXPERIMENTS = {
    "testbed": "bandits",
    "win-stay": "bandits",
    "criteria": "grids",
    "grid-worlds": "grids",
    "blackjack": "cards",
    "random-walks": "prediction",
    "cliff": "grids",
    "losses": "prediction",
    "tiles": "mountain_car",
    "adaptive-tiles": "mountain_car",
    "kernel-sarsa": "mountain_car",
    "rgd": "mountain_car",
    "grid-planning": "mountain_car",
    "knownness": "mountain_car",
    "hedger": "mountain_car",
    "baird": "prediction",
    "boyan": "least_squares",
    "chain-walk": "least_squares",
    "pendulum": "least_squares",
    "riccati": "least_squares",
    "corridor": "policy_search",
    "pegasus": "policy_search",
    "particles": "particles",
    "boat": "particles",
    "interest": "bandits",
}


def run(name: str) -> Iterator[Finding]:
    """The figures and plots of one experiment. Every one is seeded."""
    if name not in EXPERIMENTS:
        raise GamebotsError(unknown("experiment", name, EXPERIMENTS))
    return getattr(importlib.import_module(f"{__name__}.{EXPERIMENTS[name]}"), name.replace("-", "_"))()
