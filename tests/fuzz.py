"""Fuzzes one parser with atheris (pip install atheris). An input that fails is left in the current folder.

python tests/fuzz.py frames|bots|maps|replays|experience|keys [-max_total_time=60]
"""

import sys
import tempfile
from pathlib import Path

import atheris

# Not every module: numba cannot compile a function that has been instrumented.
PARSERS = [
    *(f"gamebots.{name}" for name in ("botfile", "protocol", "registry", "replay", "spaces")),
    *(
        f"gamebots_server.{name}"
        for name in ("access", "admission", "codec", "core", "experience", "hosting")
    ),
    "gamebots_games.arena.map_files",
]


def main():
    from fuzz_targets import TARGETS, examples

    for module in map(sys.modules.get, PARSERS):
        owners = [module, *(each for each in vars(module).values() if isinstance(each, type))]
        for function in (each for owner in owners for each in vars(owner).values()):
            function = getattr(function, "__func__", function)
            if hasattr(function, "__code__") and function.__module__ == module.__name__:
                atheris.instrument_func(function)

    target = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as name:
        folder, corpus = Path(name), Path(name, "corpus")
        corpus.mkdir()
        for number, example in enumerate(examples(target, folder)):
            (corpus / str(number)).write_bytes(example)
            target(example, folder)  # compiles
        options = ["-max_total_time=60", "-timeout=30", *sys.argv[2:]]
        atheris.Setup([sys.argv[0], str(corpus), *options], lambda data: target(data, folder))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
