"""A server that asks for keys, and the relay that leads to it. All on loopback."""

import signal
import subprocess
import sys

import msgpack
import pytest
import zmq
from websockets.sync.client import connect as open_page

import gamebots
from gamebots import GamebotsError
from gamebots.client.connection import ask
from gamebots.client.keys import public_key, secret_key, split_address
from gamebots_server.access import AllowList
from gamebots_server.cli.serve import check_access
from gamebots_server.home import Home
from gamebots_server.sockets import router
from server_support import GAMEBOTS, RunningServer, Wire, command_here, eventually

STATUS = {"type": "status"}


@pytest.fixture(scope="module")
def friend(tmp_path_factory):
    return tmp_path_factory.mktemp("friend")


@pytest.fixture(scope="module")
def keyed(tmp_path_factory, friend):
    home = tmp_path_factory.mktemp("keyed")
    command_here(
        "keys", "allow", command_here("keys", "--home", friend)["key"], "Zoë's laptop", "--home", home
    )
    with RunningServer(home, "--keys") as running:
        yield running


def test_an_allowed_key_plays_and_so_does_the_servers_own_home(keyed, friend):
    with gamebots.connect("shared", 1, [-1], [1], address=keyed.address, home=friend) as bot:
        assert bot.connected
        with gamebots.connect("shared", 1, [-1], [1], home=keyed.home):
            bots = command_here("status", "--server", keyed.address, "--home", friend)["bots"]
    assert [entry["sessions"] for entry in bots if entry["name"] == "shared"] == [2]


def test_an_unlisted_key_gets_nothing_and_is_told_how_to_be_allowed(keyed, tmp_path):
    with pytest.raises(GamebotsError, match=f"keys allow {public_key(tmp_path).hex()}"):
        gamebots.connect("stranger", 1, [-1], [1], address=keyed.address, home=tmp_path)
    assert "stranger" not in Home(keyed.home).names()


@pytest.mark.parametrize("server_key", ["", "ab" * 32 + "@"])
def test_an_address_without_the_servers_key_gets_nothing(keyed, friend, server_key):
    address = split_address(keyed.address)[0].replace("//", f"//{server_key}")
    with pytest.raises(GamebotsError, match="with its key"):
        ask(address, STATUS, home=friend)


def test_a_key_is_allowed_and_revoked_while_the_server_runs(keyed, tmp_path):
    AllowList(keyed.home).allow(public_key(tmp_path), "Guest")
    with zmq.Context.instance().socket(zmq.DEALER) as socket:
        endpoint, socket.curve_serverkey = split_address(keyed.address)
        socket.curve_publickey, socket.curve_secretkey = public_key(tmp_path), secret_key(tmp_path)
        socket.linger = 0
        socket.connect(endpoint)

        def is_answered(milliseconds):
            socket.send(msgpack.packb(STATUS))
            return bool(socket.poll(milliseconds) and socket.recv())

        assert is_answered(60_000)
        AllowList(keyed.home).revoke("guest")
        with pytest.raises(GamebotsError, match="does not allow"):
            ask(keyed.address, STATUS, home=tmp_path)
        assert not is_answered(300)


def test_the_relay_carries_plain_and_browser_games_through_a_restart(keyed, friend):
    relay = [GAMEBOTS, "relay", keyed.address, "--bind", "tcp://127.0.0.1:*", "--home", friend]
    with subprocess.Popen(
        [*relay, "--websocket", "--websocket-port", "0"], stdout=subprocess.PIPE
    ) as process:
        try:
            plain, browser = (process.stdout.readline().split()[-1].decode() for _ in range(2))
            with Wire(plain) as wire, open_page(browser, proxy=None) as page:
                session = wire.hello("relayed")["session"]
                page.send(
                    msgpack.packb({"type": "state", "seq": 1, "session": session, "ids": [], "obs": []})
                )
                assert msgpack.unpackb(page.recv())["type"] == "action"
                with gamebots.connect("relayed", 2, [-1], [1], address=plain) as bot:
                    keyed.stop(signal.SIGTERM)
                    eventually(lambda: page.close_code)
                    keyed.start()
                    eventually(lambda: bot.act([0, 0]) is None or bot.steps > 0)
        finally:
            process.terminate()


@pytest.mark.parametrize("address", ["tcp://0.0.0.0:1", "tcp://*:1", "tcp://[::]:1", "tcp://192.0.2.1:1"])
def test_an_address_beyond_loopback_needs_keys(address, tmp_path):
    """Only the check is called: nothing is bound."""
    with pytest.raises(GamebotsError, match="--keys"):
        check_access(address, False, Home(tmp_path))
    with pytest.raises(GamebotsError, match="--keys"):
        router(None, address)
    with pytest.raises(GamebotsError, match="keys allow"):
        check_access(address, True, Home(tmp_path))
    AllowList(tmp_path).allow(bytes(32), "")
    check_access(address, True, Home(tmp_path))


@pytest.mark.parametrize(
    "address", ["tcp://eth0:1", "5757", "tcp://127.0.0.1:65536", "tcp://1.2:3", "ipc://a"]
)
def test_what_is_no_address_is_refused(address, tmp_path):
    with pytest.raises(GamebotsError, match=r"like tcp://127\.0\.0\.1"):
        check_access(address, True, Home(tmp_path))


def test_the_list_may_be_edited_by_hand(tmp_path):
    listed, ann, bob = AllowList(tmp_path), b"\xaa" * 32, b"\xbb" * 32
    listed.allow(ann, "Ann")
    text = f"\ufeff# The team\r\n\r\n  {ann.hex().upper()}\tAnn  \r\n{bob.hex()} Bob B # on loan\r\n"
    listed.path.write_bytes(text.encode())
    assert listed.read() == {ann: "Ann", bob: "Bob B"}
    listed.revoke("ANN")
    assert listed.read() == {bob: "Bob B"} and "# The team" in listed.path.read_text()
    with pytest.raises(GamebotsError, match="control characters"):
        listed.allow(ann, f"Ann\n{'cc' * 32}")
    listed.path.write_text(f"{ann.hex()}\n{bob.hex()[1:]} Bob")
    with pytest.raises(GamebotsError, match="line 2"):
        listed.read()


@pytest.mark.skipif(sys.platform == "win32", reason="has no such modes")
def test_only_its_owner_can_read_the_secret(friend):
    public_key(friend)
    assert (friend / "keys" / "secret.json").stat().st_mode & 0o077 == 0
