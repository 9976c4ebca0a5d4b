"""Who handed in what, however the files are named and laid out."""

import io
import json
import zipfile

import pytest

from planexec_kit import KitError
from planexec_kit.course.exercises.catalogue import Catalogue
from planexec_kit.course.grading import files as trees
from planexec_kit.course.grading.submissions import find_submissions
from planexec_kit.course.notebook_file import (
    Cell,
    editions_opened,
    read_code_cells,
    written_answers,
)

REPAIR, CAPSTONE = "plan_repair", "capstone"


def notebook_text(source):
    return json.dumps({"cells": [{"cell_type": "code", "source": source}]}, ensure_ascii=False)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, exercise in files.items():
            archive.writestr(name, content(exercise))
    return buffer.getvalue()


def content(exercise):
    if isinstance(exercise, dict):
        return zipped(exercise)
    is_raw = isinstance(exercise, bytes)
    return exercise if is_raw else notebook_text(f"open_exercise({exercise!r})").encode()


def find(tmp_path, files, given=(".",)):
    """A value is the exercise that the notebook opens, or a zip's files, or bytes."""
    for name, exercise in files.items():
        path = tmp_path / "class" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content(exercise))
    (tmp_path / "scratch").mkdir(exist_ok=True)
    paths = [tmp_path / "class" / name for name in given]
    return find_submissions(paths, tmp_path / "scratch", Catalogue())


def handed_in(tmp_path, files, given):
    found = find(tmp_path, files, given)
    return sorted((found.learners()[each.owner], each.exercise) for each in found.submissions)


def notes(found):
    return "\n".join(note for _, note in found.notes)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"plan_repair.ipynb": REPAIR, "capstone.fresh.ipynb": CAPSTONE},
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


STAMP = "2026-03-02 10:15:00.123456 UTC"
LAYOUTS = {  # the files, and whose each one is
    "a plain name among learners' names": {
        "capstone_ada.ipynb": "ada",
        "capstone_bob.ipynb": "bob",
        "capstone.ipynb": "capstone.ipynb",
    },
    "a browser's downloads": {
        "capstone (1).ipynb": "capstone (1).ipynb",
        "capstone (2).ipynb": "capstone (2).ipynb",
        "capstone - Copy.ipynb": "capstone - Copy.ipynb",
    },
    "canvas": {
        "byrneada_101_9001_capstone.ipynb": "byrneada (101)",
        "byrneada_LATE_101_9002_capstone-1.ipynb": "byrneada (101)",
        "byrneada_102_9003_capstone.ipynb": "byrneada (102)",
        "李明_103_9004_final_2026_100_b.ipynb": "李明 (103)",
        "LATE_anon_x7Kq2_9005_capstone.ipynb": "anon (x7Kq2)",
    },
    "dates that look like canvas": {
        "hw_2026_0302_ada.ipynb": "hw_2026_0302_ada",
        "hw_2026_0302_bob.ipynb": "hw_2026_0302_bob",
        "capstone_2026_0303_cy.ipynb": "2026_0303_cy",
    },
    "a course's code that looks like canvas": {
        "lab_3_1001_ada.ipynb": "lab_3_1001_ada",
        "lab_3_1002_bob.ipynb": "lab_3_1002_bob",
        "CS_101_20261234_capstone.ipynb": "CS_101_20261234",
        "CS_101_20265678_capstone.ipynb": "CS_101_20265678",
    },
    "drafts": {
        "ada/capstone_v1.ipynb": "ada",
        "ada/capstone_final.ipynb": "ada",
        "bo/week 1/capstone.ipynb": "bo",
        "bo/week 2/capstone.ipynb": "bo",
    },
    "moodle": {
        "Ada Byrne_101_assignsubmission_file/capstone_a.ipynb": "Ada Byrne (101)",
        "Ada Byrne_101_assignsubmission_file/capstone_b.ipynb": "Ada Byrne (101)",
        "Bo Lind_102_assignsubmission_file_/capstone.ipynb": "Bo Lind (102)",
        "Participant_103_assignsubmission_file_capstone.ipynb": "Participant (103)",
    },
    "nbgrader's course": {
        "source/week1/capstone.ipynb": None,
        "autograded/ada/week1/capstone.ipynb": None,
        "submitted/ada/week1/capstone.ipynb": "ada",
        "submitted/bo/week1/capstone.ipynb": "bo",
        "submitted/bo/resit/capstone.ipynb": "bo",
        "submitted/bo/second resit/capstone.ipynb": "bo",
    },
    "nbgrader's exchange": {
        f"ada+week1+{STAMP}+Zk3/capstone.ipynb": "ada",
        f"ada+week2+{STAMP}/capstone.ipynb": "ada",
        f"bo+x@example.com+week1+{STAMP}/capstone.ipynb": "bo+x@example.com",
    },
    "groups of learners": {
        "monday/ada/capstone.ipynb": "monday/ada",
        "monday/bo/capstone.ipynb": "monday/bo",
        "friday/capstone_cy.ipynb": "friday/cy",
        "friday/capstone_di.ipynb": "friday/di",
        "ed/capstone.ipynb": "ed",
        "ed/old/capstone-Copy1.ipynb": "ed",
    },
}


