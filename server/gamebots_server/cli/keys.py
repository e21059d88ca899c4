"""gamebots keys"""

from typing import Annotated

import typer

from gamebots.client.keys import public_key, read_key
from gamebots_server.access import AllowList
from gamebots_server.cli.bots import shared
from gamebots_server.cli.common import HomeOption, JsonOption, show

app = typer.Typer(help="Show this home's key, and choose whose keys `serve --keys` allows.")


@app.callback(invoke_without_command=True)
def keys(context: typer.Context, home: HomeOption = None, as_json: JsonOption = False) -> None:
    if context.invoked_subcommand is None:
        list_keys(context, home, as_json)


@app.command("list")
def list_keys(context: typer.Context, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show this home's public key, and the keys that it allows."""
    stored, as_json = shared(context, home, as_json)
    own = public_key(stored.path).hex()
    allowed = [{"key": key.hex(), "name": name} for key, name in AllowList(stored.path).read().items()]
    lines = "".join(f"\n{entry['key']} {entry['name']}" for entry in allowed) or " none"
    show({"key": own, "allowed": allowed}, as_json, f"This home's key: {own}\nAllowed:{lines}")


@app.command()
def allow(
    context: typer.Context,
    key: Annotated[str, typer.Argument(help="What `gamebots keys` prints on the game's machine.")],
    name: Annotated[str, typer.Argument(help="Whose it is.")] = "",
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let a key play, teach and create every bot of this home."""
    stored, as_json = shared(context, home, as_json)
    allowed = read_key(key.strip())
    AllowList(stored.path).allow(allowed, name)
    show({"key": allowed.hex(), "name": name}, as_json, f"{name or 'That key'} is allowed.")


@app.command()
def revoke(
    context: typer.Context, key_or_name: str, home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """Shut a key out. A running server stops answering it within a second."""
    stored, as_json = shared(context, home, as_json)
    count = AllowList(stored.path).revoke(key_or_name)
    show({"revoked": count}, as_json, f"Revoked {count} key{'s' * (count > 1)}.")
