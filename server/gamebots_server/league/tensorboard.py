"""TensorBoard logs of a league. They need tensorboardX."""

from pathlib import Path

from tensorboardX import SummaryWriter

from gamebots.botfile import Card
from gamebots_server.league.table import Member, Table


class Logs:
    def __init__(self, folder: Path) -> None:
        self._writer = SummaryWriter(str(folder))

    def add(self, table: Table, member: Member, card: Card) -> None:
        scalars = {
            "rating/latest": member.rating,
            "rating/best": table.members[table.best or member.name].rating,
            "training/recent_return": card.recent_return,
            "training/seconds": member.seconds,
        }
        scripts = [name for name in member.results if table.members[name].scripted]
        scalars |= {f"win_rate/{name.split(':', 1)[1]}": member.share(name) for name in scripts}
        for tag, value in scalars.items():
            if value is not None:
                self._writer.add_scalar(tag, value, member.steps)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
