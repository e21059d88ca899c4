"""The learners `lspi` and `fqi`: play a round, solve over all that is stored, and let the guard judge."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import msgspec
import numpy as np

from gamebots.arrays import Doubles, Tensors
from gamebots.features import Features, check_features, feature_count, fit_features
from gamebots.learner import Learner
from gamebots.learners.least_squares import foils
from gamebots.learners.least_squares.experience import Experience
from gamebots.learners.least_squares.guard import Guard, Phase, Verdict
from gamebots.learners.least_squares.policy import QuadraticPolicy, state_features
from gamebots.learners.least_squares.problem import Problem, pose, surprises
from gamebots.learners.least_squares.quadratic import QuadraticQ
from gamebots.learners.least_squares.settings import FqiSettings, LeastSquaresSettings, LspiSettings, blank_q
from gamebots.learners.least_squares.solvers import Method, Samples, fqi, lspi, regress
from gamebots.spaces import Spaces
from gamebots.steps import Steps, record_width

MOST_WEIGHTS = 2500
_MOST_BYTES = 2**30
_MOST_PRODUCTS = 4e10  # steps times weights squared: about a second's work

_SEEKING_NOISE, _SEEKING_SECONDS = 1.0, 1.0
_FEW_SURPRISES, _MANY_SURPRISES = 3, 20  # below the first every round seeks; below the second, half do
_NOISE_HALF_LIFE, _LEAST_NOISE = 8000, 0.3  # its variance halves in that many steps; the least is a share
_LINEAR_RIDGE, _RICH_SLOPE_RIDGE = 0.1, 100.0  # times the setting
_BLUR = 3.0  # how much wider features are when they are not sharp
_MOST_CAUTION = 10  # times the softness: the luck in a maximum adds up over the parts of an action
_LOYALTY = 0.67  # how often a new policy takes each part of its style from the best one


class LeastSquares(Learner):
    policy_type = QuadraticPolicy
    policy: QuadraticPolicy

    def __init__(self, policy: QuadraticPolicy, state: Tensors, seed: int) -> None:
        super().__init__(policy, state, seed)
        check_features(Features.within(state, "latest"), self.spaces, self.settings)
        weights = len(state["latest.weights"])
        self.capacity = min(self.settings.memory, int(_MOST_PRODUCTS / weights**2))
        self._experience = Experience(self.spaces, self.capacity)
        self._guard = Guard(state)
        self._work: Iterator[None] | None = None

    @classmethod
    def refusal(cls, spaces: Spaces, settings: LeastSquaresSettings) -> str | None:
        features = 1 + spaces.size + feature_count(spaces, settings)
        least = (
            features + (1 + spaces.size) * (spaces.continuous + spaces.options) + spaces.continuous**2 // 2
        )
        weights = least if least > MOST_WEIGHTS else len(blank_q(spaces, settings).weights)
        if weights > MOST_WEIGHTS:
            return (
                f"it would solve for at least {weights:,} weights, and its limit is {MOST_WEIGHTS:,}; "
                "use fewer features, inputs or actions"
            )
        # Two copies of the steps, three matrices of their features, and the vectors of a solve.
        terms = spaces.options + (spaces.continuous + 5) ** 2
        step_bytes = 8 * record_width(spaces) + 12 * features + 16 * terms
        if min(settings.memory, _MOST_PRODUCTS / weights**2) * step_bytes > _MOST_BYTES:
            return f"it would need over 1 GB; set memory to {_MOST_BYTES // step_bytes} or less"
        return None

    @classmethod
    def blank(
        cls, spaces: Spaces, settings: LeastSquaresSettings, rng: np.random.Generator
    ) -> tuple[Tensors, Tensors]:
        features, q = fit_features(spaces, settings, rng), blank_q(spaces, settings)
        noise = (_SEEKING_NOISE, _SEEKING_SECONDS)
        if settings.knownness == "never":
            noise = (settings.noise, settings.noise_seconds)
        state = Guard.blank() | features.named("latest")
        state |= {"latest.weights": q.weights, "latest.units": np.zeros(2)}
        state |= {"latest.style": np.zeros(3, np.uint8), "best.style": np.zeros(3, np.uint8)}
        return QuadraticPolicy.blank(features, q, noise), state

    def add(self, steps: Steps) -> None:
        self._experience.add(steps, own=not self._guard.has_tested_at_length)
        self._guard.watch(steps, self.policy.version)

    def recall(self, steps: Steps) -> None:
        self._experience.add(steps)

    def learn(self) -> int:
        if self._work is None:
            if not self._guard.round_is_over:
                return 0
            self._work = self._between_rounds()
        # Divergence is expected now and then, and is caught by its result.
        with np.errstate(all="ignore"):
            if next(self._work, self) is self:
                self._work = None
        return 1

    @abstractmethod
    def _iterate(self, q: QuadraticQ, samples: Samples, method: Method) -> Iterator[QuadraticQ]: ...

    def _between_rounds(self) -> Iterator[None]:
        """Yields between pieces of work."""
        guard, policy = self._guard, self.policy
        verdict = guard.judge()
        if verdict is Verdict.RECHECK:
            policy.play_best()
        if verdict in (Verdict.TRY, Verdict.RECHECK):
            policy.set_noise(0.0, 0.0)
            guard.begin(Phase.TRIAL if verdict is Verdict.TRY else Phase.RECHECK)
            return
        if verdict is Verdict.PROMOTE:
            policy.keep_as_best()
            self.state["best.style"][:] = self.state["latest.style"]
        # Saved in the middle of the solve, the bot must not be judged again for the same round.
        guard.begin(Phase.SEEKING)
        steps = self._experience.by_life()
        seeking = self._should_seek(steps)
        try:
            yield from self._solve(steps, seeking)
        except np.linalg.LinAlgError:
            # The old policy plays an unjudged round, and the next solve starts afresh.
            self.state["latest.units"][:] = 0
            seeking = True
        if seeking:
            policy.set_noise(_SEEKING_NOISE, _SEEKING_SECONDS)
        else:
            share = max((1 + guard.seen / _NOISE_HALF_LIFE) ** -0.5, _LEAST_NOISE)
            policy.set_noise(self.settings.noise * share, self.settings.noise_seconds)
            if verdict is Verdict.TRUST:
                policy.keep_as_best()
        guard.begin(Phase.SEEKING if seeking else Phase.EXPLORING)

    def _should_seek(self, steps: Steps) -> bool:
        just_shown = self._guard.since_shown < foils.HALF_LIFE and steps.human.any()
        if self.settings.knownness == "never" or just_shown:
            return False
        found, heads = surprises(steps), self.rng.random() < 0.5
        wanted = self.settings.knownness == "always" or found < _MANY_SURPRISES
        return found < _FEW_SURPRISES or (wanted and heads)

    def _solve(self, steps: Steps, seeking: bool) -> Iterator[None]:
        """Draw new features for the data as it is now, iterate from the latest Q, and play the result."""
        spaces, settings = self.spaces, self.settings
        # Simple styles are hard to fool, and some games need more. Which is better, the guard finds out.
        rich, sharp, bold = self.state["best.style"] ^ (self.rng.random(3) > _LOYALTY)
        widened = msgspec.structs.replace(settings, bandwidth=settings.bandwidth * (1 if sharp else _BLUR))
        features = self._features(widened, steps)
        problem = pose(steps, features, settings, seeking)
        yield
        q = blank_q(spaces, settings, rich)
        method = Method(
            ridge=_ridges(q, spaces) * settings.ridge / len(steps),
            softness=settings.softness * (1 if bold else min(2 * spaces.continuous - 1, _MOST_CAUTION)),
            value_range=problem.value_range,
            loss=settings,
        )
        if self.state["latest.units"].any():
            q = regress(q, problem.samples, self._latest_values(steps, problem), method)
            yield
        samples = foils.with_foils(problem.samples, steps, self._guard.since_shown, self.rng)
        for iterate in islice(self._iterate(q, samples, method), settings.iterations):
            q = iterate
            yield
        self.policy.play(features, q)
        self.state |= features.named("latest")
        self.state["latest.weights"][: len(q.weights)] = q.weights
        self.state["latest.units"][:] = problem.origin, problem.unit
        self.state["latest.style"][:] = rich, sharp, bold

    def _features(self, settings: LeastSquaresSettings, steps: Steps) -> Features:
        return fit_features(self.spaces, settings, self.rng, steps.next_obs, trust_bounds=False)

    def _latest_values(self, steps: Steps, problem: Problem) -> Doubles:
        """What the latest Q makes of the steps, in the new problem's units."""
        state = self.state
        q = blank_q(self.spaces, self.settings, bool(state["latest.style"][0]))
        q = replace(q, weights=state["latest.weights"][: len(q.weights)])
        values = q.values(
            state_features(Features.within(state, "latest"), steps.obs), problem.samples.actions
        )
        origin, unit = state["latest.units"]
        return np.clip((origin + unit * values - problem.origin) / problem.unit, *problem.value_range)


def _ridges(q: QuadraticQ, spaces: Spaces) -> Doubles:
    """Rich slopes are held back most: actions follow from states, so those can soak up the errors of c(s)."""
    ridges = replace(q, weights=np.full(len(q.weights), _LINEAR_RIDGE))
    ridges.weights[1 + spaces.size : q.features] = 1.0
    ridges.slope_weights[:, 1 + spaces.size :] = _RICH_SLOPE_RIDGE
    return ridges.weights


class Lspi(LeastSquares):
    summary = "Least-squares policy iteration: no step size, exact vector actions; for up to about 20 inputs"
    settings_type = LspiSettings

    def _iterate(self, q: QuadraticQ, samples: Samples, method: Method) -> Iterator[QuadraticQ]:
        settings = self.settings
        return lspi(q, samples, method._replace(trace_decay=settings.trace_decay, residual=settings.residual))


class Fqi(LeastSquares):
    summary = "Fitted Q iteration: like lspi, by many small backups weighted by the behaviour's density"
    settings_type = FqiSettings

    def _iterate(self, q: QuadraticQ, samples: Samples, method: Method) -> Iterator[QuadraticQ]:
        return fqi(q, samples, method)
