"""Who is in a league, how their matches went, and their ratings. No I/O."""

from collections.abc import Sequence

import msgspec
import numpy as np
from openskill.models import PlackettLuce

from gamebots.contests import DRAW, LOSS, SCRIPTED, WIN

MOST_SNAPSHOTS = 64  # kept on disk; past it the most crowded stretch of the run loses one
_MODEL = PlackettLuce(tau=0.0)  # members are frozen, so their skill does not drift
_SUREST = 0.5  # a rating must stay able to move when better evidence comes
_RANKS = {WIN: [0.0, 1.0], DRAW: [0.0, 0.0], LOSS: [1.0, 0.0]}


class Member(msgspec.Struct):
    """A snapshot, whose name is its number, or a scripted player."""

    name: str
    rating: float = _MODEL.mu
    doubt: float = _MODEL.sigma
    steps: int = 0
    seconds: float = 0.0
    kept: bool = True
    results: dict[str, list[int]] = {}  # wins, draws and losses, by opponent

    @property
    def scripted(self) -> bool:
        return self.name.startswith(SCRIPTED)

    def share(self, opponent: str) -> float | None:
        """Of their matches, with a draw as half a win."""
        wins, draws, losses = self.results.get(opponent, (0, 0, 0))
        return (wins + draws / 2) / (wins + draws + losses) if opponent in self.results else None


class Table(msgspec.Struct):
    game: str
    members: dict[str, Member] = {}
    best: str | None = None
    without: list[str] = []  # scripted players that are left out
    seconds: float = 0.0
    exam_decisions: int | None = None  # what it took to rate the last snapshot
    heat: dict[str, list[list[int]]] = {}  # where the best snapshot stood, and shot from

    @property
    def snapshots(self) -> list[Member]:
        return [member for member in self.members.values() if not member.scripted]

    @property
    def pool(self) -> list[Member]:
        return [member for member in self.members.values() if member.kept and member.name not in self.without]

    def admit_scripts(self, levels: Sequence[str]) -> None:
        names = [SCRIPTED + level for level in levels]
        for name in names:
            self.members.setdefault(name, Member(name))
        for member in self.members.values():
            if member.scripted:
                member.kept = member.name in names

    def admit_snapshot(self, steps: int) -> Member:
        """It starts from its parent's rating, but with all a newcomer's doubt."""
        earlier = self.snapshots
        member = Member(str(len(earlier) + 1), steps=steps, seconds=self.seconds)
        if earlier:
            member.rating, member.doubt = earlier[-1].rating, _MODEL.sigma / 2
        self.members[member.name] = member
        return member

    def record(self, name: str, opponent: str, result: float) -> None:
        pair = self.members[name], self.members[opponent]
        rated = _MODEL.rate([[_MODEL.rating(m.rating, m.doubt)] for m in pair], ranks=_RANKS[result])
        for member, other, [new], outcome in zip(pair, pair[::-1], rated, (result, 1 - result), strict=True):
            member.rating, member.doubt = new.mu, max(new.sigma, _SUREST)
            member.results.setdefault(other.name, [0, 0, 0])[int(2 - 2 * outcome)] += 1

    def record_all(self, matches: Sequence[tuple[str, str, float]], rng: np.random.Generator) -> None:
        """Shuffled, since a rating leans towards its latest matches."""
        for index in rng.permutation(len(matches)):
            self.record(*matches[index])

    def chance(self, name: str, opponent: str) -> float:
        """That `name` wins: their own matches, and the ratings where those are few."""
        ours, theirs = self.members[name], self.members[opponent]
        expected = _MODEL.predict_win([[_MODEL.rating(m.rating, m.doubt)] for m in (ours, theirs)])[0]
        wins, draws, losses = ours.results.get(opponent, (0, 0, 0))
        return (wins + draws / 2 + 4 * expected) / (wins + draws + losses + 4)

    def sparring_odds(self) -> dict[str, float]:
        """The more the newest snapshot loses to a member, the more it is played. None is ever forgotten.

        Scripted players get half of the play, even once they are always beaten. Snapshots share one style,
        and among themselves can settle into a caution that anybody else would punish.
        """
        newest, odds = self.snapshots[-1].name, dict[str, float]()
        for scripted in (True, False):
            if names := [member.name for member in self.pool if member.scripted == scripted]:
                trouble = np.array([(1 - self.chance(newest, name)) ** 2 + 1e-300 for name in names])
                odds |= dict(zip(names, 0.9 * trouble / trouble.sum() + 0.1 / len(names), strict=True))
        return {name: float(odd / sum(odds.values())) for name, odd in odds.items()}

    def examiners(self, name: str, count: int, rng: np.random.Generator) -> list[str]:
        """Whom a new snapshot is rated against: the best, the scripted players, and close matches."""
        others = [member for member in self.pool if member.name != name]
        certain = [member.name for member in others if member.scripted or member.name == self.best]
        rest = [member.name for member in others if member.name not in certain]
        wanted = min(max(count - len(certain), 1), len(rest))
        if not wanted:
            return certain
        odds = np.array([0.27 - (self.chance(name, other) - 0.5) ** 2 for other in rest])
        return certain + rng.choice(rest, wanted, replace=False, p=odds / odds.sum()).tolist()

    def crown(self, name: str) -> bool:
        """A snapshot becomes the best by having the higher rating."""
        if self.best is None or self.members[name].rating > self.members[self.best].rating:
            self.best = name
        return self.best == name

    def thin(self) -> Member | None:
        kept = [member for member in self.snapshots if member.kept]
        if len(kept) <= MOST_SNAPSHOTS:
            return None
        inner = [i for i in range(1, len(kept) - 1) if kept[i].name != self.best]
        retired = kept[min(inner, key=lambda i: int(kept[i + 1].name) - int(kept[i - 1].name))]
        retired.kept = False
        return retired
