"""How hard a bot plays against a person."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from gamebots_games.ui.menu import Item, setting

if TYPE_CHECKING:
    from gamebots import Bot

Skill = float | Literal["auto"]

_NAMES: dict[Skill, str] = {"auto": "Auto", 0.1: "Easy", 0.4: "Medium", 0.7: "Hard", 1.0: "Its best"}


class Difficulty:
    def __init__(self, bot: Bot, chosen: Skill) -> None:
        self.bot, self.chosen = bot, chosen
        self._names = _NAMES if chosen in _NAMES else _NAMES | {chosen: f"Skill {chosen:.0%}"}
        self._in_force: Skill = 1.0

    @property
    def label(self) -> str:
        if self._in_force == "auto":
            return f"Skill {self.bot.skill:.0%}, auto"
        return f"Skill {self._in_force:.0%}"

    def menu_item(self) -> Item:
        return setting("Difficulty", self._names, lambda: self.chosen, partial(setattr, self, "chosen"))

    def apply(self, against_person: bool) -> None:
        """Cheap enough for every frame. A bot that nobody plays against is not held back."""
        if (skill := self.chosen if against_person else 1.0) != self._in_force:
            self.bot.skill = self._in_force = skill
