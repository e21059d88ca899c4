"""What every registered learner owes a game, a plug-in's included."""

import numpy as np
import pytest

import gamebots
from gamebots import chance
from gamebots.botfile import StoredBot, read_bot, write_bot
from gamebots.headless import episode_scores
from gamebots.learner import Turn
from gamebots.registry import find_game, find_learner, learner_names
from gamebots.searching import Searcher, start_training
from gamebots.spaces import Spaces

SEARCHERS = [name for name in learner_names() if issubclass(find_learner(name), Searcher)]
HOSTED = [name for name in learner_names() if name not in SEARCHERS]
SETTINGS = {
    # A search for a policy alone has no value to put in the place of what a time limit cut off.
    "vaps": {"beta": 0, "temperature": 3, "step_size": 0.3},
    # Its default steps suit inputs that spread over many tiles. On four states they swing.
    "gtd": {"step_size": 0.1, "second_step": 0.3},
}

HALL, FORK, PIT, YARD = range(4)
SIGHTS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]], np.float32)
GOES_ON, TERMINATES, IS_TRUNCATED = range(3)
# For each room and each of the two doors: the reward, the next room, and the ending.
DOORS = np.array(
    [
        [[-1.0, PIT, TERMINATES], [-0.5, PIT, IS_TRUNCATED]],
        [[-0.5, PIT, GOES_ON], [-1.0, YARD, GOES_ON]],
        [[-2.0, PIT, TERMINATES]] * 2,
        [[-0.1, YARD, TERMINATES]] * 2,
    ]
)
LOW, HIGH = 0.1, 0.7
# A whole decision's discount hides the pit. Only the steps that terminate, where it cannot matter, are slow.
DISCOUNT, RATE, QUICK, SLOW = 0.1, 20.0, 0.001, 0.1


def spaces_for(name):
    """The richest actions that the learner takes. A choice has the doors and a third option, often masked."""
    kind, continuous = find_learner(name), {"low": (LOW,), "high": (HIGH,)}
    for actions in (continuous | {"choices": (3,)}, {"choices": (3,)}, continuous):
        spaces = Spaces(2, observation_low=(-1.0, -1.0), observation_high=(1.0, 1.0), rate=RATE, **actions)
        if not kind.refusal(spaces, kind.settings_type()):
            return spaces
    pytest.fail(f"{name} serves no small game")


def doors(spaces, actions):
    return (actions[:, -1] if spaces.choices else actions[:, 0] > (LOW + HIGH) / 2).astype(int)


class Rooms:
    """In both the hall and the fork, the door that costs less at once leads to the pit.

    The hall's first door is better only if a time limit keeps the pit's value and a termination drops it.
    The fork's second is better only if what follows is credited to the life that it followed in.
    Neither is better unless each step is discounted by the time that it took.
    """

    def __init__(self, bot, spaces, seed, lives=16):
        self.bot, self.spaces, self.rng = bot, spaces, np.random.default_rng(seed)
        self.rooms, self.rewards, self.endings = (
            self.rng.integers(4, size=lives),
            np.zeros(lives),
            np.zeros(lives),
        )

        self.paths = [()] * lives  # the rooms that each life has left

    def misleading_order(self):
        """Where it can, a step out of the fork is followed by the end of a life that went the other way."""

        def lives_with(path, room):
            return [life for life, own in enumerate(self.paths) if own == path and self.rooms[life] == room]

        paired = [
            life
            for room, other in ((PIT, YARD), (YARD, PIT))
            for pair in zip(lives_with((FORK,), room), lives_with((FORK, other), other), strict=False)
            for life in pair
        ]
        return np.array(
            paired + [life for life in self.rng.permutation(len(self.rooms)) if life not in paired]
        )

    def step(self):
        order, lives = self.misleading_order(), len(self.rooms)
        mask = np.column_stack([np.ones((lives, 2)), self.rng.random(lives) < 0.5])
        actions = self.bot.act_batch(
            order.tolist(), SIGHTS[self.rooms[order]], self.rewards[order], self.endings[order] == TERMINATES,
            self.endings[order] == IS_TRUNCATED, mask[order] if self.spaces.choices else None,
            dt=np.where(self.endings[order] == TERMINATES, SLOW, QUICK),
        )[np.argsort(order)]  # fmt: skip
        taken, over = doors(self.spaces, actions), self.endings != GOES_ON
        assert all(LOW <= float(value) <= HIGH for value in actions[:, : self.spaces.continuous].flat)
        assert mask[np.arange(lives), taken].all()
        rewards, rooms, endings = DOORS[self.rooms, np.minimum(taken, 1)].T
        self.paths = [() if over[life] else (*path, self.rooms[life]) for life, path in enumerate(self.paths)]
        self.rewards = np.where(over, 0, rewards - (taken == 2))
        self.rooms = np.where(
            over, self.rng.choice([HALL, HALL, FORK, FORK, FORK, PIT], lives), rooms
        ).astype(int)
        self.endings = np.where(over, GOES_ON, endings)


