import errno
import io
import json
import os
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app import project as project_file
from app.catalogue import CATALOGUE
from app.project import NamedAnalysis, Project, load_project, save_project
from app.report import Convention
from engine.core.errors import InputError
from engine.core.probability import Sides
from engine.data.sample import Sample
from tests.app.cli import survey

PROJECT = Project((NamedAnalysis("First", survey.example()),), Convention(Sides.TWO, 3.0))
sharing_a_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setitem(CATALOGUE, "survey", survey.ENTRY)
    save_project(PROJECT, tmp_path / "work.fivesigma")
    return tmp_path / "work.fivesigma"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members.pop("project.json"))
    change(index, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {"project.json": json.dumps(index), **members}.items():
            archive.writestr(name, content)


@sharing_a_folder
@given(st.text(), st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_any_name_and_numbers_come_back_exactly(path, name, numbers):
    spec = survey.example().edited(
        {"control": Sample(values=numbers), "pedestal_shift": numbers[0]}
    )
    project = Project((NamedAnalysis(name, spec), *PROJECT.analyses), PROJECT.convention)
    save_project(project, path)
    loaded = load_project(path)
    assert loaded == project
    assert loaded.analyses[0].spec.control.values.tolist() == numbers


def test_data_shared_by_analyses_are_stored_once(path):
    save_project(Project(PROJECT.analyses * 3), path)
    with zipfile.ZipFile(path) as archive:
        assert sum(name.endswith(".npy") for name in archive.namelist()) == 3  # lows, highs, counts


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        save_project(Project(()), path)
    assert load_project(path) == PROJECT
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="links and modes are POSIX")
def test_saving_keeps_a_link_and_a_private_mode(path):
    path.chmod(0o600)
    (link := path.with_name("link.fivesigma")).symlink_to(path)
    save_project(Project(()), link)
    assert link.is_symlink()
    assert (load_project(path), path.stat().st_mode & 0o777) == (Project(()), 0o600)


def test_unusable_paths(path):
    with pytest.raises(InputError, match="folder does not exist"):
        save_project(PROJECT, path.parent / "no" / "a.fivesigma")
    with pytest.raises(InputError, match="is a folder"):
        save_project(PROJECT, path.parent)
    with pytest.raises(InputError, match="No such file"):
        load_project(path.parent / "gone.fivesigma")


def pickled(_, members):
    np.save(stream := io.BytesIO(), np.array([{}]), allow_pickle=True)
    members[next(iter(members))] = stream.getvalue()


def first_spec(index):
    return index["analyses"][0]["spec"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda index, _: index.update(format=2, other=1), "newer FiveSigma, in format 2"),
        (lambda index, _: index.pop("analyses"), "damaged.*analyses"),
        (lambda index, _: index.update(discovery_sigma=-1), "damaged.*discovery_sigma"),
        (lambda index, _: first_spec(index).update(kind="oracle"), "the kind 'oracle'"),
        (lambda index, _: first_spec(index).update(range="2:1"), "in 'First', range"),
        (lambda index, _: first_spec(index)["data"].update(lows={}), "in 'First'"),
        (lambda _, members: members.popitem(), "array .* is missing"),
        (pickled, "damaged"),
    ],
)
def test_a_project_that_cannot_be_opened_whole_says_why(path, change, cause):
    rewrite(path, change)
    with pytest.raises(InputError, match=cause):
        load_project(path)


def test_a_damaged_byte_is_reported_or_harmless(path):
    whole = path.read_bytes()
    for place in range(0, len(whole), 3):
        flipped = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        for content in (flipped, whole[:place]):
            path.write_bytes(content)
            try:
                loaded = load_project(path)
            except InputError:
                continue
            assert loaded == PROJECT


def test_the_size_limit_holds_for_saving_and_opening(path, monkeypatch):
    before = path.read_bytes()
    monkeypatch.setattr(project_file, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        load_project(path)
    with pytest.raises(InputError, match="too large"):
        save_project(PROJECT, path)
    assert path.read_bytes() == before
