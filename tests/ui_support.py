"""Windows for tests. Import the fixtures from here: `screen` is a real X display, `window` is in memory."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pygame
import pytest
from PIL import ImageGrab

from gamebots_games.ui.window import Window


def wait_until(condition, what, seconds=90):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.05)
    return value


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

        self.window = wait_until(window, "a window")[0]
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
