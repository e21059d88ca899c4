"""Dynamic programming on a finite model, under the finite-horizon, discounted and average-reward criteria."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gamebots.arrays import Array, Doubles, Ints
from gamebots.errors import GamebotsError

END = -1  # the next state of an outcome that ends the episode

Outcome = tuple[float, int, float]  # probability, next state, reward


@dataclass(frozen=True)
class Model:
    """A finite decision process. Each array is indexed by state, action and outcome."""

    odds: Doubles
    next_states: Ints
    rewards: Doubles

    @classmethod
    def of(cls, states: int, actions: int, outcomes: Callable[[int, int], Iterable[Outcome]]) -> Model:
        """The model whose `outcomes(state, action)` lists each (probability, next state or END, reward)."""
        listed = {pair: list(outcomes(*pair)) for pair in np.ndindex(states, actions)}
        table = np.zeros((states, actions, max(map(len, listed.values())), 3))
        for (state, action), found in listed.items():
            odds, targets = np.reshape(found, (-1, 3)).T[:2]
            if not np.isclose(odds.sum(), 1) or (odds < 0).any():
                raise GamebotsError(f"State {state}, action {action}: {odds} are not probabilities of sum 1.")
            if ((targets < END) | (targets >= states)).any():
                raise GamebotsError(
                    f"State {state}, action {action}: not all of {targets} are states or END."
                )
            table[state, action, : len(found)] = found
        return cls(table[..., 0].copy(), table[..., 1].astype(np.int64), table[..., 2].copy())

    @property
    def states(self) -> int:
        return len(self.odds)

    def action_values(self, values: Array, discount: float | Doubles) -> Doubles:
        """One backup: Q for every state and action, from the next values. Outcomes may differ in discount."""
        onward = np.append(values, 0.0)[self.next_states]
        return np.einsum("sak,sak->sa", self.odds, self.rewards + discount * onward)


def evaluate_policy(model: Model, policy: Array, discount: float) -> Doubles:
    """The exact value of each state. `policy` has an action, or a row of probabilities, for each state."""
    from scipy import sparse
    from scipy.sparse.csgraph import breadth_first_order
    from scipy.sparse.linalg import spsolve

    policy, count = np.asarray(policy), model.states
    shares = np.eye(model.odds.shape[1])[policy] if policy.ndim == 1 else policy
    odds = shares[:, :, None] * model.odds
    happens = np.nonzero(odds)
    edges = happens[0], model.next_states[happens] % (count + 1)
    moves = sparse.csr_array((odds[happens], edges), shape=(count + 1, count + 1))
    if discount >= 1 and len(breadth_first_order(moves.T, count, return_predecessors=False)) <= count:
        raise GamebotsError("From some state the policy never ends, so it needs a discount below 1.")
    system = sparse.eye_array(count) - discount * moves[:count, :count]
    return spsolve(system.tocsc(), (odds * model.rewards).sum((1, 2)))


def policy_iteration(model: Model, discount: float) -> tuple[Doubles, Ints]:
    """The best values and a best action for each state, starting from the random policy."""
    states, actions = np.arange(model.states), model.odds.shape[1]
    values = evaluate_policy(model, np.full((model.states, actions), 1 / actions), discount)
    policy = model.action_values(values, discount).argmax(1)
    while True:
        values = evaluate_policy(model, policy, discount)
        q = model.action_values(values, discount)
        # A tie keeps the old action, or two equal policies could take turns for ever.
        better = q.max(1) > q[states, policy] + 1e-10 * np.abs(q).max()
        if not better.any():
            return values, policy
        policy = np.where(better, q.argmax(1), policy)


def value_iteration(
    model: Model, discount: float, tolerance: float = 1e-9, most_sweeps: int = 100_000
) -> tuple[Doubles, Ints]:
    """The best values and a best action for each state, once no value changes by over `tolerance`."""
    values = np.zeros(model.states)
    for _ in range(most_sweeps):
        q = model.action_values(values, discount)
        values, before = q.max(1), values
        if np.abs(values - before).max() <= tolerance:
            return values, q.argmax(1)
    raise GamebotsError(f"The values still change after {most_sweeps:,} sweeps. Is the discount below 1?")


def finite_horizon(model: Model, steps: int) -> tuple[Doubles, Ints]:
    """The best total reward and action for each state. Row k is for k steps left, from 0 to `steps`."""
    values, policy = np.zeros((steps + 1, model.states)), np.zeros((steps + 1, model.states), np.int64)
    for left in range(1, steps + 1):
        q = model.action_values(values[left - 1], 1.0)
        values[left], policy[left] = q.max(1), q.argmax(1)
    return values, policy


def average_reward(model: Model, tolerance: float = 1e-9, most_sweeps: int = 100_000) -> tuple[Doubles, Ints]:
    """The best long-run reward per step from each state, and an action that earns it.

    Each sweep goes half way, which makes a periodic chain settle. Gains are read state by state, so parts of
    the model that cannot reach each other may have different ones.
    """
    values, gains = np.zeros(model.states), np.full(model.states, np.inf)
    for _ in range(most_sweeps):
        q = model.action_values(values, 1.0)
        gains, before = q.max(1) - values, gains
        values += gains / 2
        # An action can lag for a while and yet lead to a higher gain.
        reachable = model.action_values(gains, 1.0) - model.action_values(0 * gains, 1.0)
        if max(np.abs(gains - before).max(), (reachable.max(1) - gains).max()) <= tolerance:
            return gains, q.argmax(1)
    raise GamebotsError(f"The gains still change after {most_sweeps:,} sweeps.")


def sampled_model(next_states: Ints, rewards: Array) -> Model:
    """A model from equally many simulated steps of each state and action, indexed as a `Model` is.

    On a grid, sample many points of each cell: its centre alone may never leave it.
    """
    return Model(
        np.full(next_states.shape, 1 / next_states.shape[2]), next_states, np.asarray(rewards, float)
    )
