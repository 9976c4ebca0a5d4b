"""start.py's decisions. `.ci/run` tries its real installation."""

import importlib.util
from pathlib import Path

import pytest


@pytest.fixture
def start(tmp_path):
    copy = tmp_path / "start.py"
    copy.write_bytes((Path(__file__).parents[1] / "start.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text("first", encoding="utf-8")
    (tmp_path / ".venv").mkdir()
    spec = importlib.util.spec_from_file_location("start", copy)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", "planexec_kit lab"),
        ("--fresh 03", "planexec_kit lab --fresh 03"),
        ("--version", "planexec_kit --version"),
        ("report a.csv", "planexec_kit report a.csv"),
        ("test -x", "pytest --numprocesses=logical --maxprocesses=4 --dist=loadfile -x"),
        ("test tests/plans", "pytest tests/plans"),
    ],
)
def test_what_is_run(start, words, expected):
    assert start.arguments_for(words.split()) == expected.split()


def test_it_installs_again_only_when_the_dependencies_change(start, capsys):
    start.succeeds = lambda *command, quiet=False: True
    start.install()
    start.install()
    assert capsys.readouterr().out.count("Installing") == 1
    (start.ROOT / "pyproject.toml").write_text("second", encoding="utf-8")
    start.install()
    assert capsys.readouterr().out.count("Installing") == 1


def test_the_site_extra_is_installed_once_and_only_for_its_command(start):
    asked = []
    start.succeeds = lambda *command, quiet=False: asked.extend(command) or True
    start.hand_over = lambda command: None
    for words in ("doctor", "site out", "doctor", "site out"):
        start.main(words.split())
    extras = [word.rpartition("[")[2] for word in map(str, asked) if word.endswith("]")]
    assert extras == ["test]", "test,site]"]


def test_a_failed_installation_is_explained_and_not_remembered(start):
    start.succeeds = lambda *command, quiet=False: "install" not in command
    with pytest.raises(SystemExit, match="run this command again"):
        start.install()
    assert not start.STAMP.exists()


def test_a_python_without_venv_is_explained(start):
    start.succeeds = lambda *command, quiet=False: False
    with pytest.raises(SystemExit, match="python3-venv"):
        start.install()
