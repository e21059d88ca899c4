"""A learner of your own: Expected SARSA. To host it by name, put this in your package's pyproject.toml:

[project.entry-points."gamebots.learners"]
expected-sarsa = "expected_sarsa:ExpectedSarsa"
"""

import numpy as np

from gamebots.learners.classic import settings
from gamebots.learners.classic.base import TableLearner
from gamebots.learners.classic.moves import AFTER, Moves


class ExpectedSarsa(TableLearner):
    summary = "SARSA that averages over its next action, so its updates are less noisy"
    settings_type = settings.combine(
        settings.Discounting, settings.Stepping, settings.Straying, settings.Binning, settings.Levels
    )

    def update(self, moves: Moves) -> None:
        q, epsilon = self.weights, self.settings.epsilon * self.policy.cooling
        for move, (cell, next_cell), allowed in zip(
            moves.facts, self.cells(moves), moves.allowed, strict=True
        ):
            ahead = q[next_cell, np.flatnonzero(allowed[AFTER])]
            expected = (1 - epsilon) * ahead.max() + epsilon * ahead.mean()
            # The discount is 0 at a terminal state, and not at a time limit.
            target = move["reward"] + move["discount"] * expected
            q[cell, move["action"]] += self.step_size * (target - q[cell, move["action"]])
