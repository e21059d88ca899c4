"""What the classic learners share: their tensors, their queue of steps, and their schedules."""

from abc import abstractmethod
from collections import deque
from typing import Any, ClassVar

import numpy as np

from gamebots.arrays import Array, Floats, Ints, Tensors
from gamebots.features import Features, feature_count, fit_features
from gamebots.horizon import default_discount
from gamebots.learner import Learner, Policy
from gamebots.learners.classic import discretiser
from gamebots.learners.classic.discretiser import MOST_ACTIONS, MOST_ENTRIES, action_count, within_room
from gamebots.learners.classic.moves import Episodes, MoveMaker, Moves
from gamebots.learners.classic.settings import decayed
from gamebots.learners.classic.survey import SURVEY_STEPS, Survey, unbounded_inputs
from gamebots.learners.classic.values import ClassicPolicy, ValuePolicy
from gamebots.spaces import Spaces
from gamebots.steps import Steps

_PIECE = 512  # steps in one call of `learn`


class ClassicLearner(Learner):
    """Learns from each step once. A subclass gives `make_features` and its rule, `update`."""

    policy_type: ClassVar[type[Policy]] = ValuePolicy
    on_policy: ClassVar[bool] = False  # its moves carry the action that was really taken next
    episode_limit: ClassVar[int] = 0  # if set, `update` gets one episode at a time, cut at this length
    matches = 16

    @classmethod
    @abstractmethod
    def make_features(
        cls, spaces: Spaces, settings: Any, rng: np.random.Generator, sample: Array | None
    ) -> Features: ...

    @abstractmethod
    def update(self, moves: Moves) -> None: ...

    def begin(self) -> None:
        """Set up what is not saved, such as each life's traces."""

    @classmethod
    def make_tables(cls, spaces: Spaces, settings: Any, features: Features) -> tuple[Tensors, Tensors]:
        """The policy's tensors beside its features, and the learner's state."""
        rows = max(features.size, features.active)
        weights = np.zeros((rows, action_count(spaces, settings.levels)), np.float32)
        if features.active < rows:
            weights[:] = getattr(settings, "initial_value", 0) / features.active
        else:
            weights[0] = getattr(settings, "initial_value", 0)  # the constant feature
        return {"weights": weights}, {}

    @classmethod
    def refusal(cls, spaces: Spaces, settings: Any) -> str | None:
        if action_count(spaces, settings.levels) > MOST_ACTIONS:
            return (
                f"it tries every combination of actions, and {spaces.continuous} continuous values at "
                f"{settings.levels} levels with choices {list(spaces.choices)} make over {MOST_ACTIONS:,}"
            )
        return None

    @classmethod
    def blank(
        cls, spaces: Spaces, settings: Any, rng: np.random.Generator, sample: Array | None = None
    ) -> tuple[Tensors, Tensors]:
        features = cls.make_features(spaces, settings, rng, sample)
        tensors, state = cls.make_tables(spaces, settings, features)
        return features.tensors | tensors | {"clock": np.zeros(1, np.int64)}, state

    def __init__(self, policy: ClassicPolicy, state: Tensors, seed: int) -> None:
        super().__init__(policy, state, seed)
        self.tensors, self.features = policy.tensors, policy.features
        discount = getattr(self.settings, "discount", 0.0)
        self.discount = default_discount(self.spaces) if discount is None else discount
        self._queue: deque[Floats] = deque()
        self._survey: Survey | None = None
        if unbounded_inputs(self.spaces) and self.clock < SURVEY_STEPS:
            self._survey, self.capacity = Survey(self.spaces), SURVEY_STEPS
        self._start()

    def _start(self) -> None:
        self.maker = MoveMaker(self.spaces, self.policy.actions, self.discount, self.on_policy)
        self._episodes = Episodes(self.episode_limit)
        self.begin()

    @property
    def clock(self) -> int:
        return self.tensors["clock"].item()

    @property
    def weights(self) -> Floats:
        return self.tensors["weights"]

    @property
    def step_size(self) -> float:
        """On its schedule. 0 stands for a sample average."""
        settings = self.settings
        return decayed(settings.step_size or 0.0, self.clock, settings.step_half_life, settings)

    def describe(self, moves: Moves) -> tuple[Ints, Floats]:
        """The indices and values of the active features, before and after each move."""
        return discretiser.describe(self.features, moves.obs, len(self.weights))

    def recall(self, steps: Steps) -> None:
        if self._survey:
            self._survey.keep(steps.records.copy())

    def add(self, steps: Steps) -> None:
        if not len(steps):
            return
        records, survey = steps.records.copy(), self._survey
        self._queue.append(records)
        if survey is None:
            return
        # A bot that came without its steps could not learn again what starting over would cost it.
        if not self.clock <= survey.count < SURVEY_STEPS:
            self._survey = None
        elif (sample := survey.wider_sample(records, self.features.scale)) is not None:
            tensors, state = self.blank(self.spaces, self.settings, self.rng, sample)
            for name, tensor in tensors.items():
                self.tensors[name][...] = tensor
            self.state.update(state)
            self._queue = deque([np.concatenate(survey.records)])
            self._start()

    def learn(self) -> int:
        if not self._queue:
            return 0
        records = self._queue.popleft()
        if len(records) > _PIECE:
            self._queue.appendleft(records[_PIECE:])
            records = records[:_PIECE]
        runs = self._episodes.finished_by(Steps(self.spaces, records)) if self.episode_limit else [records]
        for run in runs:
            moves = self.maker.make(run)
            if len(moves.facts):
                self.update(moves)
        self.tensors["clock"][0] += len(records)
        return len(records)


class TableLearner(ClassicLearner):
    """Has a row of weights for each cell of the shared grid."""

    entries: ClassVar[int] = 1  # how many numbers its largest table has for each cell and action

    @classmethod
    def make_features(
        cls, spaces: Spaces, settings: Any, rng: np.random.Generator, sample: Array | None
    ) -> Features:
        bins = settings.bins or discretiser.default_bins(spaces)
        return discretiser.grid(spaces, bins, cls.entries * action_count(spaces, settings.levels), sample)

    def cells(self, moves: Moves) -> Ints:
        """Before and after each move."""
        return self.describe(moves)[0].reshape(-1, 2)


class LinearLearner(ClassicLearner):
    """Has a row of weights for each of the features that its settings choose."""

    @classmethod
    def refusal(cls, spaces: Spaces, settings: Any) -> str | None:
        if reason := super().refusal(spaces, settings):
            return reason
        count = feature_count(spaces, within_room(spaces, settings)) * action_count(spaces, settings.levels)
        if count > MOST_ENTRIES:
            return (
                f"it would need {count:,} weights; lower feature_count, tiles or levels to {MOST_ENTRIES:,}"
            )
        return None

    @classmethod
    def make_features(
        cls, spaces: Spaces, settings: Any, rng: np.random.Generator, sample: Array | None
    ) -> Features:
        return fit_features(spaces, within_room(spaces, settings), rng, sample)
