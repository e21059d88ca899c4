"""Runs gamebots from a checkout, setting up .venv beside this file when needed.

python3 run.py play tennis     any gamebots command
python3 run.py test            the tests; further arguments go to pytest
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / "python"


def set_up(extras: str) -> None:
    recipe = (ROOT / "pyproject.toml").read_bytes() + str(ROOT).encode()
    stamp = ENVIRONMENT / f"installed-{extras}-{hashlib.sha256(recipe).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Setting up {ENVIRONMENT}. This happens once, and takes about a minute.", file=sys.stderr)
    if subprocess.call([sys.executable, "-m", "venv", ENVIRONMENT], stdout=sys.stderr):
        sys.exit("Python could not make an environment. On Debian and Ubuntu: apt install python3-venv")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]"]
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("Installing failed; pip's reason is above. Run this again to retry.")
    stamp.touch()


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"gamebots needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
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
