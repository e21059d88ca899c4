"""PEGASUS (Ng and Jordan, 2000): on fixed seeds a policy's return is a plain function, to be maximised.

The policy is linear in its features, and the optimiser is the cross-entropy method.
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from gamebots.arrays import Array, Bytes, Doubles, Floats, Tensors
from gamebots.errors import Refused
from gamebots.features import Features, FeatureSettings, check_features, feature_count, fit_features
from gamebots.game import GOING, Game
from gamebots.learner import Policy, Settings, Turn
from gamebots.learners.classic.discretiser import in_game_units
from gamebots.learners.classic.settings import combine
from gamebots.registry import find_learner, learner_names
from gamebots.reward_parts import extra_weights
from gamebots.searching import Searcher
from gamebots.spaces import Spaces

_MOST_WEIGHTS = 20_000
_SPREAD, _LEAST_SPREAD = 3.0, 0.3


class _Search(Settings, frozen=True):
    scenarios: Annotated[int, Meta(ge=1, le=128, description="The seeds that every policy is tried on.")] = 8
    horizon: Annotated[int, Meta(ge=1, le=10**6, description="The most steps of one scenario.")] = 1000
    discount: Annotated[float, Meta(ge=0, le=1, description="Per decision.")] = 1.0
    population: Annotated[int, Meta(ge=4, le=256, description="The policies tried in each round.")] = 24


def _decide(spaces: Spaces, outputs: Array, mask: Bytes, actions: Floats) -> None:
    """There is an output for each continuous value, and then a preference for each option."""
    first = spaces.continuous
    actions[:, :first] = in_game_units(spaces, outputs[:, :first])
    preferences = np.where(mask, outputs[:, first:], -np.inf)
    for i, end in enumerate(np.cumsum(spaces.choices)):
        actions[:, first + i] = preferences[:, end - spaces.choices[i] : end].argmax(1)


class PegasusPolicy(Policy):
    def __init__(self, spaces: Spaces, settings: Any, tensors: Tensors) -> None:
        super().__init__(spaces, settings, tensors)
        self.features = check_features(Features.within(tensors), spaces, settings)

    def act(self, turn: Turn, explore: bool) -> None:
        if explore:
            kinds = {name: find_learner(name) for name in learner_names()}
            able = [
                name
                for name, kind in kinds.items()
                if not issubclass(kind, Searcher) and not kind.refusal(self.spaces, kind.settings_type())
            ]
            raise Refused(
                "bad_settings",
                "Learner 'pegasus' cannot learn from a connected game, as it must replay seeds. Train it "
                f"with: gamebots train GAME --learner pegasus. These can learn live: {', '.join(able)}.",
            )
        _decide(self.spaces, self.features.of(turn.obs) @ self.tensors["weights"], turn.mask, turn.actions)


class Pegasus(Searcher):
    summary = (
        "Searches for a policy by replaying the same seeds: for `train` only, and good at small controllers"
    )
    settings_type = combine(_Search, FeatureSettings, features="polynomial", degree=1)
    policy_type = PegasusPolicy

    @classmethod
    def refusal(cls, spaces: Spaces, settings: Any) -> str | None:
        if settings.curiosity:
            return "it needs a policy to earn the same on each replay, and curiosity wears off"
        count = feature_count(spaces, settings) * (spaces.continuous + spaces.options)
        return (
            f"{count:,} weights are over the {_MOST_WEIGHTS:,} it can search"
            if count > _MOST_WEIGHTS
            else None
        )

    @classmethod
    def blank(cls, spaces: Spaces, settings: Any, rng: np.random.Generator) -> tuple[Tensors, Tensors]:
        features = fit_features(spaces, settings, rng)
        shape = features.size, spaces.continuous + spaces.options
        return features.tensors | {"weights": np.zeros(shape, np.float32)}, {
            "mean": np.zeros(shape),
            "spread": np.full(shape, _SPREAD),
            "seeds": rng.integers(2**20, 2**31, settings.scenarios),
            "rounds": np.zeros(1, np.int64),
        }

    def __init__(self, policy: PegasusPolicy, state: Tensors, seed: int) -> None:
        super().__init__(policy, state, seed)
        self.matches = self.settings.population * self.settings.scenarios

    def search(self, game: Game) -> int:
        state, tensors, population = self.state, self.policy.tensors, self.settings.population
        tried = state["mean"] + state["spread"] * self.rng.normal(size=(population, *state["mean"].shape))
        tried[0] = tensors["weights"]  # so that the best is replaced only by a better one
        steps, seen = 0, list[Floats]()
        if not state["rounds"][0]:  # a first look at the game, for the inputs' ranges
            steps += self._returns(game, tried, lambda obs: seen.append(obs[:: len(obs) // 32 + 1]))[1]
            for name, tensor in fit_features(
                self.spaces, self.settings, self.rng, np.vstack(seen)
            ).tensors.items():
                tensors[name][...] = tensor
        returns, more = self._returns(game, tried, lambda obs: None)
        ranked = tried[np.argsort(-returns, kind="stable")]
        tensors["weights"][...] = ranked[0]
        if np.ptp(returns):
            elite = ranked[: population // 4 + 1]
            state["mean"], state["spread"] = elite.mean(0), elite.std(0) + _LEAST_SPREAD
        else:  # nothing tells the policies apart, so look further
            state["spread"] = np.minimum(1.5 * state["spread"], 10 * _SPREAD)
        state["rounds"] += 1
        return steps + more

    def _returns(self, game: Game, tried: Doubles, look: Callable[[Floats], None]) -> tuple[Doubles, int]:
        """Each policy's mean return over the same scenarios, and the steps that they took."""
        settings, frame, weights = self.settings, game.frame, tried.astype(np.float32)
        game.reset(np.tile(np.abs(self.state["seeds"]), len(tried)).tolist())
        returns, going, steps = np.zeros(self.matches), np.ones(self.matches, bool), 0
        actions = np.zeros((self.matches, self.spaces.action_size), np.float32)
        seen, extra = np.tile(frame.obs, settings.history), extra_weights(settings.weights, game.spaces.parts)
        for t in range(settings.horizon):
            seen = np.hstack([frame.obs, seen])[:, : self.spaces.size]
            look(seen[going])
            features = self.policy.features.of(seen).reshape(len(tried), settings.scenarios, -1)
            _decide(self.spaces, (features @ weights).reshape(self.matches, -1), frame.mask, actions)
            game.step(actions)
            frame = game.frame
            reward = frame.reward if extra is None else frame.reward + frame.parts @ extra
            returns += settings.discount**t * np.where(going, reward, 0)
            steps += int(going.sum())
            going &= frame.ending == GOING
            if not going.any():
                break
        return returns.reshape(len(tried), -1).mean(1), steps
