import numpy as np
import pytest

from gamebots.losses import LinearSettings, loss_of, psi, reweighting

REWARDS = np.array([10.0, 0, 0, 0, 0])
LEARNED = [
    (LinearSettings(loss="squared"), 2.0),
    (LinearSettings(loss="absolute"), 0.0),
    (LinearSettings(loss="huber"), 0.25),
    (LinearSettings(loss="quantile", quantile=0.9), 10.0),
    (LinearSettings(loss="insensitive"), 1.0),
]


@pytest.mark.parametrize(("settings", "expected"), LEARNED)
def test_gradient_steps_find_what_the_loss_stands_for(settings, expected):
    value = 5.0
    for step in range(2000):
        value += 2 / (10 + step) ** 0.7 * np.mean([psi(r - value, *loss_of(settings)) for r in REWARDS]) * 2
    assert value == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("settings", "expected"), LEARNED)
def test_reweighted_means_find_the_same(settings, expected):
    value = 5.0
    for _ in range(200):
        weights, ignored = reweighting(REWARDS - value, *loss_of(settings), 1e-6)
        value = np.average(REWARDS - ignored, weights=weights)
    assert value == pytest.approx(expected, abs=0.2 if settings.loss == "insensitive" else 1e-3)
