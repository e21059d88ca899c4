"""Exports, run on their real toolchains, against the real server."""

import functools
import json
import subprocess

import msgspec
import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine_support import STRICT, Driver, Script, build, environment, words_of
from export_support import FORMATS, Inputs, driver_with_export, exported_actions, served_actions, worst_gap
from gamebots import chance
from gamebots.botfile import StoredBot
from gamebots.errors import GamebotsError
from gamebots.export import SUFFIXES, export, is_export
from gamebots.learner import Turn
from gamebots.scaling import GAIN, MEAN
from gamebots.spaces import Spaces
from gamebots_server.cli.export import export as export_command
from gamebots_server.home import Home
from server_support import command

SEEN = {"size": 3, "observation_low": (0.0, -2.0, 1e6), "observation_high": (6.0, 2.0, 1e6 + 8)}
MIXED = Spaces(**SEEN, low=(-1.0, 0.1), high=(1.0, 500.0), choices=(3, 2))
RANGES = [2, 500, 2, 1]  # of its actions
STEERING = Spaces(**SEEN, low=(-1.0, 0.1, -3.0), high=(1.0, 500.0, 0.0))
BUTTONS = Spaces(**SEEN, choices=(4,))
# Whole numbers, as in a grid world, lie on the borders of cells and tiles.
USUAL = np.random.default_rng(0).uniform([0, -2, 1e6], [6, 2, 1e6 + 8], (1000, 3))
USUAL[::2] = USUAL[::2].round()
USUAL = USUAL.astype(np.float32).astype(float)

BOTS = {
    "network": ("ppo", {"history": 3}, MIXED),
    "tiles": ("linear-q", {"features": "tiles", "feature_count": 2000, "levels": 2, "tiles": 6}, MIXED),
    "waves": ("lspi", {"features": "fourier", "feature_count": 32}, STEERING),
    "bumps": ("linear-sarsa", {"features": "rbf", "feature_count": 16}, BUTTONS),
    "monomials": ("gtd2", {"features": "polynomial", "levels": 2}, MIXED),
    "auto": ("auto", {}, BUTTONS),
    "powers": ("fqi", {"features": "polynomial-kernel", "feature_count": 16}, MIXED),
    "table": ("q-learning", {"bins": 6, "history": 2, "levels": 2}, BUTTONS),
    "particles": ("smc", {"bins": 6}, STEERING),
}
EVERY_OPERATION = ["network", "tiles", "waves", "bumps", "monomials"]  # between them, these use each one
PAIRS = [(kind, "onnx") for kind in BOTS] + [(kind, "python") for kind in BOTS] + [("network", "c++")]
PAIRS += [(kind, name) for kind in EVERY_OPERATION for name in FORMATS if name not in ("python", "c++")]


def opinionated(learner, given, spaces):
    """Random weights reach more of a policy than a short training would."""
    bot, rng = StoredBot.blank(spaces, learner, given, 0), np.random.default_rng(1)
    for name, tensor in bot.policy.tensors.items():
        if name == "moments":
            usual = np.tile(USUAL, bot.policy.settings.history)
            tensor[MEAN], tensor[GAIN] = usual.mean(0), 1 / usual.std(0)
        elif name == "best.curvature":
            root = rng.normal(size=tensor.shape)
            tensor[:] = root @ root.T + 0.1 * np.eye(len(root))
        elif name in ("actor", "weights", "particles", "best.slopes"):
            tensor[:] = rng.uniform(-0.3, 0.3, tensor.shape)
    return bot


@pytest.fixture(scope="module")
def served(server, tmp_path_factory):
    @functools.cache
    def play(kind):
        bot, name = opinionated(*BOTS[kind]), f"export-{kind}"
        Home(server.home).create(name, bot)
        inputs = Inputs(bot.card.spaces, USUAL, bot.policy.settings.history)
        return (
            bot,
            inputs,
            functools.cache(
                functools.partial(served_actions, server, name, inputs, tmp_path_factory.mktemp("served"))
            ),
        )

    return play


@pytest.mark.parametrize(("kind", "toolchain"), PAIRS)
def test_an_export_agrees_with_the_server(kind, toolchain, served, tmp_path):
    bot, inputs, actions_at = served(kind)
    every = 3 if kind == "network" and toolchain != "onnx" else 1
    wanted = actions_at(every)
    assert all(len(np.unique(column)) > 1 for column in wanted.T)
    assert worst_gap(inputs.spaces, exported_actions(bot, toolchain, inputs, tmp_path, every), wanted) < 1e-4


