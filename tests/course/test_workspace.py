import shutil
import subprocess
from pathlib import Path

import pytest

from planexec_kit.course import workspace
from planexec_kit.course.workspace import default_workspace, fresh_copy, prepare_workspace
from planexec_kit.errors import KitError

LESSON = "notebooks/03_the_checklist.ipynb"
COURSE = [LESSON, "exercises/repair.ipynb", "solutions/repair.ipynb", "docs/a.md", "README.md"]
CLUTTER = [
    "notebooks/.ipynb_checkpoints/03_the_checklist-checkpoint.ipynb",
    "notebooks/03_the_checklist.fresh-9.ipynb",
    "notebooks/__pycache__/a.pyc",
    "tests/test_a.py",
]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def read(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture
def kit(tmp_path):
    for name in COURSE + CLUTTER:
        write(tmp_path / "kit" / name, f"the kit's {name}")
    return tmp_path / "kit"


@pytest.fixture
def mine(kit, tmp_path):
    prepare_workspace(kit, tmp_path / "私の course")
    return tmp_path / "私の course"


def test_the_course_is_copied_and_nothing_else(kit, tmp_path):
    assert prepare_workspace(kit, tmp_path / "new" / "folder").added == COURSE


def test_a_second_copy_keeps_edits_and_restores_only_what_is_missing(kit, mine):
    write(mine / LESSON, "my work")
    (mine / "docs/a.md").unlink()
    copied = prepare_workspace(kit, mine)
    assert (copied.added, copied.outdated) == (["docs/a.md"], [])
    assert read(mine / LESSON) == "my work"


def test_a_newer_file_is_announced_until_a_clean_copy_is_taken(kit, mine):
    write(mine / LESSON, "my work")
    write(kit / LESSON, "second edition")
    assert prepare_workspace(kit, mine).outdated == [LESSON]
    assert prepare_workspace(kit, mine).outdated == [LESSON]
    assert read(fresh_copy(kit, mine, LESSON)) == "second edition"
    assert prepare_workspace(kit, mine).outdated == []
    assert read(mine / LESSON) == "my work"


@pytest.mark.parametrize("damage", [b"", b"[1]", b"\xff{"])
def test_a_damaged_manifest_costs_no_work(kit, mine, damage):
    write(mine / LESSON, "my work")
    (mine / workspace.MANIFEST).write_bytes(damage)
    assert prepare_workspace(kit, mine).added == []
    assert read(mine / LESSON) == "my work"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("3", LESSON),
        ("03", LESSON),
        ("03_the_checklist", LESSON),
        ("notebooks\\03_the_checklist.ipynb", LESSON),
        ("repair", "exercises/repair.ipynb"),
        ("../solutions/repair.ipynb", "solutions/repair.ipynb"),
        ("docs/a.md", "docs/a.md"),
    ],
)
def test_ways_to_name_a_notebook(kit, mine, name, expected):
    copy = fresh_copy(kit, mine, name)
    assert (copy.parent, read(copy)) == ((mine / expected).parent, f"the kit's {expected}")


def test_a_clean_copy_never_replaces_an_earlier_one(kit, mine):
    first = fresh_copy(kit, mine, "03")
    write(first, "more of my work")
    assert fresh_copy(kit, mine, "03").name == "03_the_checklist.fresh-2.ipynb"
    assert read(first) == "more of my work"


@pytest.mark.parametrize("name", ["", "99", "../tests/test_a.py"])
def test_an_unknown_notebook_lists_the_known_ones(kit, mine, name):
    with pytest.raises(KitError, match=r"It has: 03_the_checklist, repair\."):
        fresh_copy(kit, mine, name)


@pytest.mark.parametrize("with_git", [True, False])
def test_a_checkout_gives_back_an_edited_or_deleted_notebook(kit, with_git):
    if with_git:
        if not shutil.which("git"):
            pytest.skip("needs git")
        author = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=no"]
        for words in (["init"], ["add", "."], [*author, "commit", "-m", "Start"]):
            subprocess.run(["git", *words], cwd=kit, check=True, capture_output=True)
    prepare_workspace(kit, kit)
    write(kit / LESSON, "my work")
    (kit / "exercises/repair.ipynb").unlink()
    prepare_workspace(kit, kit)

    assert read(fresh_copy(kit, kit, "03")) == f"the kit's {LESSON}"
    assert read(fresh_copy(kit, kit, "repair")) == "the kit's exercises/repair.ipynb"
    assert read(kit / LESSON) == "my work"


def test_the_default_folder(kit, mine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert default_workspace(kit) == Path.cwd() / "planexec-course"
    write(kit / "pyproject.toml", "")
    assert default_workspace(kit) == kit
    monkeypatch.chdir(mine / "notebooks")
    assert default_workspace(kit).samefile(mine)


def test_a_file_is_not_a_folder(kit):
    with pytest.raises(KitError, match="is a file"):
        prepare_workspace(kit, kit / "README.md")
