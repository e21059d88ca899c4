"""Fixtures for testing games and bots. pytest loads this in every run, so it imports nothing heavy."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from gamebots_server.testing import Lab, RunningServer


@pytest.fixture
def gamebots_home(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty home folder, which is the default one for the length of the test."""
    home = tmp_path_factory.mktemp("gamebots")
    monkeypatch.setenv("GAMEBOTS_HOME", str(home))
    for name in ("ADDRESS", "BOT", "SEED", "CLOCK", "LEARN"):
        monkeypatch.delenv(f"GAMEBOTS_{name}", raising=False)
    return home


@pytest.fixture
def gamebots_server(gamebots_home: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[RunningServer]:
    """A server for that home on a free port. GAMEBOTS_ADDRESS sends the game under test to it."""
    from gamebots_server.testing import running_server

    with running_server(gamebots_home) as server:
        monkeypatch.setenv("GAMEBOTS_ADDRESS", server.address)
        yield server


@pytest.fixture
def gamebots_lab(gamebots_home: Path) -> Lab:
    """Runs commands in that home, and asserts that a bot beats another or that a game is learnable."""
    from gamebots_server.testing import Lab

    return Lab(gamebots_home)
