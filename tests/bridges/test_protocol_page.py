import re
import socket
from pathlib import Path

from gamebots_server import codec
from server_support import PATIENCE

PAGE = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")
PRINTED_SESSION = b"e78692f9c83e56f8"


def test_the_worked_exchange_is_what_a_server_says(server):
    lines = re.findall(r"^([<>]) ([^#]*)#(.*)", PAGE.split("```hex")[1].split("```")[0], re.MULTILINE)
    session = None
    with (
        socket.create_connection(("127.0.0.1", int(server.address.rpartition(":")[2])), PATIENCE) as tcp,
        tcp.makefile("rb") as replies,
    ):
        for direction, digits, comment in lines:
            printed = bytes.fromhex(re.sub(r"00\*(\d+)", lambda run: "00" * int(run[1]), digits))
            if direction == ">":
                tcp.sendall(session if printed == PRINTED_SESSION else printed)
                continue
            came = replies.read(len(printed))
            if printed == PRINTED_SESSION:
                printed = session = session or came
            assert came == printed or "varies" in comment, comment
    assert came.endswith(b"bye\xa3seq\x04")


def test_the_page_names_every_request_and_field():
    for kind in codec.Request.__subclasses__():
        if kind is not codec.Unreadable:
            for name in (kind.__name__.lower(), *kind.__struct_fields__):
                assert f"`{name}`" in PAGE, name


def test_the_page_names_every_field_of_the_replies(wire):
    welcome = wire.hello("documented", skill=0.5)
    state = {"session": welcome["session"], "ids": [0, 1], "obs": [[0, 0], [float("nan"), 0]], "values": True}
    action, status = wire.ask("state", **state), wire.ask("status")
    bot = wire.status_of("documented")
    assert {"skill", "faults"} <= action.keys()
    for name in (*welcome, *action, *status, *bot, *bot["reply_ms"]):
        assert f"`{name}`" in PAGE, name
