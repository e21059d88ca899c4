"""Carries out the core's commands, away from the reply path."""

import logging
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import filelock

from gamebots.botfile import Card, StoredBot
from gamebots.copying import copy_of
from gamebots.errors import GamebotsError, Refused
from gamebots.game import Frame
from gamebots.headless import Seats
from gamebots.learner import Policy
from gamebots.registry import DEFAULT_LEARNER
from gamebots.reward_parts import extra_weights
from gamebots_server.admission import check_same_bot
from gamebots_server.codec import Hello
from gamebots_server.core import MAX_BOTS
from gamebots_server.events import (
    Close,
    Closed,
    Command,
    Event,
    ListBots,
    Listed,
    NotOpened,
    Open,
    Opened,
    Teach,
)
from gamebots_server.home import Home
from gamebots_server.learner_process import LearnerProcess

log = logging.getLogger("gamebots")


def warm_up(policy: Policy) -> None:
    """Compile what a reply will need."""
    seats, frame = Seats(policy, 1, 0, skill=0.5), Frame.empty(policy.spaces, 1)
    for learn in (False, True):
        seats.answer(policy, frame, learn)
    seats.lives.values(policy)


class Workshop:
    def __init__(self, home: Home, post: Callable[[Event], None]) -> None:
        self._home, self._post = home, post
        self._threads = ThreadPoolExecutor(2 * MAX_BOTS + 1)  # so that no bot waits for another
        self._owned: dict[str, tuple[filelock.BaseFileLock, LearnerProcess]] = {}

    def carry_out(self, command: Command) -> None:
        match command:
            case Teach(bot, feed):
                self._owned[bot][1].teach(feed)
            case Open(hello):
                self._threads.submit(self._open, hello)
            case Close(bot):
                self._threads.submit(self._close, bot)
            case ListBots():
                self._threads.submit(self._list)

    def kill_hung_learners(self, now: float) -> None:
        for _, learner in list(self._owned.values()):
            learner.kill_if_hung(now)

    def finish(self) -> None:
        self._threads.shutdown()
        for bot in list(self._owned):
            self._close(bot)

    def _open(self, hello: Hello) -> None:
        lock = None
        try:
            bot = self._load(hello)  # first, so that a refusal leaves no trace on the disk
            if hello.learns:
                extra_weights(bot.policy.settings.weights, hello.spaces.parts)
            warm_up(bot.policy)
            if hello.learns:
                lock = self._home.claim(hello.bot)
                if self._home.has(hello.bot):
                    bot = self._load(hello)  # its last owner may have saved since
                else:
                    self._home.create(hello.bot, bot)
                self._owned[hello.bot] = (lock, LearnerProcess(self._home, hello.bot, bot.policy, self._post))
            self._post(Opened(hello.bot, bot.card, bot.policy))
        except Exception as error:
            if lock:
                lock.release()
            if not isinstance(error, GamebotsError | OSError):
                log.exception("Opening %s failed", hello.bot)
            refusal = error if isinstance(error, Refused) else Refused("internal", f"bot: {error}")
            self._post(NotOpened(hello.bot, refusal))

    def _load(self, hello: Hello) -> StoredBot:
        home, name = self._home, hello.bot
        if hello.learns and not home.has(name):
            seed = secrets.randbits(32) if hello.seed is None else int(hello.seed) % 2**63
            settings = dict(hello.settings or {})  # type: ignore[arg-type]
            if hello.copy is not None:
                original = home.read(hello.copy)
                check_same_bot(hello.copy, original.card, hello.spaces, hello.learner, None, home.option)
                return copy_of(original, settings, seed)
            return StoredBot.blank(hello.spaces, hello.learner or DEFAULT_LEARNER, settings, seed)
        bot = home.read(name)
        check_same_bot(name, bot.card, hello.spaces, hello.learner, hello.settings, home.option)
        return bot

    def _close(self, bot: str) -> None:
        if owned := self._owned.pop(bot, None):
            owned[1].stop()
            owned[0].release()
        self._post(Closed(bot))

    def _list(self) -> None:
        cards: dict[str, Card] = {}
        try:
            cards = {name: card for name, card in self._home.cards().items() if isinstance(card, Card)}
        finally:
            self._post(Listed(cards))
