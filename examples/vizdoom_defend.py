"""A bot learns ViZDoom's defend_the_center from its labels and game variables. Needs: pip install vizdoom

python examples/vizdoom_defend.py            train for 3 minutes, then score 20 episodes
python examples/vizdoom_defend.py --watch    watch its best play
"""

import argparse
import contextlib
import math
import os
import statistics
import tempfile
import time

import vizdoom
from vizdoom import Button, GameVariable

import gamebots
from gamebots.senses import Nearest

TICS_PER_DECISION = 4
TURN = 3.5  # degrees a tic, which is what the scenario's own turn keys give
VARIABLES = ["AMMO2", "HEALTH", "ATTACK_READY", "POSITION_X", "POSITION_Y", "ANGLE"]
CLOSEST = Nearest("closest", 3, ["bearing", "distance"])
AIMED_AT = Nearest("aimed_at", 1, ["bearing", "distance"])
INPUTS = ["ammo", "health", "ready", *CLOSEST.names, *AIMED_AT.names]


def open_doom(watch=False):
    doom = vizdoom.DoomGame()
    doom.load_config(f"{vizdoom.scenarios_path}/defend_the_center.cfg")
    doom.set_doom_config_path(os.devnull)
    doom.set_available_buttons([Button.TURN_LEFT_RIGHT_DELTA, Button.ATTACK])
    doom.set_available_game_variables([getattr(GameVariable, name) for name in VARIABLES])
    doom.set_labels_buffer_enabled(True)  # a label for each thing on the screen, and for no other
    sizes = vizdoom.ScreenResolution
    doom.set_screen_resolution(sizes.RES_640X480 if watch else sizes.RES_160X120)
    doom.set_window_visible(watch)
    doom.set_mode(vizdoom.Mode.ASYNC_PLAYER if watch else vizdoom.Mode.PLAYER)
    with contextlib.chdir(tempfile.gettempdir()):  # Doom leaves a folder where it starts
        doom.init()
    return doom


def connect(**options):
    rate = vizdoom.DEFAULT_TICRATE / TICS_PER_DECISION
    return gamebots.connect("doom", INPUTS, [-TURN], [TURN], choices=[2], rate=rate, lockstep=True, **options)


def senses(state):
    *own, x, y, angle = state.game_variables
    monsters = []
    for label in state.labels:
        if label.object_category == "Monster":
            dx, dy = label.object_position_x - x, label.object_position_y - y
            monsters.append(
                (math.remainder(angle - math.degrees(math.atan2(dy, dx)), 360), math.hypot(dx, dy))
            )
    closest = CLOSEST(monsters, [distance for _, distance in monsters])
    return [*own, *closest, *AIMED_AT(monsters, [abs(bearing) for bearing, _ in monsters])]


def episode(doom, act):
    """The scenario's own score: 1 for each kill, less 1 for dying."""
    doom.new_episode()
    reward = 0.0
    while not doom.is_episode_finished():
        obs = senses(doom.get_state())
        reward = doom.make_action([float(value) for value in act(obs, reward)], TICS_PER_DECISION)
    act(obs, reward, terminated=doom.is_player_dead(), truncated=True)  # a finished episode has no state
    return doom.get_total_reward()


def train(doom, bot, seconds):
    finish = time.monotonic() + seconds
    while time.monotonic() < finish:
        yield episode(doom, bot.act)


def score(doom, act, episodes):
    doom.set_seed(10_000)
    return statistics.mean(episode(doom, act) for _ in range(episodes))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--watch", action="store_true")
    options = parser.parse_args()
    doom = open_doom(options.watch)
    try:
        if not options.watch:
            with connect() as bot:
                for reward in train(doom, bot, options.seconds):
                    print(f"\r{bot.steps:,} steps; the last episode scored {reward:3.0f}", end="", flush=True)
        with connect(learn=False) as bot:
            print(f"\nIts best play scores {score(doom, bot.act, options.episodes):.1f}")
    finally:
        doom.close()


if __name__ == "__main__":
    main()