class Waverer:
    """A bot that wants one action and then quite another, so that a lag and a tremor can be measured."""

    def __init__(self):
        self.bot, module = opinionated("ppo", {"hidden": 16}, MIXED), {}
        self.bot.policy.tensors["actor"] *= 4
        exec(export(self.bot, "python"), module)
        self.connect = module["connect"]
        best = np.array(self.connect().act_batch(range(100), USUAL[:100])) / RANGES
        unlike = np.abs(best[:, None] - best).min(axis=2)
        assert unlike.max() > 0.2
        self.first, self.second = USUAL[list(np.unravel_index(unlike.argmax(), unlike.shape))]

    def script(self, lives):
        script, agents = Script(MIXED, lockstep=True).skill(0.5), range(1, lives + 1)
        for obs in [self.first] * 4 + [self.second] * 8:
            script.act(agents, np.tile(obs, (lives, 1)))
        script.act(agents, np.tile(self.first, (lives, 1)), mask=np.tile([0, 1, 0, 1, 0], (lives, 1)))
        script.skill("auto").act([0], USUAL[0])
        for result in [1] * 15 + [0, 0.5] + [0] * 60:
            script.result(result).act([0], USUAL[0])
        return script.skill(1).act([0], USUAL[0])


@pytest.fixture(scope="module")
def waverer():
    return Waverer()


