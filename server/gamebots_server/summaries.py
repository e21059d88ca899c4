"""What `status` says of each bot."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gamebots.botfile import Card
from gamebots.errors import GamebotsError

if TYPE_CHECKING:  # it loads the compiler
    from gamebots_server.hosting import Host

Summary = dict[str, Any]


def summary(name: str, card: Card | GamebotsError) -> Summary:
    if isinstance(card, GamebotsError):
        return {"name": name, "error": str(card)}
    return {
        "name": name,
        "learner": card.learner,
        "steps": card.steps,
        "updates": card.updates,
        "dropped": card.dropped,
        "sessions": 0,
        "recent_return": card.recent_return,
        "returns": card.returns,
    }


def summaries(cards: Mapping[str, Card | GamebotsError], hosts: Mapping[str, Host]) -> list[Summary]:
    """Of the stored bots and the open ones, by name."""
    bots = {name: summary(name, card) for name, card in cards.items()}
    for name, host in hosts.items():
        if host.writable or not isinstance(cards.get(name), Card):  # or else the file may be the newer
            bots[name] = bots.get(name, {}) | summary(name, host.card) | {"steps": host.steps}
        error = host.error or bots[name].get("error")
        bots[name] |= {"sessions": len(host.sessions), "restarts": host.restarts, "error": error}
        if times := sorted(host.reply_seconds):
            median, p99 = times[len(times) // 2], times[len(times) * 99 // 100]
            bots[name]["reply_ms"] = {"median": 1e3 * median, "p99": 1e3 * p99}
    return [bots[name] for name in sorted(bots)]
