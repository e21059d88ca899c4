"""A bot while the server has it open, and the sessions that play it."""

import math
from collections import Counter, deque
from dataclasses import dataclass, field

import numpy as np

from gamebots.arrays import Doubles, Floats, Ints
from gamebots.botfile import Card
from gamebots.errors import Refused
from gamebots.learner import Policy
from gamebots.lives import Lives
from gamebots.protocol import MAX_ID_LENGTH, MAX_PARTS
from gamebots.skill import Dial
from gamebots.spaces import Spaces
from gamebots.steps import record_width
from gamebots_server.codec import AgentId, Batch, Reply
from gamebots_server.learner_messages import Feed, Report

Route = list[bytes]  # the envelope that takes a reply back

_NO_SLOTS = np.zeros(0, np.int64)
_MOST_LIVES = 65_536
_LIVES_BYTES = 64 * 2**20
_MOST_BACKLOG = 50_000  # steps that wait for the learner
_BACKLOG_BYTES = 64 * 2**20
_LONGEST_PAUSE = 60.0
_STEADY_SECONDS = 300.0


@dataclass(eq=False)
class Session:
    name: str
    host: Host
    learns: bool
    lockstep: bool
    seen: float
    spaces: Spaces  # as its hello gave them, with its own reward parts
    extra_weights: Floats | None
    dial: Dial | None = None
    warned_of: str | None = None  # the bot's error, as this session last heard it
    seq: float | None = None  # of the last state accepted
    slots: dict[AgentId, int] = field(default_factory=dict)
    ids: list[AgentId] = field(default_factory=list)  # of the last state
    rows: Ints = field(default_factory=lambda: _NO_SLOTS)  # their slots
    held: deque[tuple[int, Route, Reply]] = field(default_factory=deque)  # each until `learned` reaches it

    def set_skill(self, skill: float | str) -> None:
        self.dial = self.dial or Dial()
        self.dial.set(skill)


