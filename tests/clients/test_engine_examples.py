"""Each example, on its real toolchain, learns from the real server."""

import contextlib
import functools
import http.server
import os
import re
import shutil
import subprocess
import tempfile
import threading

import msgpack
import psutil
import pytest
import zmq
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from engine_support import CLIENTS, STRICT, build, environment, words_of
from gamebots_server.websocket import Bridge
from server_support import PATIENCE, RunningServer, command, eventually

EXAMPLES = {
    "c": (f"gcc -std=c99 {STRICT} catch.c -o catch", "./catch"),
    "csharp": ("mcs -langversion:4 -warnaserror Catch.cs Gamebots.cs", "mono Catch.exe"),
    "godot": ("", "godot3-server --fixed-fps 60"),
    "lua": ("", "love ."),
    "js": ("", "node catch.js"),
}


@contextlib.contextmanager
def running(words, folder, **variables):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with psutil.Popen(words, cwd=folder, env=environment(folder, **variables), **options) as game:
        try:
            yield game
        finally:
            for process in [*game.children(recursive=True), game] if game.poll() is None else []:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


def scores_of(words, folder, rounds, **variables):
    said, scores = [], []
    with running(words, folder, **variables) as game:
        while len(scores) < rounds and (line := game.stdout.readline()):
            said.append(line)
            scores += map(int, re.findall(r"caught (\d+) of 20", line))
    assert len(scores) == rounds, "".join(said)
    return scores


def assert_learns(play):
    """`play(learn, rounds)` gives catches in 20. Live learning varies, so it gets several tries."""
    first = play(True, 4)[0]
    for _ in range(6):
        if (best := sum(play(False, 2)) / 2) >= 14 and best > first:
            break
        play(True, 4)
    assert best >= 14 and best > first


@pytest.mark.parametrize("language", EXAMPLES)
def test_the_example_learns(language, server, tmp_path):
    folder = shutil.copytree(CLIENTS / language, tmp_path / language)
    compile_it, run = EXAMPLES[language]
    build(compile_it, folder)
    launched = {"GAMEBOTS_ADDRESS": server.address, "GAMEBOTS_CLOCK": "lockstep", "GAMEBOTS_SEED": 0}
    assert_learns(
        lambda learn, rounds: scores_of(words_of(run), folder, rounds, GAMEBOTS_LEARN=int(learn), **launched)
    )


FIRST_BOTS = {  # the guide's file, what else is in the folder, and the commands
    "c": ("main.c", ["gamebots.h"], "cc main.c -o main", "./main"),
    "csharp": ("Main.cs", ["Gamebots.cs"], "mcs Main.cs Gamebots.cs", "mono Main.exe"),
    "godot": ("swarm.gd", ["gamebots.gd", "project.godot", "swarm.tscn"], *EXAMPLES["godot"]),
    "lua": ("main.lua", ["gamebots.lua", "conf.lua"], *EXAMPLES["lua"]),
    "js": ("main.js", ["gamebots.js"], "", "node main.js"),
}


def follow_the_guide(language, folder, server, bot, until):
    file, beside, compile_it, run = FIRST_BOTS[language]
    program = re.search(r"```\w+\n(.*?)```", (CLIENTS / language / "README.md").read_text(), re.DOTALL)[1]
    assert len(program.splitlines()) <= 15
    (folder / file).write_text(program)
    for name in beside:
        shutil.copy(CLIENTS / language / name, folder)
    build(compile_it, folder)

    def is_done():
        assert game.poll() in (None, 0), game.stdout.read()
        return until()

    launched = {"GAMEBOTS_ADDRESS": server.address, "GAMEBOTS_CLOCK": "lockstep", "GAMEBOTS_BOT": bot}
    with running(words_of(run), folder, **launched) as game:
        eventually(is_done)


