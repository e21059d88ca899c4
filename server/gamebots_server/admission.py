"""Whether a game may use a bot that already exists."""

from typing import Any

import msgspec

from gamebots.botfile import Card
from gamebots.errors import Refused
from gamebots.registry import find_learner, read_options
from gamebots.spaces import Spaces


def check_same_bot(
    name: str, card: Card, spaces: Spaces, learner: str | None, settings: Any, home_option: str
) -> None:
    afresh = f"Use another name, or start afresh (it can be undone): gamebots bots reset {name}{home_option}"
    if differences := card.spaces.differences(spaces):
        told = "; ".join(differences)[:2000]
        raise Refused("space_mismatch", f"Bot {name!r} was made for another game: {told}. {afresh}")
    if learner not in (None, card.learner):
        find_learner(learner or "")
        raise Refused("bad_settings", f"Bot {name!r} has learner {card.learner!r}, not {learner!r}. {afresh}")
    if settings:
        kind = find_learner(card.learner).settings_type
        stored = read_options(card.settings, kind)
        wanted = read_options(card.settings | {k: v for k, v in settings.items() if v is not None}, kind)
        changes = [
            f"{key} was {old!r} and is now {getattr(wanted, key)!r}"
            for key, old in msgspec.structs.asdict(stored).items()
            if old != getattr(wanted, key)
        ]
        if changes:
            raise Refused("bad_settings", f"Bot {name!r} has other settings: {'; '.join(changes)}. {afresh}")
