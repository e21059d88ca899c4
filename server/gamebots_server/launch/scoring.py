"""Episodes and matches of a launched game, at everybody's best."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from gamebots.headless import LONGEST_EPISODE
from gamebots_server import codec
from gamebots_server.codec import Request, Result, State
from gamebots_server.launch.troupe import Copy, Launch, Role, Troupe

Tell = Callable[[int], None]  # how many are done
_NAME = "frozen"  # the bot may be a file, whose path is no name


def episode_scores(
    launch: Launch, bot: Role, episodes: int, seed: int, tell: Tell = lambda done: None
) -> list[float]:
    """The summed rewards of the first lives to start. Taking the first to end would favour short ones."""
    count = min(launch.copies, episodes)
    scores: list[float] = []
    with Troupe(launch._replace(copies=count), _NAME, seed, learn=False) as troupe:
        tallies = [_Lives(len(range(number, episodes, count)), scores) for number in range(count)]
        for copy in troupe.copies:
            copy.cast(bot, bot)
        for copy, request in troupe.turns():
            lives, before = tallies[copy.number], len(scores)
            if isinstance(request, State) and request.session in copy.sessions:
                lives.add(request, codec.batch(request, bot.card.spaces))
            lives.end_lost(copy.sessions)
            copy.retired = not (lives.wanted or lives.counted)
            if len(scores) > before:
                tell(len(scores))
    return scores


class _Lives:
    def __init__(self, wanted: int, scores: list[float]) -> None:
        self.wanted = wanted
        self.counted: dict[tuple[str, Any], float] = {}
        self._scores, self._states = scores, 0

    def add(self, state: State, batch: codec.Batch) -> None:
        self._states += 1
        _, rewards, endings, *_ = batch
        for agent, reward, ending in zip(state.ids, rewards.tolist(), endings, strict=True):
            life = state.session, agent
            if life in self.counted:
                self.counted[life] += reward if math.isfinite(reward) else 0.0
            elif self.wanted and not ending:
                self.wanted, self.counted[life] = self.wanted - 1, 0.0
            if ending and life in self.counted:
                self._end(life)

    def end_lost(self, sessions: list[str]) -> None:
        """Lives whose session has gone, or that will never end, count as they stand."""
        endless = self._states >= LONGEST_EPISODE
        for life in [life for life in self.counted if endless or life[0] not in sessions]:
            self._end(life)

    def _end(self, life: tuple[str, Any]) -> None:
        self._scores.append(self.counted.pop(life))
        self._states = 0


class Referee:
    """Picks out the results of a copy's matches. Every session reports one, so only one is heard."""

    def __init__(self) -> None:
        self.states = self._since_result = 0

    def result(self, copy: Copy, request: Request | None) -> float | None:
        if not isinstance(request, State | Result) or copy.sessions[:1] != [request.session]:
            return None
        if isinstance(request, State):
            self.states, self._since_result = self.states + 1, self._since_result + 1
            if self._since_result > LONGEST_EPISODE:
                raise copy.process.failure(f"gave no result in {LONGEST_EPISODE:,} decisions. Call result()")
            return None
        if not copy.has_opponent:
            raise copy.process.failure("has no opponent. Connect the other side with the opponent option")
        self._since_result = 0
        return request.result


def match_results(
    launch: Launch, bot: Role, opponents: Sequence[Role], seed: int, tell: Tell = lambda done: None
) -> tuple[list[float], int]:
    """The bot's result in a match against each of `opponents`, and how many decisions they took."""
    count = min(launch.copies, len(opponents))
    fixtures = [deque(range(number, len(opponents), count)) for number in range(count)]
    referees = [Referee() for _ in range(count)]
    results: dict[int, float] = {}
    with Troupe(launch._replace(copies=count), _NAME, seed, learn=False) as troupe:
        for copy in troupe.copies:
            copy.cast(bot, opponents[copy.number])
        for copy, request in troupe.turns():
            if (result := referees[copy.number].result(copy, request)) is not None:
                left = fixtures[copy.number]
                results[left.popleft()] = result
                tell(len(results))
                copy.retired = not left
                copy.cast(opponent=opponents[left[0]] if left else None)
    return [results[match] for match in range(len(opponents))], sum(referee.states for referee in referees)
