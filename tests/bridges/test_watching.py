"""The dashboard, and the logs for TensorBoard."""

import io
import os
import re
import struct
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import RecordWriter

from gamebots_server import tensorboard
from gamebots_server.cli.dashboard import Dashboard
from server_support import GAMEBOTS, eventually

AWKWARD = '[bold]"größe"[/] :smile: ../\x1b[2J'


def events_in(folder):
    events = []
    for file in sorted(folder.glob("events.out.tfevents.*")):
        data, at = file.read_bytes(), 0
        while at < len(data):
            (size,) = struct.unpack_from("<Q", data, at)
            events.append(Event.FromString(data[at + 12 : at + 12 + size]))
            at += size + 16
    return events


def scalars_in(folder):
    return [
        (event.step, {value.tag: value.simple_value for value in event.summary.value})
        for event in events_in(folder)
        if event.summary.value
    ]


def test_an_attached_game_shows_in_tensorboard_and_on_the_dashboard(server, wire):
    action = {"low": [-1, 0], "high": [1, 8], "names": [AWKWARD, "gas"]}
    session = wire.hello("watched", action=action, parts=["kill", AWKWARD], clock="lockstep")["session"]

    def play_lives(kill):
        """Ten lives of ten steps, with the gas at a bound for three of them."""
        for row in range(11):
            columns = {"parts": [kill, -0.5], "applied": [0, 8 if row < 4 else 4], "terminated": row == 10}
            columns = {name: [cell] * 10 for name, cell in (columns | {"obs": [row, 0]}).items()}
            wire.ask("state", session=session, ids=list(range(10)), **columns)

    watch = [GAMEBOTS, "status", "--watch", "--home", server.home]
    terminal = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm", "LINES": "200", "PYTHONUTF8": "1"}
    with subprocess.Popen(watch, stdout=subprocess.PIPE, env=terminal, encoding="utf-8") as dashboard:
        try:
            for wanted in (100, 200):
                play_lives(kill=2)
                shown = (re.sub(r"\x1b\[[\d;?]*\w", "", line) for line in dashboard.stdout)
                row = rf"watched +1 +{wanted} +[\d,]+ +[\d,]+ +0 +[\d.]+ +[\d.]+ +15\b"
                assert any(re.search(row, line) for line in shown)
        finally:
            dashboard.terminate()
        assert "watched" in dashboard.communicate()[0]
    wire.ask("bye", session=session, save=True)
    step, scalars = eventually(lambda: scalars_in(server.home / "bots/watched/tensorboard"))[-1]
    wanted = {"reward/return": 15, "reward/per_step": 1.5, "parts/kill": 2, f"parts/{AWKWARD}": -0.5}
    assert step == 200
    assert scalars == pytest.approx(wanted | {f"at_bounds/0 {AWKWARD}": 0, "at_bounds/1 gas": 0.3})


def test_logs_are_framed_as_tensorboardx_frames_them_and_stay_small(tmp_path, monkeypatch):
    monkeypatch.setattr(tensorboard, "FILE_BYTES", 500)
    monkeypatch.setattr(tensorboard, "FOLDER_BYTES", 2000)
    folder = tmp_path / "logs"
    logs = tensorboard.Logs(folder)
    for step in range(200):
        logs.add({"a": step / 2, "absent": None}, step)
    kept = scalars_in(folder)
    assert 20 < len(kept) < 60 and kept == [(step, {"a": step / 2}) for step in range(200 - len(kept), 200)]
    theirs = RecordWriter(str(tmp_path / "theirs"))
    for event in events_in(folder):
        theirs.write(event.SerializeToString())
    theirs.close()
    assert (tmp_path / "theirs").read_bytes() == b"".join(
        map(type(folder).read_bytes, sorted(folder.iterdir()))
    )


def test_logs_that_cannot_be_written_stop_nothing(tmp_path):
    (folder := tmp_path / "logs").write_text("in the way")
    logs = tensorboard.Logs(folder)
    logs.add({"a": 1}, 1)
    folder.unlink()
    logs.add({"a": 2}, 2)
    assert scalars_in(folder) == [(2, {"a": 2})]


def summary(name, steps, recent, **more):
    counts = {"steps": steps, "updates": 7, "dropped": 3, "sessions": 1}
    return {"name": name, "learner": "auto", "recent_return": recent, "returns": [0, 1], **counts, **more}


def drawn(dashboard, width=80, height=24, encoding="utf-8"):
    file = io.TextIOWrapper(io.BytesIO(), encoding, newline="\n")
    Console(file=file, width=width, height=height).print(dashboard)
    return file.buffer.getvalue().decode(encoding)


def test_a_rising_return_is_drawn_rising_and_errors_stay_text():
    dashboard = Dashboard()
    for second in range(3000):
        failing = summary("b", 5, None, restarts=2, error=AWKWARD)
        damaged = {"name": "c", "error": "cut short"}
        dashboard.note("Server", [summary("a", 20 * second, second / 2999), failing, damaged], second)
    text = drawn(dashboard)
    assert re.search(r"\na +1 +59,980 +20 +7 +3 +- +- +1\s", text) and "c: cut short" in text
    assert r"""b: Its learner has failed 2 time(s). [bold]"größe"[/] :smile: ../\x1b[2J""" in text
    *_, top, _, _, _, _, _, _, _, _, bottom, axis = text.splitlines()
    assert re.fullmatch(r" +1 +[▁-█]+█", top) and re.fullmatch(r" +0 ▁[▂-█]+█", bottom)
    assert axis.split() == ["0", "59,980", "steps"]
    assert drawn(dashboard, width=36).splitlines()[2].split() == ["a", "59,980", "3", "1"]
    dashboard.note("Server", [summary("a", 10, 0.5)], 3000)  # after a reset
    assert "mean return" not in drawn(dashboard)


@settings(max_examples=25)
@given(
    st.lists(st.floats(width=32), min_size=2, max_size=5),
    st.integers(0, 40),
    st.integers(20, 200),
    st.integers(6, 60),
)
def test_the_dashboard_fits_any_window(returns, bots, width, height):
    dashboard = Dashboard()
    for second, recent in enumerate(returns):
        more = {"returns": returns, "reply_ms": {"median": 0.1, "p99": 1e3 * np.pi}, "error": "no " * 99}
        dashboard.note(
            "Server", [summary("b" * (n + 1), 2**40 + second, recent, **more) for n in range(bots)], second
        )
    lines = drawn(dashboard, width, height, "ascii").splitlines()
    assert len(lines) < height and max(map(cell_len, lines)) <= width
