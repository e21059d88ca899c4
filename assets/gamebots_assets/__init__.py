"""Files that ship with gamebots."""

from pathlib import Path

_BOTS = Path(__file__).parent / "bots"
CLASSIC_TABLES = _BOTS / "arena-classic.npz"


def shipped_bot(name: str) -> Path:
    return _BOTS / f"{name}.safetensors"


def characters(shipped: Path | None) -> dict[str, Path]:
    """Those that lie beside a game's shipped bot, as GAME.CHARACTER.safetensors."""
    files = sorted(shipped.parent.glob(f"{shipped.stem}.*{shipped.suffix}")) if shipped else []
    return {Path(file.stem).suffix[1:]: file for file in files}
