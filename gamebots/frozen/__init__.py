"""What PyInstaller needs in order to build a game whose bot goes on learning."""

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent / "hooks")]
