"""The server that `gamebots.connect` starts for a home folder. It stays for as long as games do."""

import sys

from gamebots_server.home import Home
from gamebots_server.server import Server

if __name__ == "__main__":
    Server(Home(sys.argv[1]), "tcp://127.0.0.1:*").run(while_games=True)
