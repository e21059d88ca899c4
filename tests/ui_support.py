"""Windows for tests. Import the fixtures from here: `screen` is a real X display, `window` is in memory."""

import os
import shutil
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pygame
import pytest
from PIL import ImageGrab

from gamebots_games.ui.window import Window
from server_support import eventually

Row = namedtuple("Row", "agent reward terminated truncated applied human parts_sum")


class Listener:
    """Stands in for the client: it answers with `player`, and notes what it is told."""

    steps, wanted_skill, asks_values = 0, 1.0, False
    skill = property(lambda self: 0.3, lambda self, skill: setattr(self, "wanted_skill", skill))

    def __init__(self, player):
        self.player, self.rows, self.results = player, [], []

    def act(self, obs, reward, terminated, truncated, applied=None, human=False, parts=()):
        applied = None if applied is None else applied.tolist()
        self.rows.append(Row(0, reward, terminated, truncated, applied, human, sum(parts)))
        return self.player(obs[None])[0]

    def act_batch(self, ids, obs, reward, terminated, truncated, mask, applied, human, parts):
        self.rows += map(
            Row, ids, reward, terminated, truncated, applied.tolist(), human, parts.sum(axis=1), strict=True
        )
        return self.player(obs)

    def value(self, agent):
        return len(self.rows) / 100 if self.asks_values else None

    def result(self, result):
        self.results.append(result)


class Screen:
    """An Xvfb on a free display, and the programs started on it."""

    def __init__(self, size="1280x720"):
        self._programs = []
        self._xvfb = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.display = f":{self._xvfb.stdout.readline().strip()}"
        self.env = os.environ | {
            "DISPLAY": self.display,
            "SDL_VIDEODRIVER": "x11",
            "SDL_AUDIODRIVER": "dummy",
        }
        self.window = None

    def python(self, *arguments, **env):
        """Start Python, wait for its window and give that the keyboard. Its output is in `stdout`."""
        program = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=self.env | {name: str(value) for name, value in env.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._programs.append(program)

        def window():
            assert program.poll() is None, program.stdout.read()
            return self.xdotool("search", "--onlyvisible", "--pid", program.pid, check=False).split()

        self.window = eventually(window)[0]
        self.xdotool("windowfocus", self.window)
        return program

    def xdotool(self, *arguments, check=True):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=check).stdout

    def press(self, *keys):
        """One after another, far enough apart to fall in different frames."""
        self.xdotool("key", "--delay", 150, *keys)

    def hold(self, *keys):
        self.xdotool("keydown", *keys)

    def release(self, *keys):
        self.xdotool("keyup", *keys)

    def click(self, x, y):
        self.xdotool("mousemove", "--window", self.window, round(x), round(y), "click", 1)

    def resize(self, wide, high):
        self.xdotool("windowsize", self.window, wide, high)

    def shot(self, path=None):
        """The screen as rows of red, green and blue; also saved if there is a `path`."""
        image = ImageGrab.grab(xdisplay=self.display).convert("RGB")
        if path:
            image.save(path)
        return np.asarray(image)

    def close(self):
        for program in self._programs:
            program.kill()
            program.wait()
            program.stdout.close()
        self._xvfb.terminate()
        self._xvfb.communicate()


@pytest.fixture
def screen():
    for tool in ("Xvfb", "xdotool"):
        if not shutil.which(tool):
            pytest.skip(f"A test of a real window needs {tool}, which is not installed")
    made = Screen()
    yield made
    made.close()


@pytest.fixture
def window(monkeypatch):
    """A window in this process, on a screen in memory."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    with Window("test", "Test") as made:
        yield made


def send(window, kind, **fields):
    window.inputs.take(pygame.event.Event(kind, fields), window.canvas.scale)


def run_frames(window, scene, frames=1, keys=()):
    """Step a scene with some keys held."""
    for key in keys:
        send(window, pygame.KEYDOWN, key=key)
    for _ in range(frames):
        window.step(scene)
    for key in keys:
        send(window, pygame.KEYUP, key=key)


def picture(window, scene):
    window.draw(scene)
    return pygame.surfarray.array3d(window.canvas.surface).swapaxes(0, 1).astype(int)
