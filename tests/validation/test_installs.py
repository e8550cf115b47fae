"""Each way of installing the last commit runs both jobs outside the checkout. Needs a network."""

import json
import os
import subprocess
import sys

import pytest

import run

pytestmark = pytest.mark.slow

SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def call(*command, cwd):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(
        command, cwd=cwd, env=variables, stdout=subprocess.PIPE, check=True
    ).stdout


def clone(folder):
    call("git", "clone", "--quiet", run.ROOT, "clone", cwd=folder)
    return folder / "clone"


def install(requirement, folder):
    call(run.uv(), "venv", "--python", sys.executable, "env", cwd=folder)
    call(run.uv(), "pip", "install", "--python", "env", requirement, cwd=folder)
    return [folder / "env" / SCRIPTS / "fivesigma"]


def wheel(folder):
    call(run.uv(), "build", "--out-dir", "dist", clone(folder), cwd=folder)
    return install(next(folder.glob("dist/*.whl")), folder)


def git_url(folder):
    return install(f"git+{run.ROOT.as_uri()}", folder)


def launcher(folder):
    return [sys.executable, clone(folder) / "run.py"]


@pytest.mark.parametrize("way", [wheel, git_url, launcher])
def test_both_jobs_run(way, tmp_path):
    program = way(tmp_path)

    def answer(line):
        return json.loads(call(*program, *line.split(), "--json", cwd=tmp_path))

    count = answer("count --observed 25 --background 4 --uncertainty 2")
    assert round(count["answer"]["z"], 1) == 3.9

    counts = [100] * 30
    counts[14:17] = 140, 170, 140
    (tmp_path / "a.txt").write_text("".join(f"{x} {n}\n" for x, n in enumerate(counts, 100)))
    scan = answer("scan a.txt --width 1")
    assert scan["local"]["position"] == pytest.approx(115, abs=0.3)
    assert 5 < scan["global"]["z"] < scan["local"]["z"]
    # The examples' data must have been packed too.
    assert all("trusted" in answer(f"examples {name}") for name in answer("examples")["examples"])
