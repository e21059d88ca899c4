import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax
from scipy.stats import norm

import gamebots
from gamebots import chance
from gamebots.botfile import StoredBot, read_bot, write_bot
from gamebots.game import GOING, TERMINATED, TRUNCATED, Frame
from gamebots.headless import Training, episode_scores
from gamebots.learner import Turn
from gamebots.learners.ppo import rollout
from gamebots.learners.ppo.updates import Lesson, actor_slopes
from gamebots.spaces import Spaces
from gamebots.steps import DURATION, ENDING, FOLLOWS, HEAD, LIFE, REWARD

MIXED = Spaces(size=3, low=(0.0, -8.0), high=(10.0, 8.0), choices=(3, 2))


def reference_likelihood(outputs, taken, log_spread):
    """For MIXED, with scipy and in doubles. Returns the log likelihoods and the entropies."""
    values, spread = taken[:, :2], np.exp(log_spread)
    away = (values - outputs[:, :2] / np.sqrt(1 + outputs[:, :2] ** 2)) / spread
    total = np.where(abs(values) < 1, norm.logpdf(away) - log_spread, norm.logsf(abs(away))).sum(axis=1)
    entropy = log_spread.sum()
    for column, options in ((2, slice(2, 5)), (3, slice(5, 7))):
        logs = log_softmax(np.where(taken[:, 2:][:, options], outputs[:, options], -1e4), axis=1)
        total += logs[np.arange(len(logs)), taken[:, column].astype(int)]
        entropy = entropy - (np.exp(logs) * logs).sum(axis=1)
    return total, entropy


def finite_differences(loss, point):
    slopes = np.zeros(point.shape)
    for index in np.ndindex(point.shape):
        nudge = np.zeros(point.shape)
        nudge[index] = 1e-6
        slopes[index] = (loss(point + nudge) - loss(point - nudge)) / 2e-6
    return slopes


def test_the_gradient_agrees_with_finite_differences():
    rng, rows, clip, bonus = np.random.default_rng(0), 24, 0.2, 0.05
    outputs, log_spread = rng.normal(size=(rows, 7)), np.log([0.5, 0.8])
    taken = np.ones((rows, 9))
    taken[:, :2], taken[:, 2:4] = rng.normal(size=(rows, 2)).clip(-1, 1), rng.integers(2, size=(rows, 2))
    taken[::3, 6] = 0  # masks the first choice's last option
    anchors = reference_likelihood(outputs, taken, log_spread)[0] + rng.normal(0, 0.3, rows)
    advantages = rng.normal(size=rows)

    def loss(outputs, log_spread):
        likelihood, entropy = reference_likelihood(outputs, taken, log_spread)
        ratio = np.exp(likelihood - anchors)
        gain = np.minimum(ratio * advantages, ratio.clip(1 - clip, 1 + clip) * advantages)
        return np.mean(-gain - bonus * entropy + 0.5e-3 * (outputs[:, :2] ** 2).sum(axis=1))

    lesson = Lesson(*(np.float32(part) for part in (taken, taken, anchors, advantages, advantages)))
    slopes, by_spread = np.zeros((rows, 7), np.float32), np.zeros((3, 7), np.float32)
    spread, picks = np.float32(np.exp(log_spread)), np.arange(rows)
    actor_slopes(
        np.float32(outputs), lesson, picks, MIXED.choice_sizes, spread, clip, bonus, slopes, by_spread
    )
    assert (abs(taken[:, :2]) == 1).any()
    assert slopes == pytest.approx(finite_differences(lambda x: loss(x, log_spread), outputs), abs=2e-6)
    assert by_spread[0, :2] == pytest.approx(
        finite_differences(lambda x: loss(outputs, x), log_spread), abs=1e-5
    )


def test_exploring_obeys_masks_and_reports_the_density_of_what_it_did():
    policy = StoredBot.blank(MIXED, "ppo", {"noise": 1.0}, 0).policy
    turn = Turn.empty(policy, 4000, chance.stream(0))
    turn.mask[:, 1] = 0
    policy.act(turn, explore=True)
    taken = np.hstack([turn.actions, turn.mask]).astype(float)
    taken[:, :2] = (taken[:, :2] - (5, 0)) / (5, 8)
    expected, _ = reference_likelihood(policy.outputs(turn.obs).astype(float), taken, np.zeros(2))
    assert np.log(turn.density) == pytest.approx(expected, abs=1e-3)
    assert np.bincount(turn.actions[:, 2].astype(int)) / 4000 == pytest.approx([0.5, 0, 0.5], abs=0.04)
    assert np.mean(abs(taken[:, :2]) == 1) == pytest.approx(2 * norm.sf(1), abs=0.02)


STEP = st.tuples(st.integers(0, 2), st.booleans(), st.sampled_from([GOING, GOING, TERMINATED, TRUNCATED]))


@settings(max_examples=60)
@given(st.lists(STEP, min_size=1, max_size=30))
def test_advantages_stay_inside_each_interleaved_life(steps):
    count, rng = len(steps), np.random.default_rng(0)
    records = np.zeros((count, HEAD), np.float32)
    records[:, [LIFE, FOLLOWS, ENDING]], records[:, REWARD] = steps, rng.integers(-5, 5, count)
    records[:, DURATION] = rng.choice([0.5, 1, 3], count)
    discounts = 0.9 ** records[:, DURATION].astype(float)
    (values, next_values, found), following = rng.normal(size=(3, count)), np.zeros(count, np.int64)
    rollout.link(records, np.full(3, rollout.NO_NEXT), following)
    rollout.estimate_advantages(records, following, values, next_values, 0.9, 0.5, found)
    errors = records[:, REWARD] + discounts * next_values * (records[:, ENDING] != TERMINATED) - values
    for row, (life, _, _) in enumerate(steps):
        run = [row]
        for later in [other for other in range(row + 1, count) if steps[other][0] == life]:
            if steps[run[-1]][2] != GOING or not steps[later][1]:
                break
            run.append(later)
        fading = np.cumprod([1, *(0.5 * discounts[run[:-1]])])
        assert found[row] == pytest.approx(fading @ errors[run], abs=1e-6)


