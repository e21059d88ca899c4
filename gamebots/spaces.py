"""What a bot sees and what it may do."""

from functools import cached_property

import msgspec
import numpy as np

from gamebots.arrays import Floats, Ints


class Spaces(msgspec.Struct, frozen=True, dict=True):
    """An observation of `size` numbers. An action of continuous values, then one index per choice."""

    size: int
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    choices: tuple[int, ...] = ()
    rate: float | None = None  # decisions per game second
    observation_low: tuple[float | None, ...] = ()  # hints; None where there is no finite bound
    observation_high: tuple[float | None, ...] = ()
    observation_names: tuple[str, ...] = ()
    action_names: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()  # the names of the reward's parts

    @property
    def continuous(self) -> int:
        return len(self.low)

    @property
    def action_size(self) -> int:
        return len(self.low) + len(self.choices)

    @property
    def options(self) -> int:
        """The length of a mask: the options of all choices, end to end."""
        return sum(self.choices)

    @cached_property
    def choice_sizes(self) -> Ints:
        return np.array(self.choices, np.int64)

    @cached_property
    def bounds(self) -> Floats:
        """Rows low and high, rounded inwards: float32(0.1) would lie above a bound of 0.1."""
        exact = np.array([self.low, self.high], np.float64)
        rounded = exact.astype(np.float32)
        outside = np.array([rounded[0] < exact[0], rounded[1] > exact[1]])
        return np.where(outside, np.nextafter(rounded, rounded[::-1]), rounded)

    def stacked(self, history: int) -> Spaces:
        """For a bot that sees a life's latest observations end to end, newest first."""
        earlier = [f"{name}[-{age}]" for age in range(1, history) for name in self.observation_names]
        return msgspec.structs.replace(
            self,
            size=history * self.size,
            observation_low=history * self.observation_low,
            observation_high=history * self.observation_high,
            observation_names=(*self.observation_names, *earlier),
        )

    def differences(self, game: Spaces) -> list[str]:
        """Why a bot made for these spaces cannot play `game`. Empty if it can."""
        pairs = {
            "observation size": (self.size, game.size),
            "action low": (_as_float32(self.low), _as_float32(game.low)),
            "action high": (_as_float32(self.high), _as_float32(game.high)),
            "action choices": (list(self.choices), list(game.choices)),
        }
        found = [f"{name} was {old} and is now {new}" for name, (old, new) in pairs.items() if old != new]
        found += _renaming("observation names", self.observation_names, game.observation_names)
        return found + _renaming("action names", self.action_names, game.action_names)


def finite_or_none(bounds: np.typing.ArrayLike) -> tuple[float | None, ...]:
    """Observation bounds as `Spaces` keeps them. Gymnasium writes "no bound" as the largest float32 too."""
    return tuple(float(bound) if abs(bound) < 1e38 else None for bound in np.ravel(np.array(bounds, float)))


def _as_float32(bounds: tuple[float, ...]) -> list[float]:
    return [float(str(np.float32(bound))) for bound in bounds]


def _renaming(field: str, old: tuple[str, ...], new: tuple[str, ...]) -> list[str]:
    if not old or not new or old == new:
        return []
    changes = {
        "gained": [name for name in new if name not in old],
        "lost": [name for name in old if name not in new],
    }
    told = " and ".join(f"{verb} {names}" for verb, names in changes.items() if names)
    return [f"{field} {told or f'were {list(old)} and are now {list(new)}'}"]
