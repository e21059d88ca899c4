import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamebots.errors import GamebotsError
from gamebots_games.arena import ArenaOptions, state
from gamebots_games.arena.map_files import SHIPPED, load_map, map_text, parse_map
from gamebots_games.arena.matches import Deathmatch

SMALL = "; Café\n#######\n#S...H#\n#A.X.S#\n#######\n"


@pytest.mark.parametrize("name", ["courtyard", "Depot", "foundry"])
def test_scripts_find_their_way_round_each_shipped_map(name):
    game = Deathmatch(1, ArenaOptions(players=8, map=name))
    game.scripts[:] = 2
    while not game.over[0]:
        game.step(np.zeros((8, 5)))
    assert game.tallies[:, state.KILLS].min() > 0
    assert len(SHIPPED) == 3


@given(seed=st.integers(0, 2**62), players=st.integers(2, 8))
def test_a_generated_map_passes_every_check_on_a_written_one(seed, players):
    game = Deathmatch(1, ArenaOptions(players=players))
    game.reset([seed])
    assert (parse_map(map_text(game.maps[0]), players) == game.maps[0]).all()
    assert set(game.items["kind"][0]) == {state.HEALTH, state.AMMO}


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.encode("utf-8-sig"),
        SMALL.encode("cp1252"),
        SMALL.replace("\n", "\r\n").encode(),
        SMALL.replace("\n", " \t\n\n    ").encode(),
        SMALL.replace("H#", "H#  ; the only health").encode(),
        SMALL.replace("...", "\u2026").encode(),
        SMALL.lower().rstrip().encode(),
    ],
)
def test_a_map_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "My Map.txt").write_bytes(saved)
    assert map_text(load_map(str(tmp_path / "My Map.txt"), 2)) == SMALL.partition("\n")[2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("#A.X", "#A.?", r"line 4, column 4: '\?' is not a tile"),
        ("#A.X", "  #A X", "line 4, column 5: ' ' is not a tile"),
        ("#A.X", "#AX", "line 4, column 7: this row has 6 tiles, and the first has 7"),
        ("H#", "H.", "line 3, column 7: the map's edge is open"),
        ("S...H", "S.#.H", "line 3, column 5: there is no way here"),
        ("#S...", "#....", "has 1 spawn points"),
        ("Café\n", "\n" + "#" * 101, "line 2, column 101: a map has at most 100"),
        (SMALL, "; nothing\n", "holds no map"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, message):
    with pytest.raises(GamebotsError, match=message):
        parse_map(SMALL.replace(old, new), 2)


def test_a_missing_map_or_a_folder_is_refused(tmp_path):
    with pytest.raises(GamebotsError, match="Did you mean 'foundry'"):
        load_map("foundery", 2)
    with pytest.raises(GamebotsError, match="Cannot read the map"):
        load_map(str(tmp_path), 2)


@given(rows=st.lists(st.text("S.....#XHA", min_size=4, max_size=4), max_size=4))
def test_any_map_is_refused_or_can_be_played(tmp_path, rows):
    (tmp_path / "map.txt").write_text(
        "\n".join(["######", "#SS..X", *(f"#{row}#" for row in rows), "######"])
    )
    try:
        game = Deathmatch(1, ArenaOptions(players=2, map=str(tmp_path / "map.txt"), seconds=5))
    except GamebotsError as error:
        assert "no way here" in str(error)
        return
    game.scripts[:] = 0, 3
    while not game.over[0]:
        game.step(np.zeros((2, 5)))
        assert np.isfinite(game.frame.obs).all()
