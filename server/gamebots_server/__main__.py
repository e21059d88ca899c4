"""The server that `gamebots.connect` starts for a home folder. It stays for as long as games do."""

import contextlib
import os
import sys

from gamebots_server import ONE_THREAD


def main() -> None:
    os.environ.update(ONE_THREAD)  # before NumPy loads
    from gamebots_server.home import Home
    from gamebots_server.server import Server

    server = Server(Home(sys.argv[1]), "tcp://127.0.0.1:*")

    def tell_the_starter() -> None:
        with contextlib.suppress(OSError):
            os.write(1, f"\n{server.address}\n".encode())
        os.dup2(2, 1)  # the starter may go first

    server.run(while_games=True, on_ready=tell_the_starter)


if __name__ == "__main__":
    main()
