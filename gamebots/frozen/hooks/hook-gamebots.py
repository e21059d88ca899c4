"""Adds the server and the learners, which a game reaches only by name."""

from importlib.metadata import entry_points

from PyInstaller.utils.hooks import copy_metadata

_learners = entry_points(group="gamebots.learners")

hiddenimports = ["gamebots_server.__main__", "gamebots_server.learner_main"]
hiddenimports += [entry.module for entry in _learners]
_owners = {entry.dist.name for entry in _learners if entry.dist}
datas = [data for owner in _owners for data in copy_metadata(owner)]
# As source files, which numba's cache is keyed on.
module_collection_mode = dict.fromkeys(
    ["gamebots", "gamebots_server", *(entry.module.partition(".")[0] for entry in _learners)], "py"
)
