"""What run.py decides. tests/validation/test_installs.py runs it for real."""

import pytest

import run


@pytest.fixture
def steps(tmp_path, monkeypatch):
    """The commands run to set up a checkout in a scratch folder."""
    commands = []

    def call(command, **_):
        commands.append(command)
        run.ENVIRONMENT.mkdir(exist_ok=True)
        run.PYTHON.touch()

    for name in ("uv.lock", "pyproject.toml"):
        (tmp_path / name).write_text("first")
    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setattr(run, "ENVIRONMENT", tmp_path / ".venv")
    monkeypatch.setattr(run, "PYTHON", tmp_path / ".venv" / "python")
    monkeypatch.setattr(run, "uv", lambda: "uv")
    monkeypatch.setattr(run, "_call", call)
    return commands


def test_set_up_is_repeated_only_for_a_new_lock_or_a_new_group(steps, capsys):
    run.set_up()
    run.set_up()
    assert len(steps) == 1
    run.set_up("dev")
    run.set_up("dev")
    run.set_up()
    assert len(steps) == 2
    (run.ROOT / "uv.lock").write_text("second")
    run.set_up()
    run.set_up("dev")
    assert ["--group=dev" in command for command in steps] == [False, True, False, True]
    assert capsys.readouterr().out == ""


def test_a_failed_set_up_says_so_and_is_tried_again(steps, monkeypatch):
    def offline():
        raise OSError("no network")

    with monkeypatch.context() as patch:
        patch.setattr(run, "uv", offline)
        with pytest.raises(SystemExit, match="The set-up failed: no network"):
            run.set_up()
    run.set_up()
    assert len(steps) == 1


def test_an_old_python_is_told_so(steps, monkeypatch):
    monkeypatch.setattr(run, "OLDEST_PYTHON", (4, 0))
    with pytest.raises(SystemExit, match=r"needs Python 3\.11 or later"):
        run.set_up()
