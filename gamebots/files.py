"""Writing a file so that a crash or a full disk cannot cost what it held."""

import contextlib
import os
import time
from pathlib import Path

_READER_SECONDS = 2.0


def replace_file(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Whatever happens, `path` holds all of the old content or all of the new. It has one writer."""
    draft = path.with_name(f"{path.name}.draft")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise


def move(source: Path, target: Path) -> None:
    """Windows refuses while anybody has either open, as `status` or a virus scanner may for a moment."""
    give_up = time.monotonic() + _READER_SECONDS
    while time.monotonic() < give_up:
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.02)
    source.replace(target)
