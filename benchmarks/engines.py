"""How fast engines' games are served: python benchmarks/engines.py [crowd] [godot]"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from engine_support import CLIENTS, environment
from gamebots.botfile import read_card
from server_support import RunningServer, command, command_json

GODOT_SECONDS = 10
CROWD = """
#define GAMEBOTS_IMPLEMENTATION
#include "gamebots.h"
enum { AGENTS = 1024, CALLS = 1000 };
int main(void) {
    static float obs[AGENTS * SIZE], low[] = {LOW}, high[] = {HIGH};
    static int ids[AGENTS], choices[] = {CHOICES};
    gb_options options = {.name = "tennis", .size = SIZE, .continuous = sizeof low / 4, .low = low,
                          .high = high, .choice_count = CHOICE_COUNT, .choices = choices, .frozen = true};
    gb_bot *bot = gb_open(&options);
    for (int i = 0; i < AGENTS * SIZE; i++) obs[i] = rand() / (float)RAND_MAX, ids[i / SIZE] = i / SIZE;
    gb_batch batch = {.rows = AGENTS, .ids = ids, .obs = obs};
    for (int round = 0; round < 6; round++) {
        double started = gb__now();
        for (int call = 0; call < CALLS; call++) gb_act_batch(bot, &batch);
        printf("%f\\n", AGENTS * CALLS / (gb__now() - started));
    }
}
"""


def crowd(folder: Path) -> None:
    """The C client waits for each reply, so this is the whole round trip."""
    command("train", "tennis", "--steps", 500, "--home", folder)
    spaces = read_card(folder / "bots/tennis/bot.safetensors").spaces
    known = {"LOW": spaces.low, "HIGH": spaces.high, "CHOICES": [*spaces.choices, 0]}
    known |= {"SIZE": [spaces.size], "CHOICE_COUNT": [len(spaces.choices)]}
    defines = [f"-D{name}={','.join(map(str, values))}" for name, values in known.items()]
    compile_it = ["gcc", "-O2", *defines, f"-I{CLIENTS / 'c'}", "-xc", "-", "-o", folder / "crowd"]
    subprocess.run(compile_it, input=CROWD, text=True, check=True)
    with RunningServer(folder) as server:
        told = environment(folder, GAMEBOTS_ADDRESS=server.address, GAMEBOTS_CLOCK="lockstep")
        rates = sorted(map(float, subprocess.check_output([folder / "crowd"], env=told).split()[1:]))
    print(f"1,024 tennis agents on one connection: {rates[2]:,.0f} decisions a second (median of 5)")


def godot(folder: Path) -> None:
    project = shutil.copytree(CLIENTS / "godot", folder / "godot")
    game = f"cd {shlex.quote(str(project))} && godot3-server --fixed-fps 60 > learn-$GAMEBOTS_LEARN.txt"
    for name, limit in (("warm-up", ["--steps", 200]), ("swarm", ["--seconds", GODOT_SECONDS])):
        options = "--run", game, "--bot", name, *limit, "--home", folder
        outcome = command_json("train", *options, env=environment(folder))
    rounds = re.findall(r"caught (\d+) of 20, after (\d+)", (project / "learn-1.txt").read_text())
    print(
        f"Godot example: {int(rounds[-1][1]) / outcome['seconds']:.0f} times real time, "
        f"{outcome['steps']:,} steps in {outcome['seconds']:.1f} s. Catches in 20 lives, while exploring:",
        *(caught for caught, _ in rounds),
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["crowd", "godot"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"crowd": crowd, "godot": godot}[name](Path(scratch))
