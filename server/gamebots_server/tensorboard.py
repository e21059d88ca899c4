"""Writes scalars for TensorBoard, if tensorboardX is installed."""

import contextlib
import importlib.util
import struct
import time
from collections.abc import Mapping
from pathlib import Path

FILE_BYTES = 2**20
FOLDER_BYTES = 16 * 2**20
MOST_FILES = 256  # each run starts one


class Logs:
    """It keeps no file open and starts no thread, unlike tensorboardX's own writer. Old files are deleted."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: Path | None = None

    @staticmethod
    def available() -> bool:
        return importlib.util.find_spec("tensorboardX") is not None

    def add(self, scalars: Mapping[str, float | None], step: int, when: float | None = None) -> None:
        if not self.available():
            return
        values = [{"tag": tag, "simple_value": value} for tag, value in scalars.items() if value is not None]
        # After a failed write the file may end in half a record, so the next one starts another.
        file, self._file = self._file, None
        with contextlib.suppress(OSError):  # a chart is not worth stopping for, and saving tells of the disk
            if file is None or file.stat().st_size >= FILE_BYTES:
                file = self._start_file()
            with file.open("ab") as events:
                events.write(_record(wall_time=when or time.time(), step=step, summary={"value": values}))
            self._file = file

    def _start_file(self) -> Path:
        self._folder.mkdir(exist_ok=True)
        kept = FILE_BYTES
        for count, old in enumerate(sorted(self._folder.glob("events.out.tfevents.*"), reverse=True), 2):
            kept += old.stat().st_size
            if kept > FOLDER_BYTES or count > MOST_FILES:
                old.unlink()
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        file = self._folder / f"events.out.tfevents.{seconds}.{nanoseconds:09}"  # read in the order of names
        file.write_bytes(_record(wall_time=seconds, file_version="brain.Event:2"))
        return file


def _record(**fields: object) -> bytes:
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.record_writer import masked_crc32c

    body = Event(**fields).SerializeToString()
    return b"".join(
        part + struct.pack("<I", masked_crc32c(part)) for part in (struct.pack("<Q", len(body)), body)
    )