def answers(policy, obs, mask, explore=False):
    turn = Turn.empty(policy, len(obs), chance.stream(0))
    turn.obs[:], turn.mask[:] = obs, mask
    policy.act(turn, explore)
    return turn.actions


def check_masks_and_file(bot, path, modes):
    """Asks the policy itself, since the server would swap a forbidden option for any allowed one."""
    rng, spaces = np.random.default_rng(0), bot.card.spaces
    obs = rng.normal(size=(200, spaces.size)) * rng.choice([0.1, 1, 1e6], (200, 1))
    mask = rng.random((200, spaces.options)) < 0.5
    if spaces.choices:
        mask[np.arange(200), rng.integers(spaces.options, size=200)] = True
    write_bot(path, bot)
    loaded = read_bot(path)
    for explore in modes:
        actions = answers(bot.policy, obs, mask, explore)
        assert np.isfinite(actions).all()
        assert not spaces.choices or mask[np.arange(200), actions[:, -1].astype(int)].all()
        assert np.array_equal(actions, answers(loaded.policy, obs, mask, explore))


@pytest.mark.parametrize("name", HOSTED)
def test_a_learner_learns_from_two_games_and_comes_back_the_same(name, server, tmp_path):
    spaces, bot_name = spaces_for(name), f"contract-{name}"
    # A bandit has no discount, and is right to take what costs less at once.
    looks_ahead = "discount" in find_learner(name).settings_type.__struct_fields__
    wanted, settings = ([0, 1], {"discount": DISCOUNT}) if looks_ahead else ([1, 0], {})

    def connect(**options):
        return gamebots.connect(bot_name, spaces, address=server.address, lockstep=True, **options)

    def best_actions(examined):
        return examined.act_batch([0, 1], SIGHTS[[HALL, FORK]], truncated=[True, True])

    teaching = {"learner": name, "settings": settings | SETTINGS.get(name, {}), "seed": 0}
    with connect(**teaching) as first, connect(**teaching) as second, connect(learn=False) as examined:
        games, streak = [Rooms(first, spaces, 1), Rooms(second, spaces, 2)], 0
        for _ in range(150):
            for game in games * 7:
                game.step()
            streak = streak + 1 if doors(spaces, best_actions(examined)).tolist() == wanted else 0
            if streak == 8:
                break
        assert streak == 8, f"it takes doors {doors(spaces, best_actions(examined))}, not {wanted}"

    saved = read_bot(next((server.home / "bots" / bot_name).glob("*.safetensors")))
    assert saved.card.steps >= 1000 and saved.card.updates > 0 and saved.card.dropped == 0
    with connect(learn=False) as examined:
        assert np.allclose(best_actions(examined), answers(saved.policy, SIGHTS[[HALL, FORK]], 1), atol=1e-6)
    check_masks_and_file(saved, tmp_path / "copy.safetensors", (False, True))


@pytest.mark.parametrize("name", SEARCHERS)
def test_a_learner_that_replays_seeds_learns_headless_and_refuses_a_live_game(name, server, tmp_path):
    with pytest.raises(gamebots.GamebotsError, match=rf"gamebots train GAME --learner {name}.*q-learning"):
        gamebots.connect(f"contract-{name}", spaces_for(name), address=server.address, learner=name)
    assert not (server.home / "bots" / f"contract-{name}").exists()

    for game in map(find_game, ("cartpole", "cartpole-discrete")):
        exam = game.make(20, game.options())
        bot = StoredBot.blank(exam.spaces, name, {}, 0)
        learner = bot.learner()
        start_training(game.make(learner.matches, game.options()), learner, 0).advance(200_000)
        assert episode_scores(exam, bot.policy).mean() > 450
        check_masks_and_file(bot, tmp_path / "copy.safetensors", (False,))
