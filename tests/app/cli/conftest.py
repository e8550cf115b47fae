import json
from typing import NamedTuple

import pytest

from app.catalogue import CATALOGUE
from app.cli.program import run
from tests.app.cli import survey


class Printed(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert (self.status, self.err) == (0, "")
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def complaint(self):
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1)
        return self.err


@pytest.fixture
def fivesigma(monkeypatch, capsys, tmp_path):
    """Runs a command line in a folder that holds bins.csv. The window only prints its file."""
    monkeypatch.setitem(CATALOGUE, "survey", survey.ENTRY)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bins.csv").write_text("low,high,count\n0,1,3\n1,2,0\n2,4,7\n")

    def call(line, *more):
        status = run([*line.split(), *more], lambda file: print(f"window {file}") or 7)
        return Printed(status, *capsys.readouterr())

    return call
