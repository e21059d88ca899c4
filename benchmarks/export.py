"""How fast, and how true, exports of trained bots are: python benchmarks/export.py [speed] [agreement]"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from export_support import FORMATS, Inputs, exported_actions, served_actions, worst_gap
from gamebots.botfile import StoredBot
from gamebots.registry import find_game
from gamebots_assets import shipped_bot
from gamebots_server.home import Home
from server_support import RunningServer, command

TRAINED = [
    ("tennis", "auto"),
    ("cartpole", "lspi"),
    ("mountaincar", "linear-sarsa"),
    ("cartpole", "q-learning"),
]
TIMER = """
#include "tennis.h"
int main(void) {
    static float obs[1000][SIZE];
    gb_bot *bot = gb_open(NULL);
    gb_set_skill(bot, SKILL);
    if (!fread(obs, sizeof obs, 1, stdin)) return 1;
    for (int round = 0; round < 5; round++) {
        clock_t started = clock();
        double sum = 0;
        for (int call = 0; call < 100000; call++) sum += gb_act(bot, obs[call % 1000], 0, false)[0];
        printf("%f %f\\n", 10.0 * (clock() - started) / CLOCKS_PER_SEC, sum);
    }
}
"""


def trained(folder: Path, game: str, learner: str) -> tuple[StoredBot, np.ndarray]:
    """A bot, which for `auto` is the shipped one, and 1,000 observations from random play."""
    if learner == "auto":
        command("bots", "copy", shipped_bot(game), learner, "--home", folder)
    else:
        command("train", game, "--bot", learner, "--learner", learner, "--steps", 10_000, "--home", folder)
    info, rng, seen = find_game(game), np.random.default_rng(0), []
    played = info.make(10, info.options())
    played.reset(range(10))
    while len(seen) < 1000:
        seen += played.frame.obs.tolist()
        spaces, rows = played.spaces, len(played.frame.obs)
        highs = [*spaces.high, *spaces.choices]
        actions = rng.uniform([*spaces.low, *[0] * len(spaces.choices)], highs, (rows, len(highs)))
        actions[:, spaces.continuous :] //= 1
        played.step(np.float32(actions))
    return Home(folder).read(learner), np.float32(seen[:1000])


def speed(folder: Path) -> None:
    bot, seen = trained(folder, *TRAINED[0])
    command("export", "auto", "--out", folder / "tennis.h", "--home", folder)
    for flags, skill in (("-O2", 1), ("-O2", 0.5), ("-O3 -march=native", 1)):
        defines = f"-DSIZE={bot.card.spaces.size}", f"-DSKILL={skill}"
        compile_it = ["gcc", *flags.split(), *defines, "-I.", "-xc", "-", "-lm"]
        subprocess.run(compile_it, input=TIMER, text=True, cwd=folder, check=True)
        lines = subprocess.check_output([folder / "a.out"], input=seen.tobytes()).splitlines()
        microseconds = np.median([float(line.split()[0]) for line in lines])
        print(f"tennis in C, gcc {flags}, skill {skill}: {microseconds:.2f} microseconds a decision")


def agreement(folder: Path) -> None:
    with RunningServer(folder) as server:
        for game, learner in TRAINED:
            bot, seen = trained(folder, game, learner)
            inputs = Inputs(bot.card.spaces, seen)
            wanted = served_actions(server, learner, inputs, Path(tempfile.mkdtemp(dir=folder)))
            for toolchain in ("onnx", *FORMATS):
                actions = exported_actions(bot, toolchain, inputs, Path(tempfile.mkdtemp(dir=folder)))
                print(f"{game}, {learner}, {toolchain}: {worst_gap(inputs.spaces, actions, wanted):.1e}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["speed", "agreement"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"speed": speed, "agreement": agreement}[name](Path(scratch))
