"""Pitches on a Ray cluster: one for each of its processors."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import ray

from gamebots.arrays import Floats
from gamebots.errors import GamebotsError
from gamebots_server.league.pitch import Pitch, Portable

_FEWEST_MATCHES = 16  # on a pitch; with fewer, calls cost more than the play


class RayPitches:
    def __init__(
        self, address: str, game: str, options: dict[str, Any], matches: int, seed: Sequence[int], late: bool
    ) -> None:
        if address in ("", "local"):  # Ray would start a cluster that is open to the whole network
            raise GamebotsError("--ray takes the address of a running cluster, such as 127.0.0.1:6379.")
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise GamebotsError(f"No Ray cluster answers at {address}: {error}") from None
        count = max(min(int(ray.available_resources().get("CPU", 1)), matches // _FEWEST_MATCHES), 1)
        remote: Any = ray.remote(Pitch)
        remote = remote.options(num_cpus=1)
        self._actors = [
            remote.remote(game, options, (matches + index) // count, [*seed, index], late)
            for index in range(count)
        ]

    def rows(self) -> list[int]:
        return _gather([actor.rows.remote() for actor in self._actors])

    def start(
        self, learner: Portable, opponents: Sequence[Sequence[Portable] | None], frames: int
    ) -> Callable[[], list[Floats]]:
        shared = ray.put(learner)
        playing = [a.play.remote(shared, own, frames) for a, own in zip(self._actors, opponents, strict=True)]
        return lambda: _gather(playing)

    def close(self) -> None:
        ray.shutdown()


def _gather(results: list[Any]) -> list[Any]:
    try:
        return ray.get(results)
    except ray.exceptions.RayError as error:
        raise GamebotsError(
            f"A Ray worker failed. Every node needs gamebots and the game installed.\n{error}"
        ) from None
