import os

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from gamebots import GamebotsError, Spaces
from gamebots.botfile import StoredBot, read_bot, write_bot
from gamebots_server.experience import Experience

SPACES = Spaces(size=2, low=(-1.0,), high=(1.0,), choices=(2,), observation_low=(None, 0.0))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "bot.safetensors"
    write_bot(path, StoredBot.blank(SPACES, "auto", {"hidden": 16, "history": 2}, 1))
    return path


def test_a_bot_reads_back_whole(saved):
    bot, made = read_bot(saved), StoredBot.blank(SPACES, "auto", {"hidden": 16, "history": 2}, 1)
    assert bot.card == made.card
    np.testing.assert_equal((bot.policy.tensors, bot.state), (made.policy.tensors, made.state))


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_flipped_file_is_refused_by_name(saved, where, cut):
    content = bytearray(saved.read_bytes())
    at = int(where * len(content))
    content[at] ^= 0x41
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content[:at] if cut else content)
    with pytest.raises(GamebotsError, match="damaged"):
        read_bot(damaged)


def test_a_tensor_of_the_wrong_shape_never_reaches_a_kernel(saved, tmp_path):
    bot = read_bot(saved)
    bot.policy.tensors["moments"] = np.zeros((4, 999))
    write_bot(tmp_path / "wrong", bot)
    with pytest.raises(GamebotsError, match=r"policy\.moments"):
        read_bot(tmp_path / "wrong")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    safetensors.numpy.save_file({}, tmp_path / "newer", {"gamebots": "99"})
    with pytest.raises(GamebotsError, match="Upgrade"):
        read_bot(tmp_path / "newer")


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError):
        write_bot(saved, StoredBot.blank(SPACES, "auto", {}, 2))
    assert saved.read_bytes() == before


@given(st.lists(st.tuples(st.integers(1, 30), st.booleans(), st.booleans()), min_size=1, max_size=12))
def test_experience_keeps_the_newest_steps_in_bounded_room(tmp_path_factory, appends):
    folder = tmp_path_factory.mktemp("experience")
    log, total = Experience(folder, 8, capacity=10), 0
    for count, flush, tear in appends:
        log.append(np.arange(total, total + count, dtype=np.float32).repeat(8).reshape(count, 8))
        total += count
        if flush:
            log.flush()
        if flush and tear:
            with (folder / "experience.steps").open("ab") as file:
                file.write(b"torn")
    log.flush()
    assert Experience(folder, 8, 10).read()[:, 7].tolist() == list(range(total))[-10:]
    assert sum(file.stat().st_size for file in folder.iterdir()) < 2 * (30 * 36 + 20)
