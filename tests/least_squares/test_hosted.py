import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import gamebots
from gamebots import chance
from gamebots.botfile import StoredBot, read_bot, write_bot
from gamebots.errors import GamebotsError
from gamebots.features import FEATURE_KINDS
from gamebots.game import GOING, TERMINATED, Frame
from gamebots.headless import Training, episode_scores
from gamebots.learner import Turn
from gamebots.learners.least_squares import hosted
from gamebots.learners.least_squares.experience import Experience
from gamebots.learners.least_squares.guard import Guard, Phase, Verdict
from gamebots.learners.least_squares.problem import surprises
from gamebots.losses import LOSS_NAMES
from gamebots.registry import find_game
from gamebots.spaces import Spaces
from gamebots.steps import DENSITY, DURATION, ENDING, HUMAN, LIFE, REWARD, VERSION, Steps, record_width
from server_support import eventually

LINE = Spaces(size=1, low=(-1.0,), high=(1.0,))


class Targets:
    """One-step lives, in odd units. Point at the target, and pick option 0 or 2 by its side; 1 is a lure."""

    spaces = Spaces(size=2, low=(10.0,), high=(30.0,), choices=(3,))

    def __init__(self, matches, obs_unit=1.0, reward_unit=1.0, flipped=False):
        self.frame = Frame.empty(self.spaces, matches)
        self.frame.mask[:, 1] = 0
        self.obs_unit, self.reward_unit, self.flipped = obs_unit, reward_unit, flipped

    def reset(self, seeds):
        self.rng = np.random.default_rng(list(seeds))
        self.frame.ending[:] = TERMINATED
        self.step(None)

    def step(self, actions):
        obs, reward, ending, _, score, _ = self.frame
        if ending[0] == TERMINATED:
            self.targets = self.rng.uniform(-0.8, 0.8, len(obs))
            obs[:, 0], ending[:], score[:] = (self.targets + 5) * self.obs_unit, GOING, 0
        else:
            assert (actions[:, 1] != 1).all()
            targets = -self.targets if self.flipped else self.targets
            score[:] = -(((actions[:, 0] - 20) / 10 - targets) ** 2) - (actions[:, 1] != 2 * (targets > 0))
            ending[:] = TERMINATED
        reward[:] = score * self.reward_unit


def blank(spaces, learner="lspi", seed=0, **settings):
    return StoredBot.blank(spaces, learner, settings, seed)


def trained_score(learner, steps=2500, matches=1, **units):
    Training(Targets(matches, **units), learner, 0).advance(steps)
    return episode_scores(Targets(200, **units), learner.policy, range(200)).mean()


@pytest.mark.parametrize("learner", ["lspi", "fqi"])
@pytest.mark.parametrize(
    ("task", "solved"), [("mountaincar", lambda s: s.min() > -999), ("cartpole", lambda s: s.mean() >= 475)]
)
def test_the_defaults_solve(learner, task, solved):
    info = find_game(task)
    game, exam = info.make(1, info.options()), info.make(20, info.options())

    def solves(seed):
        training = Training(game, blank(game.spaces, learner, seed).learner(), seed)
        for steps in range(1000, 16_000, 1000):
            training.advance(steps)
            if solved(episode_scores(exam, training.learner.policy)):
                return True
        return False

    # Which seeds are slow depends on the processor's rounding. The benchmark measures how many are.
    assert any(solves(seed) for seed in range(4))


@pytest.mark.parametrize(
    "settings",
    [*({"features": kind} for kind in FEATURE_KINDS), *({"loss": loss} for loss in LOSS_NAMES[1:])],
    ids=str,
)
def test_mixed_actions_are_learned_with_every_feature_and_loss(settings):
    assert (
        trained_score(blank(Targets.spaces, feature_count=40, loss_width=0.3, **settings).learner()) > -0.15
    )


@pytest.mark.parametrize("learner", ["lspi", "fqi"])
@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_units_do_not_matter(learner, unit):
    student = blank(Targets.spaces, learner, feature_count=40).learner()
    assert trained_score(student, obs_unit=unit, reward_unit=1 / unit) > -0.15