@pytest.mark.parametrize("language", FIRST_BOTS)
def test_the_guides_first_bot_is_short_and_teaches(language, server, wire, tmp_path):
    def steps():
        return (wire.status_of("follower") or {}).get("steps", 0)

    before = steps()
    follow_the_guide(language, tmp_path, server, "follower", until=lambda: steps() > before + 60)


@pytest.mark.slow
@pytest.mark.parametrize("language", FIRST_BOTS)
def test_the_guides_first_bot_learns(language, server, wire, tmp_path):
    bot = f"follower-{language}"

    def has_learned():
        if session := wire.hello(bot, observation={"size": 1}, learn=False).get("session"):
            left, right = wire.ask("state", session=session, ids=[0, 1], obs=[[-150], [150]])["actions"]
            wire.ask("bye", session=session)
            return left[0] < -0.5 and right[0] > 0.5

    follow_the_guide(language, tmp_path, server, bot, until=has_learned)


def test_the_godot_files_parse_as_godot_4():
    from gdtoolkit.parser import parser

    scripts = [parser.parse(path.read_text()) for path in (CLIENTS / "godot").glob("*.gd")]
    assert len(scripts) == 2


@pytest.fixture(scope="module")
def bridge(tmp_path_factory):
    arguments = "--websocket", "--websocket-port", "0", "--origin", "HTTPS://Games.example:443/"
    with RunningServer(tmp_path_factory.mktemp("home"), *arguments) as server:
        yield server.process.stdout.readline().split()[-1]


def test_the_canvas_example_learns_in_chromium(bridge, tmp_path):
    chromium = words_of(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --enable-logging=stderr --remote-debugging-port=0"
    )
    chromium += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=CLIENTS / "js")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        page = f"http://127.0.0.1:{site.server_port}/?lockstep&address={bridge}"

        def play(learn, rounds):
            profile = f"--user-data-dir={tempfile.mkdtemp(dir=tmp_path)}"
            return scores_of([*chromium, profile, page + "&frozen" * (not learn)], tmp_path, rounds)

        assert_learns(play)
        site.shutdown()


@pytest.mark.parametrize(
    "origin", [None, "http://localhost:8000", "http://127.0.0.1", "https://[::1]:3", "https://games.example"]
)
def test_local_and_listed_pages_get_replies(bridge, origin):
    with connect(bridge, origin=origin, proxy=None) as page:
        page.send(b"\xc1")
        assert msgpack.unpackb(page.recv())["code"] == "bad_frame"
        page.send(msgpack.packb({"type": "status", "seq": 7}))
        assert msgpack.unpackb(page.recv()).items() >= {"type": "status", "seq": 7}.items()


@pytest.mark.parametrize(
    "origin", ["null", "https://other.example", "http://games.example", "http://localhost.other.example"]
)
def test_other_pages_are_refused(bridge, origin):
    with pytest.raises(InvalidStatus, match="403"), connect(bridge, origin=origin, proxy=None):
        pass


def test_a_text_message_is_told_what_to_send(bridge):
    with connect(bridge, proxy=None) as page, pytest.raises(ConnectionClosed, match="binary"):
        page.send("{}")
        page.recv()


def test_a_page_is_cut_off_when_its_server_is_lost(tmp_path):
    context = zmq.Context()
    server, pages = context.socket(zmq.ROUTER), Bridge(0, [])
    address = f"tcp://127.0.0.1:{server.bind_to_random_port('tcp://127.0.0.1')}"
    with pages.leading_to(address, tmp_path), connect(pages.address, proxy=None) as page:
        page.send(b"anybody?")
        assert server.recv_multipart()[-1] == b"anybody?"
        context.destroy(linger=0)
        with pytest.raises(ConnectionClosed):
            page.recv(PATIENCE)


def test_a_taken_port_is_named(bridge):
    port = bridge.rsplit(":", 1)[1]
    done = command(
        "serve", "--bind", "tcp://127.0.0.1:*", "--websocket", "--websocket-port", port, check=False
    )
    assert done.returncode == 1 and f"Cannot listen on port {port}" in done.stderr