class Host:
    def __init__(self, name: str, card: Card, policy: Policy, now: float) -> None:
        self.name, self.card, self.policy = name, card, policy
        self.writable = False
        self.sessions: set[Session] = set()
        self.left = now  # when a session last left
        self.lives = Lives(policy, card.seed + card.steps)
        self.fed = self.learned = self.saved = 0
        self.fed_at = now
        self.error: str | None = None
        self.restarts = 0
        self.retry_at = 0.0  # a learner that failed is left alone until then
        self._pause = 0.0
        self.reply_seconds: deque[float] = deque(maxlen=1000)
        self._parts: dict[tuple[str, ...], Doubles] = {}  # sums since the last feed, by their names
        step_bytes = 4 * (record_width(policy.spaces) + policy.memory_size)
        self._most_lives = min(_MOST_LIVES, _LIVES_BYTES // step_bytes)
        self._most_backlog = min(_MOST_BACKLOG, _BACKLOG_BYTES // step_bytes)
        self._owners: dict[int, tuple[Session, AgentId]] = {}
        self._seen = np.zeros(self._most_lives)

    @property
    def steps(self) -> int:
        return self.card.steps + self.lives.pending

    def answer(self, session: Session, batch: Batch) -> Floats:
        """For the session's current agents."""
        obs, reward, ending, mask, applied, human, dt, parts = batch
        if parts is not None and session.learns:
            names, counted = session.spaces.parts, parts[~self.lives.vacant(session.rows)]
            self._parts[names] = self._parts.get(names, 0.0) + counted.sum(axis=0, dtype=np.float64)
            if session.extra_weights is not None:
                reward = reward + parts @ session.extra_weights
        skill = session.dial.level if session.dial else 1.0
        return self.lives.answer(
            self.policy, session.rows, obs, reward, ending, mask, session.learns, applied, human, dt, skill
        )

    def check_ids(self, ids: list[AgentId]) -> None:
        if len(set(ids)) < len(ids):
            repeated = Counter(ids).most_common(1)[0][0]
            raise Refused("bad_frame", f"ids repeats {str(repeated)[:80]}; send one row for each agent.")
        if len(ids) > self._most_lives // 2:
            raise Refused("too_large", f"ids has {len(ids)} rows; send at most {self._most_lives // 2}.")
        for agent in ids:
            if type(agent) is str and len(agent) > MAX_ID_LENGTH:
                raise Refused("too_large", f"ids has one of {len(agent)} characters; use {MAX_ID_LENGTH}.")

    def seat(self, session: Session, ids: list[AgentId]) -> None:
        """Make these the session's current agents. Most games send the same ones each frame."""
        self._seen[session.rows] = session.seen
        staying, known = set(ids), session.slots
        ended = session.rows[self.lives.vacant(session.rows)].tolist()
        session.ids, session.rows = [], _NO_SLOTS
        self._forget([slot for slot in ended if self._owners[slot][1] not in staying])
        if len(self._owners) + len(ids) > self._most_lives:
            present = {known[agent] for agent in ids if agent in known}
            # Many at once, as sorting them for each newcomer would be slow.
            count = max(len(ids) - len(present), self._most_lives // 16)
            self._forget([slot for slot in self._oldest_first().tolist() if slot not in present][:count])
        for agent in ids:
            if agent not in known:
                known[agent] = self.lives.claim()
                self._owners[known[agent]] = (session, agent)
        session.ids, session.rows = ids, np.array([known[agent] for agent in ids], np.int64)

    def forget_lives(self, session: Session) -> None:
        self._forget(list(session.slots.values()))

    def forget_silent(self, since: float) -> None:
        slots = self._oldest_first()
        self._forget(slots[self._seen[slots] < since].tolist())
        if self.lives.shrink():
            self._owners = dict(self._owners.items())  # a dict keeps the room that it once needed

    def take_feed(self, now: float, save: bool = False) -> Feed | None:
        """The new steps, unless the learner is down or too far behind: then they are dropped."""
        steps, card = self.lives.take_steps(), self.card
        card.steps += len(steps)
        self.fed_at = now
        down = now < self.retry_at
        if down or self.fed - self.learned > self._most_backlog:
            card.dropped += len(steps)
            self.lives.drop(steps)
            steps.records = steps.records[:0]
        self.fed += len(steps)
        parts = self._take_parts()
        if down or not (len(steps) or (save and self.saved < self.fed)):
            return None
        return Feed(steps.records.tobytes(), self.fed, card.steps, card.dropped, save, parts)

    def take_report(self, report: Report, policy: Policy | None) -> None:
        self.learned, self.saved = max(report.learned, self.learned), max(report.saved, self.saved)
        self.card.updates, self.card.returns = report.updates, report.returns
        self.policy, self.error = policy or self.policy, report.error

    def lose_learner(self, reason: str, now: float) -> None:
        """Each failure that follows closely on the last doubles the wait for a restart."""
        self.card.dropped += self.fed - self.learned
        self.learned = self.saved = self.fed
        is_repeat = now - self.retry_at < _STEADY_SECONDS
        self._pause = min(2 * self._pause, _LONGEST_PAUSE) if is_repeat and self.restarts else 1.0
        self.error, self.retry_at, self.restarts = reason, now + self._pause, self.restarts + 1

    def _take_parts(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for names, sums in self._parts.items():
            for name, amount in zip(names, sums.tolist(), strict=True):
                if math.isfinite(amount) and (name in totals or len(totals) < MAX_PARTS):
                    totals[name] = totals.get(name, 0.0) + amount
        self._parts.clear()
        return totals

    def _oldest_first(self) -> Ints:
        for session in self.sessions:
            self._seen[session.rows] = session.seen
        slots = np.fromiter(self._owners, np.int64)
        return slots[np.argsort(self._seen[slots], kind="stable")]

    def _forget(self, slots: list[int]) -> None:
        for slot in slots:
            session, agent = self._owners.pop(slot)
            del session.slots[agent]
            self.lives.release(slot)
            if session.ids:
                self._seen[session.rows] = session.seen
                session.ids, session.rows = [], _NO_SLOTS
