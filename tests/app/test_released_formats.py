"""format_1.fivesigma holds every kind of analysis as 0.1.0 saved it. It is never rewritten."""

import json
import zipfile
from pathlib import Path

from app.project import load_project

FILE = Path(__file__).with_name("format_1.fivesigma")


def contains(new, old):
    """Later versions may add inputs, but not lose or change one."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


def test_format_1_opens_whole():
    with zipfile.ZipFile(FILE) as archive:
        stored = json.loads(archive.read("project.json"))["analyses"]
    project = load_project(FILE)
    # Arrays are written as digests of their contents, so these compare the data too.
    loaded = [
        {"name": each.name, "spec": each.spec.model_dump(mode="json", context={})}
        for each in project.analyses
    ]
    assert contains(loaded, stored)
    assert (project.convention.sides, project.convention.discovery_sigma) == ("two-sided", 4.5)
