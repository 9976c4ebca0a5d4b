import os
import subprocess
import sys

import pytest

from planexec_kit.cli import COMMANDS, lab, main
from planexec_kit.errors import KitError


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: planexec {command}")


def test_no_command_lists_them(capsys):
    assert main([]) == 0
    assert set(COMMANDS) <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize("words", [["labs"], ["lab", "--port", "70000"], ["export"], ["--wat"]])
def test_a_wrong_argument_is_one_line(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    [line] = capsys.readouterr().err.splitlines()
    assert "--help" in line


@pytest.mark.parametrize(
    ("error", "status", "line"),
    [
        (KitError("No such plan.\n  Try again."), 1, "planexec: No such plan. Try again.\n"),
        (PermissionError(13, "Not allowed", "a.csv"), 1, "planexec: a.csv: Not allowed\n"),
        (KeyboardInterrupt(), 130, "planexec: Interrupted.\n"),
    ],
)
def test_a_failure_is_one_line(error, status, line, monkeypatch, capsys):
    def fail(args):
        raise error

    monkeypatch.setattr(lab, "main", fail)
    assert main(["lab"]) == status
    assert capsys.readouterr().err == line


def planexec(*words, **options):
    return subprocess.run([sys.executable, "-m", "planexec_kit", *words], check=False, **options)


def test_a_console_that_lacks_the_characters(tmp_path):
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = planexec("lab", tmp_path / "講座", "--no-launch", env=env, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"\u8b1b\u5ea7" in done.stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another OSError")
def test_a_closed_pipe_is_one_line():
    reader, writer = os.pipe()
    os.close(reader)
    done = planexec("--version", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, len(done.stderr.splitlines())) == (141, 1)


def test_only_the_chosen_command_is_imported(tmp_path):
    code = "import sys; from planexec_kit.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "lab", tmp_path, "--no-launch"]
    modules = set(subprocess.check_output(command).decode(errors="replace").split())
    assert "planexec_kit.cli.lab" in modules
    assert not modules & {"planexec_kit.cli.grade", "jupyterlab", "matplotlib", "openai"}
