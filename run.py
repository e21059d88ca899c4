"""Runs gamebots from a checkout, setting up .venv beside this file when needed.

python3 run.py play tennis     any gamebots command
python3 run.py test            the tests; further arguments go to pytest
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / "python"
VERSION = (ROOT / ".python-version").read_text().strip()  # the newest for which every extra has a build


def base_python() -> str:
    """That version if it is installed. A later one plays and trains, but may lack what the tests need."""
    if found := shutil.which(f"python{VERSION}"):
        return found
    if sys.version_info < tuple(map(int, VERSION.split("."))):
        sys.exit(f"gamebots needs Python {VERSION} or later, and this is {sys.version.split()[0]}.")
    return sys.executable


def set_up(extras: str) -> None:
    recipe = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT} {VERSION}".encode()
    stamp = ENVIRONMENT / f"installed-{extras}-{hashlib.sha256(recipe).hexdigest()[:16]}"
    if stamp.exists():
        return
    python = base_python()
    print(f"Setting up {ENVIRONMENT}. This happens once, and takes about a minute.", file=sys.stderr)
    made = ENVIRONMENT / f"made-for-{VERSION}"
    if not made.exists():
        if subprocess.call([python, "-m", "venv", "--clear", ENVIRONMENT], cwd=ROOT, stdout=sys.stderr):
            sys.exit("Python could not make an environment. On Debian and Ubuntu: apt install python3-venv")
        made.touch()
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]"]
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("Installing failed; pip's reason is above. Run this again to retry.")
    stamp.touch()


def main(arguments: "list[str]") -> int:
    if arguments[:1] == ["test"]:
        set_up("test")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", "-n", "2", *arguments[1:]]
    else:
        set_up("play,gym,plot")
        command = [str(SCRIPTS / "gamebots"), *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # the command gets Ctrl-C too, and saves first
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
