"""What the core asks of the disk and the learners, and what they tell it."""

from dataclasses import dataclass

from gamebots.botfile import Card
from gamebots.errors import GamebotsError, Refused
from gamebots.learner import Policy
from gamebots_server.codec import Hello
from gamebots_server.learner_messages import Feed, Report


@dataclass(frozen=True)
class Open:
    """Load the bot, or create it. If the hello learns, become its one writer."""

    hello: Hello


@dataclass(frozen=True)
class Teach:
    bot: str
    feed: Feed


@dataclass(frozen=True)
class Close:
    """Save the bot, and let others write it."""

    bot: str


@dataclass(frozen=True)
class ListBots:
    pass


@dataclass(frozen=True)
class Opened:
    bot: str
    card: Card
    policy: Policy


@dataclass(frozen=True)
class NotOpened:
    bot: str
    refusal: Refused


@dataclass(frozen=True)
class Learned:
    bot: str
    report: Report
    policy: Policy | None


@dataclass(frozen=True)
class LearnerFailed:
    bot: str
    reason: str


@dataclass(frozen=True)
class Closed:
    bot: str


@dataclass(frozen=True)
class Listed:
    cards: dict[str, Card | GamebotsError]


Command = Open | Teach | Close | ListBots
Event = Opened | NotOpened | Learned | LearnerFailed | Closed | Listed
