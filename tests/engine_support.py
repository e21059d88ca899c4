"""Each language's real toolchain, and scripts for the drivers in clients/drivers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

CLIENTS = Path(__file__).parents[1] / "clients"
DRIVERS = Path(__file__).parent / "clients" / "drivers"
PARTS = ("kill", "größe")  # the drivers know these names
STRICT = "-Wall -Wextra -pedantic -Werror"
SANITISED = "-fsanitize=address,undefined -fno-sanitize-recover" if sys.platform == "linux" else ""


class Toolchain(NamedTuple):
    client: str | None  # under clients/
    driver: str
    run: str
    build: str = ""


TOOLCHAINS = {
    "c": Toolchain(
        "c/gamebots.h", "drive.c", "./drive", f"gcc -std=c99 {STRICT} {SANITISED} drive.c -o drive -lm"
    ),
    "c++": Toolchain(
        "c/gamebots.h", "drive.c", "./drive", f"g++ -std=c++11 {STRICT} -x c++ drive.c -o drive"
    ),
    "csharp": Toolchain(
        "csharp/Gamebots.cs",
        "Drive.cs",
        "mono Drive.exe",
        "mcs -langversion:4 -warnaserror Drive.cs Gamebots.cs",
    ),
    "godot": Toolchain("godot/gamebots.gd", "drive.gd", "godot3-server -s drive.gd"),
    "luajit": Toolchain("lua/gamebots.lua", "drive.lua", "luajit drive.lua"),
    "lua5.4": Toolchain("lua/gamebots.lua", "drive.lua", "lua5.4 drive.lua"),
    "node": Toolchain("js/gamebots.js", "drive.js", "node drive.js"),
    "python": Toolchain(None, "drive.py", "python drive.py"),
}


def words_of(command):
    """Skips the test if the program is not installed."""
    program, *arguments = command.split()
    if program == "python":
        return [sys.executable, *arguments]
    if not program.startswith("./") and not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return [program, *arguments]


def build(command, folder):
    if command:
        done = subprocess.run(words_of(command), cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def environment(folder, **variables):
    """Engines keep files of their own in the user's folders."""
    private = {f"XDG_{kind}_HOME": str(folder) for kind in ("DATA", "CONFIG")}
    return os.environ | private | {name: str(value) for name, value in variables.items()}


class Script:
    """What a driver does, as numbers. Drivers print a line for each `act`."""

    def __init__(self, spaces, every=1, lockstep=False, deadline=0.004, every_option=False):
        self.width = spaces.action_size
        self.numbers = [spaces.size, spaces.continuous, len(spaces.choices), every, lockstep, deadline]
        self.numbers += [len(spaces.parts), every_option, *spaces.low, *spaces.high, *spaces.choices]

    def act(
        self, ids, obs, reward=0, terminated=0, truncated=0, human=0, mask=None, applied=None,
        parts=None, dt=None,
    ):  # fmt: skip
        """With `parts`, the reward is their sum."""
        tables = mask, applied, parts, dt
        reward = reward if parts is None else np.sum(parts, axis=1)
        self.numbers += [1, len(ids), *(table is not None for table in tables), *ids]
        for column in (reward, terminated, truncated, human):
            self.numbers += np.broadcast_to(column, len(ids)).tolist()
        for table in (obs, *tables):
            self.numbers += [] if table is None else np.ravel(table).tolist()
        return self

    def result(self, value):
        self.numbers += [2, value]
        return self

    def skill(self, value):
        self.numbers += [3, -1 if value == "auto" else value]
        return self

    def until_connected(self, wanted=True):
        self.numbers += [4, wanted]
        return self

    def idle(self, seconds):
        self.numbers += [5, seconds]
        return self


class Played(NamedTuple):
    connected: list[bool]  # after each call
    steps: list[int]
    skills: list[float]
    actions: list[np.ndarray]
    stdout: str
    stderr: str
    code: int


class Driver:
    def __init__(self, toolchain, folder):
        self.toolchain, self.folder = TOOLCHAINS[toolchain], folder
        shutil.copy(DRIVERS / self.toolchain.driver, folder)

    def play(self, script, **variables):
        path = self.folder / "script.txt"
        path.write_text(" ".join(f"{float(number):.17g}" for number in script.numbers))
        done = subprocess.run(
            words_of(self.toolchain.run),
            cwd=self.folder,
            env=environment(self.folder, SCRIPT=path, **variables),
            capture_output=True,
            text=True,
            timeout=100,
        )
        assert "SCRIPT ERROR" not in done.stderr and "Sanitizer" not in done.stderr, done.stderr
        lines = [line.split("#")[0].split()[1:] for line in done.stdout.splitlines() if line.startswith("=")]
        return Played(
            [line[0] == "1" for line in lines],
            [int(line[1]) for line in lines],
            [float(line[2]) for line in lines],
            [np.array(line[3:], float).reshape(-1, script.width) for line in lines],
            done.stdout,
            done.stderr,
            done.returncode,
        )