@pytest.mark.parametrize("packing", ["folder", "zip", "wrapped zip", "windows zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_file_goes_to_its_own_learner(tmp_path, layout, packing):
    files, given = dict.fromkeys(LAYOUTS[layout], CAPSTONE), ["."]
    if packing == "folder":
        files = {name.replace(":", "_"): exercise for name, exercise in files.items()}
    else:
        above, slash = "all/" if packing == "wrapped zip" else "", "\\" if "win" in packing else "/"
        files = {"a.zip": {above + name.replace("/", slash): CAPSTONE for name in files}}
        given = ["a.zip"]
    expected = sorted((learner, CAPSTONE) for learner in LAYOUTS[layout].values() if learner)
    assert handed_in(tmp_path, files, given) == expected


def test_two_people_in_a_subfolder_with_different_exercises(tmp_path):
    files = {"a/ada_capstone.ipynb": CAPSTONE, "a/bo_plan_repair.ipynb": REPAIR}
    found = find(tmp_path, files | {"b/cy/x.ipynb": CAPSTONE, "b/di/x.ipynb": REPAIR})
    assert list(found.learners().values()) == ["a/ada", "a/bo", "b"]
    assert "cy, di count as one learner" in notes(found)


def test_the_newest_edition_counts_and_a_written_answer_ends_with_its_cell():
    texts = ["**In your own words** (optional, not marked). Why?", "Because.", "Now write a plan."]
    cells = [Cell("markdown", text, []) for text in texts]
    assert written_answers(cells) == {"Why?": "Because."}
    folded = [*cells, Cell("markdown", "<details>", [])]
    assert written_answers(folded) == {"Why?": "Because.\n\nNow write a plan."}
    code = Cell(
        "code", "open_exercise('x', edition=2)\nopen_exercise('x')\n# open_exercise('y')", []
    )
    assert editions_opened([code]) == {"x": 2}


def test_a_file_of_unclear_ownership_is_said_to_be(tmp_path):
    found = find(
        tmp_path, {"plan_repair.ipynb": REPAIR, "capstone.ipynb": CAPSTONE, "bo.ipynb": REPAIR}
    )
    assert list(found.learners().values()) == ["bo", "capstone.ipynb", "plan_repair.ipynb"]
    assert notes(found).count("unclear who owns") == 2


def test_zips_among_the_files_are_learners_and_their_modules_keep_their_names(tmp_path):
    files = {
        "ada.zip": {"work/capstone.ipynb": CAPSTONE},
        "bo_7_900_all.zip": {"solutions.zip": {"capstone.ipynb": CAPSTONE}},
        "cy_8_901_capstone.ipynb": CAPSTONE,
        "cy_8_902_helper.py": b"",
    }
    found = find(tmp_path, files)
    paths = {found.learners()[each.owner]: each.path for each in found.submissions}
    assert sorted(paths) == ["ada", "bo (7)", "cy (8)"]
    assert paths["cy (8)"].with_name("helper.py").exists()


def test_whatever_is_not_marked_is_named(tmp_path):
    files = {
        "ada.ipynb": REPAIR,
        "bo.pdf": b"",
        "cy.zip": b"PK, and no more",
        "di.ipynb": b"{",
        "ed.ipynb": "bakery",
        "flo/capstone.py": b"",
        "gus_7_900_capstone.html": b"",
        "hal_8_text.html": b"",
        "ivy/solutions/capstone.ipynb": CAPSTONE,
    }
    found = find(tmp_path, files)
    for said in (
        "bo.pdf was not marked",
        "cy.zip was not marked: it is damaged",
        "di.ipynb cannot be read",
        "--course the folder with bakery_checks.py",
        "flo was not marked",
        "gus_7_900_capstone.html",
        "hal_8_text.html",
        "ivy was not marked",
    ):
        assert said in notes(found)
    assert list(found.learners().values()) == ["ada", "gus (7)", "hal (8)"]


def test_a_zip_stays_in_its_folder_and_keeps_members_of_one_name_apart(tmp_path):
    members = {"../../capstone.ipynb": CAPSTONE, "/capstone.ipynb": CAPSTONE}
    found = find(tmp_path, {"a.zip": members}, ["a.zip"])
    assert len(found.learners()) == 2
    assert all(each.path.is_relative_to(tmp_path / "scratch") for each in found.submissions)


def test_a_zip_past_a_limit_stays_shut(tmp_path):
    deep = {"1.zip": {"2.zip": {"3.zip": {"4.zip": {"capstone.ipynb": CAPSTONE}}}}}
    with pytest.raises(KitError, match="Found no exercise"):
        find(tmp_path, deep)
    files = trees.Files(tmp_path / "scratch", bytes_left=10)
    assert "over 2 GB" in files.opened(trees.Item(tmp_path / "class" / "1.zip", ("1.zip",))).fault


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
