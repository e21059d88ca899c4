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
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from engine_support import CLIENTS, STRICT, build, environment, words_of
from server_support import RunningServer, command

EXAMPLES = {
    "c": (f"gcc -std=c99 {STRICT} catch.c -o catch", "./catch"),
    "csharp": ("mcs -langversion:4 -warnaserror Catch.cs Gamebots.cs", "mono Catch.exe"),
    "godot": ("", "godot3-server --fixed-fps 60"),
    "lua": ("", "love ."),
    "js": ("", "node catch.js"),
}


def scores_of(words, folder, rounds, **variables):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    said, scores = [], []
    with psutil.Popen(words, cwd=folder, env=environment(folder, **variables), **options) as game:
        try:
            while len(scores) < rounds and (line := game.stdout.readline()):
                said.append(line)
                scores += map(int, re.findall(r"caught (\d+) of 20", line))
        finally:
            for process in [*game.children(recursive=True), game] if game.poll() is None else []:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
    assert len(scores) == rounds, "".join(said)
    return scores


def assert_learns(play):
    """`play(learn, rounds)` gives catches in 20. Standing still gets about 3."""
    first = play(True, 4)[0]
    for _ in range(4):
        if (best := min(play(False, 2))) >= 16:
            break
        play(True, 4)
    assert first < 16 <= best


@pytest.mark.parametrize("language", EXAMPLES)
def test_the_example_learns(language, server, tmp_path):
    folder = shutil.copytree(CLIENTS / language, tmp_path / language)
    compile_it, run = EXAMPLES[language]
    build(compile_it, folder)
    launched = {"GAMEBOTS_ADDRESS": server.address, "GAMEBOTS_CLOCK": "lockstep", "GAMEBOTS_SEED": 0}
    assert_learns(
        lambda learn, rounds: scores_of(words_of(run), folder, rounds, GAMEBOTS_LEARN=int(learn), **launched)
    )


def test_the_godot_files_parse_as_godot_4():
    from gdtoolkit.parser import parser

    scripts = [parser.parse(path.read_text()) for path in (CLIENTS / "godot").glob("*.gd")]
    assert len(scripts) == 2


@pytest.fixture(scope="module")
def bridge(tmp_path_factory):
    arguments = "--websocket", "--websocket-port", "0", "--origin", "HTTPS://Games.example:443/"
    with RunningServer(tmp_path_factory.mktemp("home"), *arguments) as running:
        yield running.process.stdout.readline().split()[-1]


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


def test_a_taken_port_is_named(bridge):
    port = bridge.rsplit(":", 1)[1]
    done = command(
        "serve", "--bind", "tcp://127.0.0.1:*", "--websocket", "--websocket-port", port, check=False
    )
    assert done.returncode == 1 and f"Cannot listen on port {port}" in done.stderr
