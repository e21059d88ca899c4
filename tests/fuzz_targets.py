"""Each of our parsers as a function of bytes, which may be refused but must raise nothing else.

Checksums are put right first, or a fuzzer would never get past them.
"""

import contextlib
import zlib
from pathlib import Path

import msgpack
import numpy as np
import safetensors.numpy

from gamebots import GamebotsError, Spaces, botfile
from gamebots.contests import make_contest
from gamebots.registry import find_game, read_options
from gamebots.replay import Replay
from gamebots_games.arena.map_files import SHIPPED, load_map
from gamebots_server import codec
from gamebots_server.access import AllowList
from gamebots_server.core import Core
from gamebots_server.events import Open, Opened
from gamebots_server.experience import Experience
from gamebots_server.workshop import warm_up

SPACES = Spaces(size=2, low=(-1.0,), high=(1.0,), choices=(2,))
HELLO = {
    "type": "hello", "seq": 1, "protocol": 1, "bot": "b", "parts": ["p"], "skill": "auto", "rate": 20.0,
    "observation": {"size": 2, "low": [0, 0], "high": [1, 1], "names": ["x", "y"]},
    "action": {"low": [-1], "high": [1], "choices": [2]}, "settings": {"hidden": 16, "weights": {"p": 2}},
}  # fmt: skip
STATE = {
    "type": "state", "seq": 2, "prev": 1, "session": "SESSION", "ids": [0, "a"], "obs": [[0.5, 1], [2, 3]],
    "reward": bytes(8), "terminated": [False, 1], "applied": [[0, 1], [0.5, 0]], "human": [0, True],
    "mask": [[1, 0], [1, 1]], "parts": [[1], [2]], "dt": [0.1, 0.2], "skill": 0.5, "values": True,
}  # fmt: skip
_BLANK = botfile.StoredBot.blank(SPACES, "auto", {"hidden": 16, "weights": {"p": 2}}, 0)


def frames(data, folder):
    core = Core()

    def send(frame):
        core.request([], codec.decode(frame), 0.0)
        for command in core.commands:
            if isinstance(command, Open) and command.hello.bot == "b":
                core.event(Opened("b", _BLANK.card, _BLANK.policy), 0.0)
        core.commands.clear()
        return [msgpack.unpackb(codec.encode(reply)) for _, reply in core.replies]

    session = msgpack.packb(send(msgpack.packb(HELLO))[0]["session"])
    send(msgpack.packb(STATE | {"seq": 1}).replace(b"\xa7SESSION", session))
    with np.errstate(all="ignore"):
        reply = send(data.replace(b"\xa7SESSION", session))[-1]
    if reply["type"] == "action" and isinstance(reply["actions"], list):
        assert all(-1 <= value <= 1 and option in (0, 1) for value, option in reply["actions"])


def bots(data, folder):
    """The first byte says whether the rest is a whole file or only its card."""
    if data[:1] == b"c":
        card, tensors = data[1:].decode(errors="replace"), safetensors.numpy.load(botfile.bot_content(_BLANK))
        metadata = {"gamebots": "1", "card": card, "checksum": botfile._checksum(card, tensors)}
        data = b"c" + safetensors.numpy.save(tensors, metadata)
    with contextlib.suppress(GamebotsError):
        warm_up(botfile.read_bot(_file(folder / "bot", data[1:])).policy)


def maps(data, folder):
    with contextlib.suppress(GamebotsError):
        load_map(str(_file(folder / "map.txt", data)), 2)


def replays(data, folder):
    with contextlib.suppress(GamebotsError):
        saved = Replay.load(_file(folder / "replay", b"gamebots replay 1\n" + zlib.compress(data)))
        options = read_options(saved.options, find_game("tennis").options)
        for _ in saved.play(make_contest("tennis", find_game("tennis"), 1, options)):
            pass


def experience(data, folder):
    _file(folder / "experience.steps", data)
    with contextlib.suppress(GamebotsError):
        assert np.isfinite(Experience(folder, 8, 100).read()).all()


def keys(data, folder):
    _file(folder / "keys" / "allowed.txt", data)
    with contextlib.suppress(GamebotsError):
        assert all(len(key) == 32 for key in AllowList(folder).read())


def examples(target, folder):
    """Valid inputs, for a fuzzer to start from."""
    if target is frames:
        others = [{"type": kind, "session": "SESSION", "result": 1, "bot": "b"} for kind in codec._TYPES[2:]]
        return [msgpack.packb(request) for request in (HELLO, STATE, *others)]
    if target is bots:
        return [b"f" + botfile.bot_content(_BLANK), b"c" + botfile.msgspec.json.encode(_BLANK.card)]
    if target is maps:
        return [SHIPPED["depot"].read_bytes(), b"#####\r\n#S.S# ; two\r\n#####"]
    if target is replays:
        actions = np.full((3, 2, 5), 0.5, "<f4").tobytes()
        played = {"seed": 1, "players": ["b", "scripted:club"], "decisions": 3, "actions": actions}
        return [msgpack.packb({"game": "tennis", "options": {"opponent": "club"}, "ending": [0.0]} | played)]
    if target is experience:
        log = Experience(folder, 8, 100)
        log.append(np.ones((3, 8), np.float32))
        log.flush()
        return [(folder / "experience.steps").read_bytes()]
    return [b"# team\n" + b"ab" * 32 + b" Ann\n"]


def _file(path: Path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return path


TARGETS = {target.__name__: target for target in (frames, bots, maps, replays, experience, keys)}
