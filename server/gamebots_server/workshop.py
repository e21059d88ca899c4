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
from gamebots_server.events import (
    Close,
    Closed,
    Command,
    Event,
    LearnerFailed,
    ListBots,
    Listed,
    NotOpened,
    Open,
    Opened,
    Teach,
)
from gamebots_server.home import Home
from gamebots_server.learner_process import LearnerProcess, spare_a_core
from gamebots_server.roster import MAX_BOTS

log = logging.getLogger("gamebots")

MAX_STORED_BOTS = 1000  # past which a game cannot create one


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
        self._unwritable: dict[str, str] = {}  # why, by bot

    def carry_out(self, command: Command) -> None:
        match command:
            case Teach(bot, feed) if bot in self._owned:
                self._owned[bot][1].teach(feed)
            case Teach(bot):
                self._post(LearnerFailed(bot, self._unwritable[bot]))
            case Open(hello):
                self._threads.submit(self._open, hello)
            case Close(bot):
                self._threads.submit(self._close, bot)
            case ListBots():
                self._threads.submit(self._list)

    def tend_learners(self, now: float) -> None:
        learners = [learner for _, learner in list(self._owned.values())]
        for learner in learners:
            learner.kill_if_hung(now)
        spare_a_core([pid for learner in learners if (pid := learner.pid)])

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
            if hello.learns and (lock := self._claim(hello.bot)):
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

    def _claim(self, bot: str) -> filelock.BaseFileLock | None:
        """None if the home cannot be written: a stored bot can still play."""
        try:
            return self._home.claim(bot)
        except OSError as error:
            if not self._home.has(bot):
                raise
            self._unwritable[bot] = f"The bot plays, but cannot learn, since it cannot be saved: {error}"
            log.warning("%s: %s", bot, self._unwritable[bot])
            return None

    def _load(self, hello: Hello) -> StoredBot:
        home, name = self._home, hello.bot
        if hello.learns and not home.has(name):
            if len(home.names()) >= MAX_STORED_BOTS:
                raise Refused(
                    "too_large", f"bot: {MAX_STORED_BOTS} are stored, which is the limit; delete some."
                )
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
        self._unwritable.pop(bot, None)
        try:
            if owned := self._owned.pop(bot, None):
                owned[1].stop()
                owned[0].release()
        finally:
            self._post(Closed(bot))

    def _list(self) -> None:
        cards: dict[str, Card | GamebotsError] = {}
        try:
            cards = self._home.cards()
        finally:
            self._post(Listed(cards))
