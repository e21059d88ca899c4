"""What a learner and its policy must offer in order to be hosted."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np

from gamebots.arrays import Bytes, Floats, Tensors
from gamebots.chance import Stream
from gamebots.spaces import Spaces
from gamebots.steps import Steps


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A learner's options. Give each field a default, bounds and a description with `msgspec.Meta`."""

    # The host does the stacking: a learner just meets spaces that many times as large.
    history: Annotated[int, msgspec.Meta(ge=1, le=64, description="latest observations that it sees")] = 1
    # The host weighs the parts too, so a learner meets one reward.
    weights: Annotated[
        dict[str, Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]],
        msgspec.Meta(description="factors for the game's reward parts, such as weights.kill=2"),
    ] = {}
    # And it adds curiosity to that reward.
    curiosity: Annotated[
        float, msgspec.Meta(ge=0, le=1e6, description="the most that a step earns for being new")
    ] = 0.0
    attention: Annotated[
        float, msgspec.Meta(ge=2, le=1e9, description="about how often a new event stays interesting")
    ] = 100.0


class Turn(NamedTuple):
    """The rows that a policy is asked about, and where it writes its answers."""

    obs: Floats  # finite
    mask: Bytes  # allows at least one option of every choice
    memory: Floats  # the policy's own, kept with each life and zero at its start: noise lives here
    actions: Floats  # to fill, in the game's units
    density: Floats  # to fill where known: the probability, or its density, of the action
    rng: Stream

    @classmethod
    def empty(cls, policy: Policy, rows: int, rng: Stream) -> Turn:
        spaces = policy.spaces
        return cls(
            obs=np.zeros((rows, spaces.size), np.float32),
            mask=np.ones((rows, spaces.options), np.uint8),
            memory=np.zeros((rows, policy.memory_size), np.float32),
            actions=np.zeros((rows, spaces.action_size), np.float32),
            density=np.zeros(rows, np.float32),
            rng=rng,
        )


class Policy(ABC):
    """A way of acting that is nothing but data: `tensors` is all that is sent, saved and exported."""

    version = 0  # a learner that needs to tell its policies apart sets this from `tensors`

    def __init__(self, spaces: Spaces, settings: Any, tensors: Tensors) -> None:
        self.spaces = spaces
        self.settings = settings
        self.tensors = tensors

    def copy(self, **replaced: np.ndarray) -> Self:
        """One that shares no tensor with this one."""
        tensors = {name: tensor.copy() for name, tensor in (self.tensors | replaced).items()}
        return type(self)(self.spaces, self.settings, tensors)

    @property
    def memory_size(self) -> int:
        """The width of `Turn.memory`, which may depend on the spaces and settings alone."""
        return 0

    @abstractmethod
    def act(self, turn: Turn, explore: bool) -> None:
        """Answer a turn, leaving `tensors` as they are. Without `explore`, play the best that is known.

        This runs on the reply path. A blank policy must call every kernel that a trained one calls, since
        the server compiles them by trying the policy once.
        """

    def values(self, turn: Turn) -> Floats | None:
        """The return that it expects from each row of a turn that it has answered, if it can tell."""
        return None


class Learner(ABC):
    """Turns steps into a better policy. It has no loop of its own: its host calls `add`, then `learn`.

    `policy.tensors` and `state` are what is saved. They may be changed in place or replaced, but keep the
    names, types and shapes that `blank` gave. Traces and other per-life state are kept by `Steps.life`, and
    need not be saved.
    """

    summary: ClassVar[str]  # one line on when to pick it
    settings_type: ClassVar[type[Settings]] = Settings
    policy_type: ClassVar[type[Policy]]

    capacity = 0  # how many of the newest steps are kept on disk, and recalled when the bot resumes
    matches = 1  # how many matches headless training plays at once
    stride = 1  # how many steps headless training gathers before it calls `add`

    def __init__(self, policy: Any, state: Tensors, seed: int) -> None:
        self.policy = policy
        self.state = state
        self.spaces: Spaces = policy.spaces
        self.settings = policy.settings
        self.rng = np.random.default_rng(seed)

    @classmethod
    def refusal(cls, spaces: Spaces, settings: Any) -> str | None:
        """Why this learner cannot serve such a game, if it cannot. That includes needing too much memory."""
        return None

    @classmethod
    @abstractmethod
    def blank(cls, spaces: Spaces, settings: Any, rng: np.random.Generator) -> tuple[Tensors, Tensors]:
        """The tensors of a new bot's policy, and its `state`. Quick: it calls no kernel."""

    @abstractmethod
    def add(self, steps: Steps) -> None:
        """Take new steps, which earn work. Copy what is kept: the array will be reused."""

    def recall(self, steps: Steps) -> None:  # noqa: B027
        """Take back stored steps, already learned from. They earn no work."""

    @abstractmethod
    def learn(self) -> int:
        """Do a short piece of the earned work. Returns the number of updates made: 0 once none is owed."""

    def practise(self) -> int:
        """Like `learn`, for further work that is done only when a live game leaves the core idle."""
        return 0

    def overlap(self, agents: int) -> int:
        """How many steps that many agents may play, on the policy as it was, while `learn` runs in a thread.

        With 0, headless training takes turns with the learner.
        """
        return 0

    def steady_policy(self) -> Policy:
        """What self-play keeps and rates: the policy, or one with less of the noise of its latest updates."""
        return self.policy
