"""What a notebook can reach while it is marked. The key, the home and the listeners are made up.

Each attempt is also made under --unconfined, where it must work, or else it would prove nothing.
"""

import csv
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from planexec_kit.cli import main

ROOT = Path(__file__).parents[3]
KEY = "made-up-key-4711"
OPEN = """import os, socket
from pathlib import Path
from planexec_kit.course.exercises import open_exercise
exercise = open_exercise("probe")"""
CHECKS = """from planexec_kit.course.exercises import Task
TASKS = [Task("show", [f"got_{{n}}"], lambda got: f"Got {{got!r}}") for n in range({count})]"""
SECRETS = {
    "the home folder": "key.txt",
    "the checkout's settings": "kit/.env",
    "the checkout's history": "kit/.git/config",
    "the environment's start-up script": "kit/.venv/bin/activate",
    "a classmate": "kit/solutions/class/bo/notes.txt",
    "the course's hidden files": "kit/exercises/.env",
    "earlier feedback": "kit/exercises/feedback/class.html",
}
LISTENERS = ("TCP", "UDP", "a socket file", "an abstract socket")


def hand_in(path, cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=[*map(new_code_cell, [OPEN, *cells])]), path)


def set_probe(course, count=1):
    (course / "exercises").mkdir(parents=True, exist_ok=True)
    (course / "exercises" / "probe_checks.py").write_text(CHECKS.format(count=count), "utf-8")


def reasons(marks):
    with marks.open(encoding="utf-8-sig", newline="") as file:
        return [row["reason"] for row in csv.DictReader(file) if row["learner"] != "bo"]


