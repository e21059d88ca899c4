import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "vizdoom_defend.py"


@pytest.mark.slow
def test_the_doom_example_beats_random_play(tmp_path, monkeypatch):
    pytest.importorskip("vizdoom")
    monkeypatch.setenv("GAMEBOTS_HOME", str(tmp_path))
    monkeypatch.setenv("GAMEBOTS_SEED", "0")
    said = subprocess.check_output([sys.executable, EXAMPLE, "--seconds", "30"], text=True)
    assert float(said.split()[-1]) > 2  # random play scores under 1