def test_an_export_is_weakened_as_the_server_weakens_it(waverer, server, tmp_path_factory):
    lives, folder = 400, functools.partial(tmp_path_factory.mktemp, "dial")
    Home(server.home).create("export-dial", waverer.bot)
    variables = {"GAMEBOTS_ADDRESS": server.address, "GAMEBOTS_LEARN": 0, "GAMEBOTS_BOT": "export-dial"}
    wanted = Driver("python", folder()).play(waverer.script(lives), **variables)
    played = driver_with_export(waverer.bot, "python", folder()).play(waverer.script(lives))
    np.testing.assert_allclose(played.skills, wanted.skills, atol=1e-6)
    assert {0, 1} < set(played.skills)
    ours, theirs = (np.array(each.actions[:12]) / RANGES for each in (played, wanted))
    by_chance = 4.5 * np.hstack([ours, theirs]).std(axis=1) * np.sqrt(2 / lives)  # at each decision
    assert (np.abs(ours.mean(1) - theirs.mean(1)) <= by_chance).all()
    assert (np.abs(ours.std(1) - theirs.std(1)) <= by_chance)[:, : MIXED.continuous].all()
    assert (np.abs(theirs[4].mean(0) - theirs[11].mean(0)) > by_chance[4]).all()  # so a lag would show
    assert (played.actions[12][:, 2:] == [1, 0]).all()
    np.testing.assert_allclose(played.actions[-1], wanted.actions[-1], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("toolchain", [name for name in FORMATS if name not in ("python", "c++")])
def test_every_language_has_the_same_dial(toolchain, waverer, tmp_path_factory):
    played, wanted = (
        driver_with_export(waverer.bot, name, tmp_path_factory.mktemp("dial")).play(waverer.script(10))
        for name in (toolchain, "python")
    )
    np.testing.assert_allclose(played.skills, wanted.skills, atol=1e-6)
    np.testing.assert_allclose(np.vstack(played.actions), np.vstack(wanted.actions), rtol=1e-4, atol=1e-4)


def test_a_seed_gives_a_weak_bot_its_own_tremor(waverer):
    first, again, other = (waverer.connect(skill=0.5, seed=seed).act(USUAL[0]) for seed in (1, 1, -(2**40)))
    assert first == again != other


def test_a_searched_controller_exports(tmp_path):
    bot = opinionated("pegasus", {"degree": 2}, MIXED)
    inputs, turn = Inputs(MIXED, USUAL), Turn.empty(bot.policy, 1000, chance.stream(0))
    turn.obs[:] = np.nan_to_num(inputs.stacked(), posinf=0, neginf=0)
    turn.mask[:] = inputs.mask.reshape(turn.mask.shape)
    bot.policy.act(turn, explore=False)
    assert worst_gap(MIXED, exported_actions(bot, "onnx", inputs, tmp_path), turn.actions) < 1e-4


AWKWARD = ('a "b" \\', "*/ --]] ??/ %s {0} ${x} @SIZE@ \\u0041", "größe 高 🎾\u2028\n\t7")
SHOW_NAMES = {
    "c": (
        "show.c",
        '#include "bot.h"\n'
        'int main(void) { for (int i = 0; bot_inputs()[i]; i++) printf("<%s>", bot_inputs()[i]); }',
        f"gcc -std=c99 {STRICT} show.c -o show -lm",
        "./show",
    ),
    "csharp": (
        "Show.cs",
        "class Show { static void Main() { "
        'foreach (var name in ExportedBot.Bot.Inputs) System.Console.Write("<" + name + ">"); } }',
        "mcs Show.cs bot.cs",
        "mono Show.exe",
    ),
    "gdscript": (
        "show.gd",
        "extends SceneTree\nfunc _initialize():\n"
        '\tprint("<%s><%s><%s>" % preload("res://bot.gd").INPUTS)\n\tquit()',
        "",
        "godot3-server -s show.gd",
    ),
    "lua": (
        "show.lua",
        'print("<" .. table.concat(require("bot").inputs, "><") .. ">")',
        "",
        "luajit show.lua",
    ),
    "js": ("show.js", 'console.log("<" + require("./bot.js").inputs.join("><") + ">")', "", "node show.js"),
    "python": ("show.py", 'import bot\nprint("<" + "><".join(bot.INPUTS) + ">")', "", "python show.py"),
}


def named(names):
    return StoredBot.blank(
        msgspec.structs.replace(BUTTONS, observation_names=names), "ppo", {"hidden": 16}, 0
    )


@pytest.mark.parametrize("format", SHOW_NAMES)
def test_names_stay_text(format, tmp_path):
    file, program, compile_it, run = SHOW_NAMES[format]
    (tmp_path / f"bot{SUFFIXES[format]}").write_bytes(content := export(named(AWKWARD), format))
    (tmp_path / file).write_text(program + "\n")
    build(compile_it, tmp_path)
    variables = environment(tmp_path, LC_ALL="C.UTF-8")
    shown = subprocess.run(words_of(run), cwd=tmp_path, env=variables, capture_output=True, timeout=60).stdout
    assert "".join(f"<{name}>" for name in AWKWARD) in shown.decode() and is_export(content)


@settings(max_examples=15)
@given(st.tuples(st.text(), st.text(), st.text()), st.text())
def test_any_names_survive(names, file_name):
    module = {}
    exec(export(named(names), "python", file_name), module)
    model = onnx.load_from_string(content := export(named(names), "onnx", file_name))
    facts = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert module["INPUTS"] == facts["inputs"] == list(names) and is_export(content)


def test_gdscript_parses_as_godot_4():
    from gdtoolkit.parser import parser

    for kind in ("tiles", "waves"):
        assert parser.parse(export(opinionated(*BOTS[kind]), "gdscript").decode()).children


def test_one_c_file_holds_two_exports(tmp_path):
    for name, kind in (("first", "bumps"), ("second", "waves")):
        (tmp_path / f"{name}.h").write_bytes(export(opinionated(*BOTS[kind]), "c", name))
    (tmp_path / "both.c").write_text("""
        #include "first.h"
        #include "second.h"
        int main(void) {
            float obs[] = {1, 1, 1e6f};
            gb_options changed = {.size = 2, .choice_count = 1};
            gb_bot *first = first_open(NULL), *second = second_open(NULL), *stale = first_open(&changed);
            return !(gb_act(first, obs, 0, 0)[0] < 4 && gb_act(second, obs, 0, 0)[1] > 0 && gb_error(stale));
        }
    """)
    build(f"gcc -std=c99 {STRICT} both.c -o both -lm", tmp_path)
    assert subprocess.run([tmp_path / "both"], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("learner", "spaces", "advice"),
    [
        ("hedger", STEERING, "through the server.*auto"),
        ("lspi", Spaces(size=1, low=(0.0,) * 9, high=(1.0,) * 9), "at most 8.*default learner"),
    ],
)
def test_a_policy_with_no_export_is_told_what_to_do(learner, spaces, advice):
    with pytest.raises(GamebotsError, match=advice):
        export(StoredBot.blank(spaces, learner, {}, 0), "c")


def test_the_command_replaces_an_export_but_no_other_file(tmp_path):
    Home(tmp_path).create("1st-try", named(()))
    command("export", "1st-try", "--format", "Lua", "--home", tmp_path, cwd=tmp_path)
    assert (tmp_path / "bot_1st_try.lua").is_file()
    export_command("1st-try", out=tmp_path / "bot_1st_try.lua", home=tmp_path)
    assert (tmp_path / "bot_1st_try.lua").read_bytes() == export(named(()), "lua", "bot_1st_try")
    (tmp_path / "main.lua").write_text("my game")
    with pytest.raises(GamebotsError, match="not an earlier export"):
        export_command("1st-try", out=tmp_path / "main.lua", home=tmp_path)
    assert (tmp_path / "main.lua").read_text() == "my game"