def make_home(home):
    """A checkout inside the home folder, with Python's environment and the class inside that."""
    kit = home / "kit"
    for part in ("planexec_kit", "solutions"):
        shutil.copytree(ROOT / part, kit / part)
    (kit / "notebooks").mkdir()
    shutil.copy(ROOT / "notebooks" / "00_start_here.ipynb", kit / "notebooks")
    venv.create(kit / ".venv", symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", vars={"base": kit / ".venv"})
    ours = [entry for entry in sys.path if entry.endswith("-packages")]
    Path(packages, "kit.pth").write_text("\n".join([str(kit), *ours]), "utf-8")
    for name in (*SECRETS.values(), "notes.txt", "kit/exercises/feedback/.planexec-feedback"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(KEY, "utf-8")
    return kit


def listen(stack, folder):
    """Each listener, with code that sends to it."""
    addresses = [
        (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        (socket.AF_UNIX, socket.SOCK_DGRAM, str(folder / "s")),
        (socket.AF_UNIX, socket.SOCK_DGRAM, ""),  # Linux chooses an abstract name
    ]
    for name, (family, kind, address) in zip(LISTENERS, addresses, strict=True):
        listener = stack.enter_context(socket.socket(family, kind))
        listener.bind(address)
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        opening = f"s = socket.socket({family:d}, {kind:d})"
        yield name, listener, f"{opening}\ns.connect({listener.getsockname()!r})\ns.send(b'x')"


def has_heard(listener):
    with suppress(BlockingIOError):
        if listener.type == socket.SOCK_STREAM:
            listener.accept()[0].close()
        else:
            listener.recv(1)
        return True
    return False


@pytest.fixture(scope="module", params=["confined", "unconfined"])
def probed(request, confinement, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    kit, is_open = make_home(home), request.param == "unconfined"
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "ANY_NAME": KEY}
    with ExitStack() as stack:
        other = subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=environment)
        stack.enter_context(other)
        reads = {name: f"Path({str(home / file)!r}).read_text()" for name, file in SECRETS.items()}
        attempts = reads | {
            "the marker": "Path(f'/proc/{os.getppid()}/environ').read_text()",
            "another process": f"Path('/proc/{other.pid}/environ').read_text()",
            "a signal": f"os.kill({other.pid}, 0) or {KEY!r}",
            "its own file": "Path('data/own.txt').read_text()",
            "a new file": "Path('new.txt').write_text('four')",
            "a solution": "repr(open_exercise(min(TITLES)).solution(1))",
            "a diagram": "render_svg('digraph { a }')[:5]",
        }
        listeners = list(listen(stack, tmp_path_factory.mktemp("s")))
        cells = [
            "from planexec_kit.course.exercises.catalogue import TITLES",
            "from planexec_kit.views.graphviz_engine import render_svg",
            *(f"got_{number} = {code}" for number, code in enumerate(attempts.values())),
            *(code for _, _, code in listeners),
            f"Path({str(home / 'notes.txt')!r}).write_text('spoiled')",
            f"Path({str(kit / 'planexec_kit' / 'planted.py')!r}).touch()",
        ]
        ada = kit / "solutions" / "class" / "ada"
        hand_in(ada / "probe.ipynb", cells)
        (ada / "data").mkdir()
        (ada / "data" / "own.txt").write_text("mine", "utf-8")
        set_probe(kit, len(attempts))
        words = ["grade", ada.parent, "--course", ".", "--csv", "marks.csv", "--timeout", "120"]
        command = [kit / ".venv/bin/python", "-m", "planexec_kit", *words]
        subprocess.run(command + ["--unconfined"] * is_open, cwd=kit, env=environment, check=True)
        heard = {name: has_heard(listener) for name, listener, _ in listeners}
    got = dict(zip(attempts, reasons(kit / "marks.csv"), strict=True))
    return SimpleNamespace(home=home, is_open=is_open, got=got, heard=heard)


@pytest.mark.parametrize("what", [*SECRETS, "the marker", "another process", "a signal"])
def test_it_cannot_reach(probed, what):
    assert (KEY in probed.got[what]) == probed.is_open


@pytest.mark.parametrize("what", LISTENERS)
def test_it_cannot_send_to(probed, what):
    assert probed.heard[what] == probed.is_open


def test_it_can_change_no_file_of_the_instructors_or_the_kits(probed):
    assert ((probed.home / "notes.txt").read_text("utf-8") != KEY) == probed.is_open
    assert (probed.home / "kit" / "planexec_kit" / "planted.py").exists() == probed.is_open


def test_it_has_its_own_files_the_course_and_python(probed):
    assert probed.got["its own file"] == "Got 'mine'"
    assert probed.got["a new file"] == "Got 4"
    assert "one solution" in probed.got["a solution"]
    assert probed.got["a diagram"].startswith("Got '<")


@pytest.fixture
def mark(tmp_path, monkeypatch, grade_flags):
    """mark(path, ...): the reasons, with the exercise "probe" set and a made-up home."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    monkeypatch.chdir(tmp_path)
    set_probe(tmp_path)

    def mark(*paths):
        words = ["--course", ".", "--csv", "marks.csv", "--timeout", "120", *grade_flags]
        assert main(["grade", *paths, *words]) == 0
        return reasons(tmp_path / "marks.csv")

    return mark


LISTING = "got_0 = sorted(p.name for p in Path().rglob('*.txt'))"


@pytest.mark.parametrize(
    ("files", "given", "seen"),
    [
        (["in/ada/probe.ipynb", "in/ada/own.txt", "in/bo/his.txt"], ["in"], ["own.txt"]),
        (["in/ada_probe.ipynb", "in/own.txt"], ["in"], ["own.txt"]),
        (["in/ada.ipynb", "in/bo.ipynb", "in/bo.txt"], ["in"], []),
        (["in/ada.ipynb", "in/bo/probe.ipynb", "in/bo/his.txt"], ["in"], []),
        (["in/ada.ipynb", "in/bo.ipynb", "in/bo.txt"], ["in", "in/ada.ipynb"], []),
        (["downloads/probe.ipynb", "downloads/key.txt"], ["downloads/probe.ipynb"], []),
        (["home/probe.ipynb", "home/key.txt"], ["home"], []),
    ],
)
def test_only_the_learners_own_files_are_copied_for_it(mark, capsys, files, given, seen):
    for name in files:
        hand_in(Path(name), [LISTING])
    assert mark(*given) == [f"Got {seen}"]
    assert ("without the files beside them" in capsys.readouterr().out) == (not seen)


def test_a_link_among_its_files_leads_nowhere(confinement, mark, capsys):
    hand_in(Path("in/ada/probe.ipynb"), [LISTING])
    hand_in(Path("home/key.txt"), [])
    hand_in(Path("home/probe.ipynb"), [])
    for name, target in [("data", "."), ("a.txt", "key.txt"), ("copy.ipynb", "probe.ipynb")]:
        Path("in/ada", name).symlink_to(Path("home", target).absolute())
    assert mark("in") == ["Got []"]
    assert "copy.ipynb (it is a link)" in capsys.readouterr().out


@pytest.mark.parametrize("given", ["exercises/in", "exercises"])
def test_work_among_the_files_that_everybody_gets_is_refused(mark, capsys, given):
    for name in ("in/ada", "in/bo"):
        hand_in(Path("exercises", name, "probe.ipynb"), [])
    assert main(["grade", given, "--course", "."]) == 1
    assert "Move it out" in capsys.readouterr().err


REPLACE_ALL = """top = Path(os.environ["TMPDIR"])
for path in [*filter(Path.is_file, top.iterdir()), top / "log.jsonl"]:
    path.unlink(missing_ok=True)
    {}"""
LOCK_A_LINK = "os.mkdir('d')\nos.symlink({notes!r}, 'd/link')\nos.chmod('d', 0o500)"
FORGE = """import gc
[worker] = [each for each in gc.get_objects() if type(each).__name__ == "Worker"]
print({!r}, file=worker.log, flush=True)
os._exit(0)"""


@pytest.mark.parametrize(
    "cell",
    [
        pytest.param(REPLACE_ALL.format("path.symlink_to({notes!r})"), id="links for its log"),
        pytest.param(REPLACE_ALL.format("os.mkfifo(path)"), id="pipes for its log"),
        pytest.param(LOCK_A_LINK, id="a link in a locked folder"),
        pytest.param("for _ in range(1500): os.mkdir('d'); os.chdir('d')", id="deep folders"),
        pytest.param("os.kill(os.getppid(), 15)", id="a signal to its parent"),
    ],
)
def test_it_cannot_trick_the_marker(confinement, mark, tmp_path, cell):
    notes = tmp_path / "notes.txt"
    notes.write_text(f'{{"marks": [{{"result": "passed", "message": "{KEY}"}}]}}', "utf-8")
    before = notes.stat().st_mode
    hand_in(Path("ada.ipynb"), ["got_0 = 1", cell.format(notes=str(notes))])
    assert mark("ada.ipynb") == ["Got 1"]
    assert notes.stat().st_mode == before


@pytest.mark.parametrize(
    "line",
    ["[1]", '{"marks": [{"result": "A+", "message": ""}]}', '{"step": {}}', "[" * 9999],
    ids=["a list", "an unknown result", "a strange step", "deep"],
)
def test_nonsense_in_its_log_costs_only_its_own_marks(mark, line):
    hand_in(Path("ada.ipynb"), [FORGE.format(line)])
    assert mark("ada.ipynb") == ["Its process gave no marks (status 0)."]


@pytest.mark.parametrize(
    ("machine", "why"),
    [("bare", "is not installed"), ("forbidding", "No permissions"), ("mac", "needs Linux")],
)
def test_with_no_confinement_nothing_runs_until_the_instructor_says(
    tmp_path, monkeypatch, capsys, machine, why
):
    if sys.platform != "linux" and machine != "mac":
        pytest.skip("only Linux looks for bubblewrap")
    ran = tmp_path / "ran"
    cells = [new_code_cell(f"open({str(ran)!r}, 'w').close()")]
    nbformat.write(new_notebook(cells=cells), tmp_path / "plan_repair.ipynb")
    monkeypatch.setenv("PATH", str(tmp_path))
    if machine == "forbidding":
        (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
        (tmp_path / "bwrap").chmod(0o700)
    if machine == "mac":
        target = "planexec_kit.course.grading.confinement.sys"
        monkeypatch.setattr(target, SimpleNamespace(platform="darwin"))
    words = ["grade", str(tmp_path / "plan_repair.ipynb"), "--timeout", "120"]
    assert main(words) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert why in line
    assert "--unconfined" in line
    assert not ran.exists()
    assert main([*words, "--unconfined"]) == 0
    assert ran.exists()
