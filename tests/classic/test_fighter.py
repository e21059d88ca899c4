import runpy
import sys
from pathlib import Path


def test_the_fighters_learn_their_styles(server, monkeypatch, capsys):
    monkeypatch.setenv("GAMEBOTS_ADDRESS", server.address)
    monkeypatch.setattr(sys, "argv", ["fighter.py", "--rounds", "25"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "fighter.py"), run_name="__main__")
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[2:]]
    lead, total = ({row[0]: float(row[1]) + sign * float(row[2]) for row in rows} for sign in (-1, 1))
    assert lead["aggressive"] > 0 > lead["random"]
    assert total["peaceable"] < 0.7 * total["random"]