def test_many_lives_at_once_with_traces_in_a_small_memory():
    student = blank(Targets.spaces, feature_count=40, memory=1500, trace_decay=0.9).learner()
    assert trained_score(student, steps=8000, matches=8) > -0.15


def test_it_adapts_when_the_game_changes():
    student = blank(Targets.spaces, feature_count=20, memory=600).learner()
    assert trained_score(student) > -0.15
    assert trained_score(student, steps=6000, flipped=True) > -0.15


@pytest.mark.parametrize("factor", [-1, np.nan])
def test_a_worse_or_diverged_solve_never_becomes_the_best(factor, monkeypatch):
    student = blank(Targets.spaces, feature_count=20).learner()
    trained_score(student)
    pose = hosted.pose

    def spoiled(*arguments):
        problem = pose(*arguments)
        problem.samples.rewards[:] *= factor
        return problem

    monkeypatch.setattr(hosted, "pose", spoiled)
    version = student.policy.version
    assert trained_score(student, steps=5000) > -0.15
    assert student.policy.version > version + 10
    assert all(np.isfinite(tensor).all() for tensor in (student.policy.tensors | student.state).values())


def test_it_learns_from_a_person_alone():
    shown = []
    teacher = blank(Targets.spaces, feature_count=5).learner()
    Training(Targets(1), teacher, 0, lambda steps: shown.append(steps.records.copy())).advance(1000)
    student = blank(Targets.spaces, "fqi", feature_count=20).learner()
    for records in shown:
        records[:, HUMAN], records[:, DENSITY] = 1, 0
        student.add(Steps(Targets.spaces, records))
        while student.learn():
            pass
    assert trained_score(student, steps=0) > -0.15


def test_a_bot_saved_during_a_solve_acts_the_same_and_goes_on(tmp_path):
    bot, seen = blank(Targets.spaces, feature_count=20), []
    first = bot.learner()
    learn = first.learn

    def learn_and_save():
        if updates := learn():
            write_bot(tmp_path / f"{len(seen)}-{len(list(tmp_path.iterdir()))}", bot)
        return updates

    first.learn = learn_and_save
    Training(Targets(1), first, 0, lambda steps: seen.append(steps.records.copy())).advance(200)
    *during, last = sorted(tmp_path.iterdir())
    assert during
    assert trained_score(read_bot(last).learner(), 0) == trained_score(first, 0)
    resumed = read_bot(during[1]).learner()
    resumed.recall(Steps(Targets.spaces, np.vstack(seen)))
    assert resumed.learn() == 0
    assert trained_score(resumed) > -0.15


def test_features_that_would_overrun_a_kernel_are_refused(tmp_path):
    for name, index in (("best.form", 1), ("playing.table", (-1, 0))):
        bot = blank(LINE, features="tiles")
        bot.policy.tensors[name][index] = 10**6
        write_bot(tmp_path / "bot", bot)
        with pytest.raises(GamebotsError, match="damaged"):
            read_bot(tmp_path / "bot")


def test_too_large_a_problem_is_refused():
    with pytest.raises(GamebotsError, match="weights"):
        blank(Spaces(size=4096, choices=(200,)))
    with pytest.raises(GamebotsError, match="1 GB"):
        blank(Spaces(size=1, choices=(60,)), feature_count=2, memory=10**6)


def test_the_density_is_that_of_the_actions():
    policy = blank(Spaces(size=1, low=(0.0,), high=(4.0,), choices=(3,))).policy
    turn = Turn.empty(policy, 50_000, chance.stream(0))
    turn.mask[:, 2] = 0
    policy.act(turn, explore=True)
    inside = (turn.actions[:, 0] > 0) & (turn.actions[:, 0] < 4)
    # The mean of 1 / density is the size of the set: two options, each with a range of 2 and two bounds.
    assert np.mean(inside / turn.density) == pytest.approx(4, rel=0.03)
    assert np.mean(~inside / turn.density) == pytest.approx(4, rel=0.03)


