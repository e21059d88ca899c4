"""Files that ship with gamebots."""

from pathlib import Path


def shipped_bot(name: str) -> Path:
    return Path(__file__).parent / "bots" / f"{name}.safetensors"
