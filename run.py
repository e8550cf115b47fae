"""Start FiveSigma from a checkout: `python3 run.py [ARGS]`.

The first start puts uv in .tools and the locked libraries in .venv. It needs Python and a network.
This file uses only the standard library, and no syntax that hides the message for an old Python.
"""

from __future__ import annotations

import os
import sys
import zlib
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)


def set_up(*groups: str) -> None:
    """Bring .venv up to the lock, with these dependency groups. Other packages in it are kept."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"FiveSigma needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    # The folder counts too: the environment points into it, so a moved checkout is set up again.
    recipe = [bytes(ROOT), *((ROOT / name).read_bytes() for name in ("uv.lock", "pyproject.toml"))]
    state = str(zlib.crc32(b"".join(recipe)))
    stamps = [ENVIRONMENT / f".synced-{group}" for group in ("main", *groups)]
    if PYTHON.exists() and all(each.exists() and each.read_text() == state for each in stamps):
        return
    print("Setting up FiveSigma's libraries. This is done once.", file=sys.stderr)
    try:
        command = [uv(), "sync", "--frozen", "--inexact", "--no-default-groups"]
        command += [f"--group={group}" for group in groups]
        command += [] if PYTHON.exists() else ["--python", sys.executable]
        _call(command, UV_PROJECT_ENVIRONMENT=str(ENVIRONMENT), VIRTUAL_ENV=str(ENVIRONMENT))
        for stamp in stamps:
            stamp.write_text(state)
    except OSError as error:
        sys.exit(
            f"The set-up failed: {error}\nIt needs a network connection, about 1 GB of disk, and"
            f" the right to write in {ROOT}. Run the same command to try again."
        )
    except KeyboardInterrupt:
        sys.exit("The set-up was stopped. Run the same command to go on.")


def uv() -> str:
    """The path of the locked version of uv, fetched if need be."""
    import tempfile

    version = _locked("uv")["version"]
    program = TOOLS / (f"uv-{version}" + (".exe" if os.name == "nt" else ""))
    if not program.exists():
        TOOLS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
            install = ["install", "--quiet", "--disable-pip-version-check", "--only-binary=:all:"]
            _call(
                [*_pip(Path(scratch)), *install, "--target", scratch, f"uv=={version}"],
                PIP_USER="0",
                PIP_REQUIRE_VIRTUALENV="0",
                PIP_ROOT_USER_ACTION="ignore",
            )
            next(Path(scratch).glob("*/uv.exe" if os.name == "nt" else "bin/uv")).replace(program)
    return str(program)


def _pip(scratch: Path) -> list[str]:
    """The command for pip. Debian's Python comes without it, but it runs from its own wheel."""
    import hashlib
    from importlib.util import find_spec
    from urllib.request import urlopen

    if find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    wheel = _locked("pip")["wheels"][0]
    with urlopen(wheel["url"], timeout=60) as response:
        content = response.read()
    if f"sha256:{hashlib.sha256(content).hexdigest()}" != wheel["hash"]:
        raise OSError("the download of pip does not match the lock file")
    (scratch / "pip.whl").write_bytes(content)
    return [sys.executable, str(scratch / "pip.whl" / "pip")]


def _locked(name: str) -> dict[str, Any]:
    import tomllib

    lock = tomllib.loads((ROOT / "uv.lock").read_text(encoding="utf-8"))
    packages: list[dict[str, Any]] = lock["package"]
    return next(package for package in packages if package["name"] == name)


def _call(command: list[str], **variables: str) -> None:
    """Run a step of the set-up. Standard input and output are kept for the program itself."""
    import subprocess

    environment = {**os.environ, **variables}
    if subprocess.call(
        command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr
    ):
        raise OSError("see the messages above")


def hand_over(*arguments: str) -> NoReturn:
    """Become the environment's Python. With -P, no app.py in the current folder hides ours."""
    command = [str(PYTHON), "-P", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # On Windows, exec would hand the prompt back at once and lose the exit status.
    import signal
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    set_up()
    hand_over("-m", "app.main", *sys.argv[1:])
