"""Watches a game's requests, and the replies that the server would give."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from gamebots.arrays import Floats
from gamebots.copying import copy_of
from gamebots.errors import GamebotsError
from gamebots.registry import DEFAULT_LEARNER, settings_for
from gamebots.reward_parts import extra_weights
from gamebots.spaces import Spaces
from gamebots.steps import Steps, record_width
from gamebots_server import codec
from gamebots_server.admission import check_same_bot
from gamebots_server.codec import AgentId, Hello, Reply, Result, State
from gamebots_server.home import Home
from gamebots_server.launch.process import GameProcess
from gamebots_server.stand_in import Listener, StandIn

_MOST_BYTES = 128 * 2**20


class Finding(NamedTuple):
    level: Literal["error", "warning"]  # an error loses data for certain; a warning is a guess from a sample
    code: str
    message: str
    bot: str | None = None


@dataclass
class Sample:
    """What one bot's sessions sent."""

    spaces: Spaces
    chunks: list[Floats] = field(default_factory=list)
    rows: int = 0
    lives: int = 0
    stillborn: int = 0  # lives whose first row had an ending
    lost_rewards: int = 0  # on a life's first row
    living: set[tuple[str, AgentId]] = field(default_factory=set)
    faults: Counter[str] = field(default_factory=Counter)
    non_finite: set[int] = field(default_factory=set)  # inputs
    gaps: int = 0
    lacks: set[str] = field(default_factory=set)  # fields that a real-time game should send
    paid_parts: dict[str, bool] = field(default_factory=dict)  # whether each named one was ever not 0
    unexplained_humans: int = 0  # rows marked human, with no applied
    wants_results: bool = False  # for a skill of "auto"
    results: int = 0

    def steps(self) -> Steps:
        none = np.zeros((0, record_width(self.spaces)), np.float32)
        return Steps(self.spaces, np.concatenate([none, *self.chunks]))


class Inspection:
    def __init__(self, door: Listener | GameProcess, home: Home | None, seed: int) -> None:
        """Hellos are held against the bots in `home`, which is only read."""
        self.samples: dict[str, Sample] = {}
        self.messages = self.states = 0
        self._stand_in, self._home = StandIn(door, seed, self._keep), home
        self._refusals: Counter[tuple[str, str]] = Counter()  # by code and request
        self._examples: dict[tuple[str, str], str] = {}
        self._last_seq: dict[str, float | None] = {}
        self._realtime: set[str] = set()
        self._bytes = 0

    @property
    def is_over(self) -> bool:
        """Whether the game has left, or the sample is as large as it may be."""
        left = bool(self.states) and not self._stand_in.bots
        return left or self._stand_in.door.finished or self._bytes > _MOST_BYTES

    def serve(self) -> bool:
        """Answer one request. False if none came."""
        if (request := self._stand_in.peek()) is None:
            return False
        self.messages += 1
        realtime = isinstance(request, Hello) and request.clock != "lockstep"
        follows_results = getattr(request, "skill", None) == "auto"
        if isinstance(request, Hello):
            self._check_hello(request)
        reply = self._stand_in.answer()
        if reply["type"] == "error":
            # A game that outlived its last server rightly starts with a session that we do not know.
            if reply["code"] != "unknown_session" or self.samples:
                self._refuse(reply["code"], type(request).__name__, reply["message"])
        elif isinstance(request, Hello):
            known = self.samples.get(request.bot)
            if known is None or known.spaces.differences(request.spaces):
                self.samples[request.bot] = Sample(request.spaces)
            self._realtime |= {reply["session"]} if realtime else set()
            self.samples[request.bot].wants_results |= follows_results
        elif isinstance(request, State | Result):
            sample = self.samples[self._stand_in.bots[request.session]]
            sample.wants_results |= follows_results
            if isinstance(request, State):
                self._note(sample, request, reply)
            else:
                sample.results += 1
        return True

    def close(self) -> None:
        self._stand_in.close()

    def refusals(self) -> list[Finding]:
        return [
            Finding("error", key[0], f"{count:,} request(s) would be refused. {self._examples[key]}")
            for key, count in self._refusals.items()
        ]

    def _check_hello(self, hello: Hello) -> None:
        """What the real server would turn down here is noted, but the check goes on."""
        home, name = self._home, hello.bot
        given = hello.settings if isinstance(hello.settings, dict) else {}
        try:
            if home and (home.has(name) or not (hello.learns or name in self.samples)):
                bot = home.read(name)
                check_same_bot(name, bot.card, hello.spaces, hello.learner, given, home.option)
                settings = bot.policy.settings
            elif hello.copy is None:
                settings = settings_for(hello.learner or DEFAULT_LEARNER, given, hello.spaces)
            elif home:
                bot = home.read(hello.copy)
                check_same_bot(hello.copy, bot.card, hello.spaces, hello.learner, None, home.option)
                settings = copy_of(bot, given, 0).policy.settings
            else:
                return  # what fits depends on an original that is not at hand
            if hello.learns:
                extra_weights(settings.weights, hello.spaces.parts)
        except GamebotsError as error:
            self._refuse(getattr(error, "code", "internal"), "Hello", str(error))

    def _refuse(self, code: str, request: str, message: str) -> None:
        self._refusals[code, request] += 1
        self._examples.setdefault((code, request), message)

    def _note(self, sample: Sample, state: State, reply: Reply) -> None:
        self.states += 1
        spaces = self._stand_in.spaces[state.session]
        if state.session in self._last_seq:
            if state.prev not in (None, self._last_seq[state.session]):
                sample.gaps += 1
                sample.living = {life for life in sample.living if life[0] != state.session}
            if state.session in self._realtime:
                sample.lacks |= {name for name in ("prev", "applied") if getattr(state, name) is None}
        self._last_seq[state.session] = state.seq
        with np.errstate(over="ignore"):
            obs, rewards, endings, _, applied, human, _, parts = codec.batch(state, spaces)
        sample.unexplained_humans += 0 if len(applied) else int(human.sum())
        for column, name in enumerate(spaces.parts):
            paid = parts is not None and bool(parts[:, column].any())
            sample.paid_parts[name] = paid or sample.paid_parts.get(name, False)
        sample.rows += len(obs)
        sample.faults.update(fault["message"] for fault in reply.get("faults", ()))
        sample.non_finite.update(np.flatnonzero(~np.isfinite(obs).all(axis=0)).tolist())
        for agent, reward, ending in zip(state.ids, rewards.tolist(), endings.tolist(), strict=True):
            life = state.session, agent
            if life not in sample.living:
                sample.lives += 1
                sample.stillborn += bool(ending)
                sample.lost_rewards += bool(reward)
            (sample.living.discard if ending else sample.living.add)(life)

    def _keep(self, bot: str, steps: Steps) -> None:
        self.samples[bot].chunks.append(steps.records)
        self._bytes += steps.records.nbytes
