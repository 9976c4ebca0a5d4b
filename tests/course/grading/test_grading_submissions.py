"""Who handed in what, however the files are named and laid out."""

import json

import pytest

from planexec_kit import KitError
from planexec_kit.course.grading.submissions import find_submissions
from planexec_kit.course.notebook_file import read_code_cells

REPAIR, CAPSTONE = "plan_repair", "capstone"


def notebook_text(source):
    return json.dumps({"cells": [{"cell_type": "code", "source": source}]}, ensure_ascii=False)


def handed_in(tmp_path, files, given):
    for name, exercise in files.items():
        path = tmp_path / "class" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(notebook_text(f"open_exercise({exercise!r})"), encoding="utf-8")
    found = find_submissions([tmp_path / "class" / name for name in given])
    return sorted((found.learners()[each.owner], each.exercise) for each in found.submissions)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"plan_repair.ipynb": REPAIR, "my last one.ipynb": CAPSTONE},
            [("class", CAPSTONE), ("class", REPAIR)],
        ),
        ({"ada.ipynb": REPAIR, "bo.ipynb": CAPSTONE}, [("ada", REPAIR), ("bo", CAPSTONE)]),
        (
            {"ada_plan_repair.ipynb": REPAIR, "Capstone - ada.ipynb": CAPSTONE},
            [("ada", CAPSTONE), ("ada", REPAIR)],
        ),
        (
            {"ada/Untitled.ipynb": REPAIR, "李/week 1/plan_repair.ipynb": CAPSTONE},
            [("ada", REPAIR), ("李", CAPSTONE)],
        ),
        (
            {
                "ada/exercises/plan_repair.ipynb": REPAIR,
                "ada/exercises/.ipynb_checkpoints/plan_repair-checkpoint.ipynb": REPAIR,
                "ada/solutions/capstone.ipynb": CAPSTONE,
                "__MACOSX/ada/capstone.ipynb": CAPSTONE,
            },
            [("ada", REPAIR)],
        ),
        (
            {
                "exercises/plan_repair.ipynb": REPAIR,
                "solutions/plan_repair.ipynb": REPAIR,
                "notebooks/01_first_plan.ipynb": None,
            },
            [("class", REPAIR)],
        ),
    ],
)
def test_a_folder(tmp_path, files, expected):
    assert handed_in(tmp_path, files, ["."]) == expected


def test_learners_whose_folders_share_a_name_stay_apart(tmp_path):
    files = {f"{who}/exercises/plan_repair.ipynb": REPAIR for who in ("ada", "bo")}
    expected = [("ada/exercises", REPAIR), ("bo/exercises", REPAIR)]
    assert handed_in(tmp_path, files, [*files, *files]) == expected


@pytest.mark.parametrize(
    ("given", "says"),
    [("gone", "does not exist"), ("notes.txt", "is not a notebook"), (".", "Found no exercise")],
)
def test_a_path_with_nothing_to_mark_is_refused(tmp_path, given, says):
    with pytest.raises(KitError, match=says):
        handed_in(tmp_path, {"notes.txt": REPAIR, "lesson.ipynb": None}, [given])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_notebook_is_read_as_windows_may_save_it(tmp_path, encoding):
    path = tmp_path / "a.ipynb"
    path.write_text(notebook_text(["x = 'é'\n", "y"]) + "\r\n", encoding=encoding)
    assert [cell.source for cell in read_code_cells(path)] == ["x = 'é'\ny"]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "it is empty"),
        (b'{\n<<<<<<< HEAD\n"cells": []}', "not JSON at line 2"),
        (b'{"cells": ["\xe9"]}', "not UTF-8"),
        (b"[]", "cells"),
        (b'{"cells": [{"cell_type": "Code", "source": ""}]}', "cells"),
        (b'{"cells": [{"cell_type": "code", "source": 3}]}', "cells"),
        pytest.param(b"[" * 100_000, "cells", id="deep"),
    ],
)
def test_a_broken_notebook_is_refused_with_its_cause(tmp_path, content, says):
    (tmp_path / "a.ipynb").write_bytes(content)
    with pytest.raises(KitError, match=says):
        read_code_cells(tmp_path / "a.ipynb")
