import numpy as np
import pytest

from gamebots.botfile import StoredBot
from gamebots.headless import Training
from gamebots_games.arena import ArenaOptions, state
from gamebots_games.arena.classic.controllers import COMBAT_SENSORS, FAR, NEAR, READINGS, sense_enemy
from gamebots_games.arena.classic.drills import Combat, Navigation
from gamebots_games.arena.matches import Deathmatch


@pytest.mark.parametrize(
    ("ahead", "right", "sensor", "reading"),
    [(3, 0.2, "front", NEAR), (8, -0.5, "left", FAR), (8, 0.5, "right", FAR), (2, 1, "wide_right", NEAR)],
)
def test_an_enemy_lights_one_sensor(ahead, right, sensor, reading):
    players = Deathmatch(1, ArenaOptions(players=2)).players[0]
    me, enemy = players
    me.x, me.y, me.cos, me.sin, me.nearest, me.reload = 0, 0, 1, 0, 1, 9
    enemy.x, enemy.y = ahead, right
    sensors = np.ones(len(COMBAT_SENSORS), np.float32)
    assert sense_enemy(sensors, me, players)
    assert {name: value for name, value in zip(COMBAT_SENSORS, sensors, strict=True) if value} == {
        sensor: reading
    }


@pytest.mark.parametrize("drill", [Navigation, Combat])
def test_sarsa_lambda_learns_each_controller_alone(drill):
    game, rewards = drill(64), []
    settings = {"bins": READINGS, "discount": 0.9}
    learner = StoredBot.blank(game.spaces, "sarsa-lambda", settings, 0).learner()
    Training(game, learner, 0, lambda steps: rewards.append(steps.reward.mean())).advance(200_000)
    assert np.mean(rewards[-600:]) > np.mean(rewards[:100]) + 0.005


def test_the_combined_bot_walks_collects_and_hits():
    game = Deathmatch(10, ArenaOptions())
    game.scripts[:] = state.CLASSIC
    while not game.over[0]:
        game.step(np.zeros((40, 5), np.float32))
    kills, _, shots, hits, _, _, items = game.tallies.mean(axis=0)
    assert kills > 1 and items > 1 and hits > 0.5 * shots
