"""Plays the same inputs to the server and to an export, and measures how far their actions differ."""

import msgspec
import numpy as np

from engine_support import CLIENTS, Driver, Script, build
from gamebots.export import export

FORMATS = {
    "c": "c", "c++": "c", "csharp": "csharp", "godot": "gdscript", "luajit": "lua", "lua5.4": "lua",
    "node": "js", "python": "python",
}  # fmt: skip
CALLS, AGENTS = 50, 20
EXTREMES = [0, 1e-40, -1e-30, 1e9, -1e20, 3.4e38, -3.4e38]


class Inputs:
    """1,000 rows near `usual` observations, a fifth of them with extreme values."""

    def __init__(self, spaces, usual, history=1):
        rng, shape = np.random.default_rng(0), (CALLS, AGENTS)
        self.spaces = msgspec.structs.replace(spaces, parts=())  # drivers know only their own
        self.history = history
        self.obs = np.float32(usual[rng.integers(len(usual), size=shape)])
        wild = (rng.random((*shape, 1)) < 0.2) & (rng.random(self.obs.shape) < 0.5)
        # On the server a row that is not finite also restarts the history.
        self.obs[wild] = rng.choice(EXTREMES + [np.nan, np.inf, -np.inf] * (history == 1), wild.sum())
        self.ends = rng.random(shape) < 0.1
        self.mask = rng.random((*shape, spaces.options)) < 0.6
        for first, count in zip(np.cumsum((0, *spaces.choices)), spaces.choices, strict=False):
            np.put_along_axis(self.mask, first + rng.integers(count, size=(*shape, 1)), True, 2)
        self.mask[::2] = True

    def script(self, every=1):
        script = Script(self.spaces, every, lockstep=True)
        for call, (obs, ends, mask) in enumerate(zip(self.obs, self.ends, self.mask, strict=True)):
            ending = {"terminated" if call % 3 else "truncated": ends}
            for rows in (slice(0, 1), slice(1, None)):  # agent 0 goes through `act`
                given = {name: flags[rows] for name, flags in ending.items()}
                script.act(range(AGENTS)[rows], obs[rows], mask=mask[rows] if call % 2 else None, **given)
        return script

    def stacked(self):
        seen, size = np.tile(self.obs, self.history), self.spaces.size
        for call in range(1, CALLS):
            going = ~self.ends[call - 1]
            seen[call, going, size:] = seen[call - 1, going, :-size]
        return seen.reshape(CALLS * AGENTS, -1)


def served_actions(server, name, inputs, folder, every=1):
    variables = {"GAMEBOTS_ADDRESS": server.address, "GAMEBOTS_BOT": name, "GAMEBOTS_LEARN": 0}
    return _actions(Driver("python", folder).play(inputs.script(every), **variables))


def exported_actions(bot, toolchain, inputs, folder, every=1):
    if toolchain == "onnx":
        import onnxruntime

        session = onnxruntime.InferenceSession(export(bot, "onnx"))
        feed = {"obs": inputs.stacked(), "mask": np.float32(inputs.mask).reshape(CALLS * AGENTS, -1)}
        return session.run(["action"], {name: rows for name, rows in feed.items() if rows.size})[0]
    return _actions(driver_with_export(bot, toolchain, folder).play(inputs.script(every)))


def driver_with_export(bot, toolchain, folder):
    """The clients' own driver. The export takes the client's place; C# changes its one line."""
    driver = Driver(toolchain, folder)
    client = (CLIENTS / (driver.toolchain.client or "gamebots.py")).name
    (folder / client).write_bytes(export(bot, FORMATS[toolchain], "shipped"))
    source = folder / driver.toolchain.driver
    source.write_bytes(source.read_bytes().replace(b"using Gamebots;", b"using ExportedShipped;"))
    build(driver.toolchain.build, folder)
    return driver


def worst_gap(spaces, actions, wanted):
    """As a share of each action's range. A different choice counts as 1 or more."""
    assert actions.shape == wanted.shape == (CALLS * AGENTS, spaces.action_size)
    ranges = [*np.subtract(spaces.high, spaces.low), *[1] * len(spaces.choices)]
    return np.abs((actions - wanted) / ranges).max()


def _actions(played):
    assert played.code == 0, played.stderr
    return np.vstack(played.actions)