def steps_of(count, reward=0.0, version=0, human=0, life=0, duration=1):
    records = np.zeros((count, record_width(LINE)), np.float32)
    records[:, REWARD], records[:, VERSION], records[:, HUMAN], records[:, LIFE] = (
        reward,
        version,
        human,
        life,
    )
    records[:, DURATION] = duration
    return Steps(LINE, records)


def verdict_on(guard, phase, *batches):
    guard.begin(phase)
    for steps in batches:
        guard.watch(steps, version=0)
    assert guard.round_is_over
    return guard.judge()


def test_the_guard_wants_more_than_one_lucky_round_of_endless_lives():
    guard = Guard(Guard.blank())
    assert verdict_on(guard, Phase.EXPLORING, steps_of(1000, 9)) is Verdict.RECHECK
    for _ in range(3):
        verdict_on(guard, Phase.RECHECK, steps_of(1000, 1))
    assert verdict_on(guard, Phase.TRIAL, steps_of(1000, 2)) is Verdict.TRY
    assert verdict_on(guard, Phase.TRIAL, steps_of(1000, -1)) is Verdict.SOLVE
    verdict_on(guard, Phase.EXPLORING, steps_of(1000))
    verdicts = [verdict_on(guard, Phase.TRIAL, steps_of(1000, 1.1)) for _ in range(3)]
    assert verdicts == [Verdict.TRY, Verdict.TRY, Verdict.PROMOTE]


@pytest.mark.parametrize("others", [steps_of(500, 100, version=7), steps_of(500, 100, human=1)])
def test_the_guard_gives_no_credit_for_the_steps_of_others(others):
    guard = Guard(Guard.blank())
    verdict_on(guard, Phase.RECHECK, steps_of(1000, 1))
    assert verdict_on(guard, Phase.TRIAL, others, steps_of(1000, 0.5)) is Verdict.SOLVE


def test_the_guard_weighs_endless_lives_by_time():
    guard = Guard(Guard.blank())
    verdict_on(guard, Phase.RECHECK, steps_of(1000, 1))
    assert verdict_on(guard, Phase.TRIAL, steps_of(1000, 2, duration=3)) is Verdict.SOLVE


def test_later_play_does_not_push_a_demonstration_out():
    experience = Experience(LINE, 8)
    experience.add(steps_of(4, np.arange(4), human=[0, 1, 1, 0]))
    experience.add(steps_of(50, np.arange(50)))
    assert experience.by_life().reward.tolist() == [1, 2, 44, 45, 46, 47, 48, 49]


def test_experience_keeps_the_newest_steps_of_each_life_in_order():
    experience = Experience(LINE, 5)
    for numbers in np.split(np.arange(20), [3, 11, 13, 17]):
        experience.add(steps_of(len(numbers), numbers, life=numbers % 2))
    assert experience.by_life().reward.tolist() == [16, 18, 15, 17, 19]


def test_a_cost_of_effort_is_no_surprise():
    steps = steps_of(500)
    steps.action[:, 0] = np.linspace(-1, 1, 500)
    steps.reward[:] = -1 - 0.1 * steps.action[:, 0] ** 2
    assert surprises(steps) == 0
    steps.reward[7], steps.records[300, ENDING] = 100, TERMINATED
    assert surprises(steps) == 2


def test_it_learns_through_the_server(server):
    game = Targets(1)
    game.reset([0])
    options = {"learner": "lspi", "settings": {"feature_count": 20}, "seed": 0, "lockstep": True}
    bot = gamebots.connect("least-squares", game.spaces, address=server.address, **options)

    def plays_well():
        total = 0.0
        for _ in range(200):
            obs, reward, ending, mask, *_ = (column[0] for column in game.frame)
            game.step(bot.act(obs, reward, ending == TERMINATED, mask=mask)[None])
            total += game.frame.score[0]
        return total / 100 > -0.1

    eventually(plays_well)
    bot.close()


def test_the_queue_example_beats_every_rule(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["queues.py"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "queues.py"), run_name="__main__")
    costs = {line.split()[0]: float(line.split()[1]) for line in capsys.readouterr().out.splitlines()[1:]}
    assert costs.pop("lspi") < min(costs.values())
