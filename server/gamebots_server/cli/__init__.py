"""The `gamebots` command."""

import os

from gamebots_server import ONE_THREAD


def main() -> None:
    for name, value in ONE_THREAD.items():
        os.environ.setdefault(name, value)
    from gamebots_server.cli.app import run  # NumPy reads those variables as it loads

    run()
