"""A bot's newest steps, on disk: two append-only files, of which the older is dropped in turn."""

from pathlib import Path

import numpy as np

from gamebots.arrays import Floats
from gamebots.errors import GamebotsError
from gamebots.files import move
from gamebots.steps import FOLLOWS, LIFE

_FORMAT = 1
_MAGIC = b"gbsteps\0"
_HEADER_BYTES = 16
_MOST_LIVES = 2**20


class Experience:
    def __init__(self, folder: Path, width: int, capacity: int, name: str = "experience") -> None:
        self._newer, self._older = folder / f"{name}.steps", folder / f"{name}.older.steps"
        self._width, self._capacity = width + 1, capacity  # a checksum ends each stored step
        self._header = _MAGIC + np.array([_FORMAT, width], "<u4").tobytes()
        self._unwritten: list[Floats] = []
        self._unwritten_count = 0

    def read(self) -> Floats:
        records = self._read(self._newer)
        if len(records) < self._capacity:
            records = np.concatenate([self._read(self._older), records])
        records = records[max(len(records) - self._capacity, 0) :]
        records, sums = records[:, :-1], records[:, -1].view(np.uint32)
        sound = (_checksums(records) == sums) & np.isfinite(records).all(axis=1)
        sound &= (records[:, LIFE] >= 0) & (records[:, LIFE] < _MOST_LIVES)
        records = records[sound]
        if not sound.all():
            records[:, FOLLOWS] = 0
        return records

    def append(self, records: Floats) -> None:
        if not self._capacity:
            return
        self._unwritten.append(records.copy())
        self._unwritten_count += len(records)
        if self._unwritten_count > 2 * self._capacity:  # steps outrun saving, or the disk is full
            self._unwritten = [np.concatenate(self._unwritten)[-self._capacity :]]
            self._unwritten_count = self._capacity

    def flush(self) -> None:
        if not self._unwritten:
            return
        stored = self._count(self._newer)
        if stored >= self._capacity:
            move(self._newer, self._older)
            stored = 0
        records = np.concatenate(self._unwritten)
        content = np.column_stack([records.view(np.uint32), _checksums(records)]).tobytes()
        end = _HEADER_BYTES + 4 * self._width * stored
        with self._newer.open("ab") as file:
            file.truncate(end if stored else 0)  # a crash may have left part of a step
            try:
                file.write((b"" if stored else self._header) + content)
                file.flush()
            except OSError:
                file.raw.truncate(end if stored else 0)
                raise
        self._unwritten, self._unwritten_count = [], 0

    def _count(self, path: Path) -> int:
        size = path.stat().st_size if path.exists() else 0
        return max(size - _HEADER_BYTES, 0) // (4 * self._width)

    def _read(self, path: Path) -> Floats:
        count = self._count(path)
        if not count:
            return np.zeros((0, self._width), np.float32)
        with path.open("rb") as file:
            if file.read(_HEADER_BYTES) != self._header:
                raise GamebotsError(
                    f"{path} is damaged, or is from another bot or a newer gamebots. Move it away, and the "
                    "bot will go on without those steps."
                )
            return np.fromfile(file, "<f4", count * self._width).reshape(count, self._width)


def _checksums(records: Floats) -> np.typing.NDArray[np.uint32]:
    """Plus one, since a power cut can leave a block of zeros."""
    return records.view(np.uint32).sum(axis=1, dtype=np.uint32) + np.uint32(1)