class Quiz:
    """Copy one input, and name the sign of another. The best-paid option is always masked."""

    spaces = Spaces(size=2, low=(0.0,), high=(10.0,), choices=(3,))

    def __init__(self, matches, unit=1.0):
        self.frame, self.unit = Frame.empty(self.spaces, matches), unit
        self.frame.mask[:, 2] = 0

    def reset(self, seeds):
        self.rng = np.random.default_rng(seeds)
        self.frame.ending[:] = GOING
        self._ask()

    def step(self, actions):
        frame, asked = self.frame, self.frame.ending == GOING
        miss = abs(actions[:, 0] - 5 - 4 * self.cues[:, 0]) / 4 + (actions[:, 1] != (self.cues[:, 1] > 0))
        frame.score[:] = asked * (9 * (actions[:, 1] == 2) - miss)
        frame.reward[:], frame.ending[:] = self.unit * frame.score, asked * TERMINATED
        self._ask()

    def _ask(self):
        self.cues = self.rng.uniform(-1, 1, self.frame.obs.shape)
        self.frame.obs[:] = self.unit * (self.cues + 3)


def quiz_score(policy, unit=1.0):
    return episode_scores(Quiz(200, unit), policy, range(200)).mean()


def trained(steps, unit=1.0):
    bot = StoredBot.blank(Quiz.spaces, "ppo", {}, 0)
    Training(Quiz(32, unit), bot.learner(), 0).advance(steps)
    return bot


@pytest.mark.parametrize("unit", [1.0, 1000.0, 0.001])
def test_it_learns_a_mixed_masked_action_in_any_units(unit):
    assert quiz_score(trained(0, unit).policy, unit) < -0.8
    assert quiz_score(trained(20_000, unit).policy, unit) > -0.12


def test_the_spread_shrinks_no_further_than_the_least_noise():
    bot = StoredBot.blank(Quiz.spaces, "ppo", {"least_noise": 0.4}, 0)
    Training(Quiz(32), bot.learner(), 0).advance(20_000)
    assert bot.policy.tensors["spread"] == pytest.approx(0.4, abs=0.01)
    assert trained(20_000).policy.tensors["spread"] < 0.3


def test_one_seed_gives_one_bot_and_a_saved_one_goes_on(tmp_path):
    bot = trained(3000)
    assert np.array_equal(bot.policy.tensors["actor"], trained(3000).policy.tensors["actor"])
    write_bot(tmp_path / "bot", bot)
    resumed = read_bot(tmp_path / "bot")
    assert quiz_score(resumed.policy) == quiz_score(bot.policy)
    Training(Quiz(32), resumed.learner(), 1).advance(15_000)
    assert quiz_score(resumed.policy) > max(quiz_score(bot.policy), -0.15)


def test_a_large_rollout_is_learned_during_play_and_pauses_change_nothing():
    bots = [StoredBot.blank(Quiz.spaces, "ppo", {}, 0) for _ in range(2)]
    straight, paused = (Training(Quiz(128), bot.learner(), 0) for bot in bots)
    assert straight.learner.overlap(128) == 128 * 32
    assert straight.learner.overlap(32) == 0
    straight.advance(100_000)
    while paused.outcome.steps < 100_000:
        paused.advance(100_000, seconds=paused.outcome.seconds + 1e-9)
    assert paused.outcome.updates == straight.outcome.updates
    assert np.array_equal(*(bot.policy.tensors["actor"] for bot in bots))
    assert quiz_score(bots[0].policy) > -0.12


def test_a_failure_while_learning_during_play_reaches_the_caller(monkeypatch):
    learner = StoredBot.blank(Quiz.spaces, "ppo", {}, 0).learner()
    monkeypatch.setattr(learner, "learn", lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        Training(Quiz(128), learner, 0).advance(1)


def test_the_steady_policy_plays_as_well_and_moves_less():
    learner = StoredBot.blank(Quiz.spaces, "ppo", {}, 0).learner()
    training, seen = Training(Quiz(32), learner, 0), []
    for steps in (50_000, 52_000):
        training.advance(steps)
        seen.append([policy.tensors["actor"] for policy in (learner.steady_policy(), learner.policy.copy())])
    steady, latest = np.linalg.norm(np.subtract(*seen), axis=1)
    assert 0 < steady < 0.6 * latest
    assert quiz_score(learner.steady_policy()) > -0.12


def test_it_learns_when_hosted_where_the_acting_policy_lags(server):
    game = Quiz(64)
    game.reset([0])
    frame = game.frame
    with gamebots.connect(
        "ppo-hosted", Quiz.spaces, address=server.address, learner="ppo", seed=0, lockstep=True
    ) as bot:
        for _ in range(1000):
            game.step(bot.act_batch(range(64), frame.obs, frame.reward, frame.ending, mask=frame.mask))
    assert quiz_score(read_bot(server.home / "bots/ppo-hosted/bot.safetensors").policy) > -0.2
