"""Game bots that learn while people play."""

from gamebots.client import Bot, connect
from gamebots.errors import GamebotsError, Refused
from gamebots.spaces import Spaces

__all__ = ["Bot", "GamebotsError", "Refused", "Spaces", "connect"]
