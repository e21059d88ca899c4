"""A bot's newest steps, on disk: two append-only files, of which the older is dropped in turn."""

from pathlib import Path

import numpy as np

from gamebots.arrays import Floats
from gamebots.errors import GamebotsError
from gamebots.steps import FOLLOWS, LIFE

_FORMAT = 1
_MAGIC = b"gbsteps\0"
_HEADER_BYTES = 16
_MOST_LIVES = 2**20


class Experience:
    def __init__(self, folder: Path, width: int, capacity: int) -> None:
        self._newer, self._older = folder / "experience.steps", folder / "experience.older.steps"
        self._width, self._capacity = width, capacity
        self._header = _MAGIC + np.array([_FORMAT, width], "<u4").tobytes()
        self._unwritten: list[Floats] = []
        self._unwritten_count = 0

    def read(self) -> Floats:
        records = self._read(self._newer)
        if len(records) < self._capacity:
            records = np.concatenate([self._read(self._older), records])
        records = records[max(len(records) - self._capacity, 0) :]
        sound = np.isfinite(records).all(axis=1) & (records[:, LIFE] >= 0) & (records[:, LIFE] < _MOST_LIVES)
        if not sound.all():
            records = records[sound]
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
            self._newer.replace(self._older)
            stored = 0
        end = _HEADER_BYTES + 4 * self._width * stored
        with self._newer.open("ab") as file:
            file.truncate(end if stored else 0)  # a crash may have left part of a step
            try:
                file.write((b"" if stored else self._header) + b"".join(map(bytes, self._unwritten)))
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
