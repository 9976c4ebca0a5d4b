"""`planexec grade`, on the course itself and on a class in which everything goes wrong."""

import csv
import io
import shutil
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell

from planexec_kit.cli import main
from planexec_kit.course.exercises.catalogue import TITLES, Catalogue
from planexec_kit.course.exercises.marking import Mark
from planexec_kit.course.exercises.solutions import read_solution, tags
from planexec_kit.course.grading.gradebook import Gradebook, Work
from planexec_kit.course.grading.pages import file_names
from planexec_kit.course.grading.report import SIGNS, report

ROOT = Path(__file__).parents[3]
# A learner's notebook as release 0.1 saved it. Never make it again: later releases must run it.
SAVED = Path(__file__).parent / "saved_by_0_1" / "plan_repair.json"
NAME = "choose_a_pattern"

ENDLESS = "def choose(*_):\n    while True:\n        pass"
UNRULY = """
%matplotlib inline
import os, threading, time
from helper import SECRET
threading.Thread(target=time.sleep, args=[600]).start()
open("helper.py", "w").write("spoiled")
print("flood\\n" * 5_000_000)
choices = None if SECRET in os.environ else dict(real_choices)
input("Go on?")
"""


@pytest.fixture(scope="module")
def grade(grade_flags):
    return lambda folder, *words: run_grade(folder, *words, *grade_flags)


def run_grade(folder, *words):
    out, err, marks = io.StringIO(), io.StringIO(), folder / "marks.csv"
    with redirect_stdout(out), redirect_stderr(err):
        assert main(["grade", *map(str, words), "--csv", str(marks)]) == 0
    with marks.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    signs = {}
    for row in rows:
        signs[row["learner"]] = signs.get(row["learner"], "") + SIGNS[row["result"]]
    return SimpleNamespace(rows=rows, signs=signs, out=out.getvalue(), err=err.getvalue())


def hand_in(path, answers=None, drop="", then=()):
    """The solution, with its outputs, but other answers and further cells."""
    notebook = read_solution(NAME)
    for cell in notebook.cells:
        for number, source in (answers or {}).items():
            if f"answer-{number}" in tags(cell):
                cell.source = source(cell.source) if callable(source) else source
    notebook.cells = [cell for cell in notebook.cells if not (drop and drop in cell.source)]
    for cell in notebook.cells:
        if cell.source.startswith("*Double-click") and path.parent.name == "unruly":
            cell.source = "<script>Plans & more</script>"
    notebook.cells += map(new_code_cell, then)
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


@pytest.fixture(scope="module")
def marked(tmp_path_factory, grade):
    top = tmp_path_factory.mktemp("grading")
    folder, file = top / "class", f"{NAME}.ipynb"
    hand_in(
        folder / "crash" / file,
        {2: "def choose(*_):\n    import ctypes\n    ctypes.string_at(0)", 4: "work_through = ("},
        then=["import os\nos._exit(0)"],
    )
    hand_in(folder / "deleted" / "renamed.ipynb", {3: ""}, drop="exercise.check(")
    hand_in(
        folder / "=wrong" / file,
        {2: "def choose(*_):\n    return 'plan'", 5: lambda code: code.replace("calls_to", "my")},
        then=["exercise.check(5, my_finish)", "exercise.check = lambda *_: 'passed'"],
    )
    renamed = {1: lambda code: code.replace("choices", "real_choices")}
    hand_in(folder / "unruly" / file, renamed, drop="exercise.check(1", then=[UNRULY, "exit()"])
    (folder / "unruly" / "helper.py").write_text("SECRET = 'ANY_NAME'", encoding="utf-8")
    (folder / "broken").mkdir()
    (folder / "broken" / file).write_text('{"cells": [', encoding="utf-8")
    (folder / "absent").mkdir()
    shutil.copy(ROOT / "exercises" / "plan_repair.ipynb", folder / "deleted")  # it was not set
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANY_NAME", "a made-up key")
        result = grade(
            top, folder, "--exercises", NAME, "--timeout", 120, "--feedback", top / "pages"
        )
    result.folder, result.pages = folder, top / "pages"
    return result


@pytest.mark.parametrize(
    ("learner", "signs"),
    [
        ("crash", "PEPEP"),
        ("deleted", "PP-PP"),
        ("'=wrong", "PFPPP"),  # its stored outputs say passed; its name is no formula
        ("unruly", "PPPPP"),  # task 1 passes only if the key is not there
        ("broken", "EEEEE"),
        ("absent", "-----"),
    ],
)
def test_trouble_costs_only_the_tasks_that_it_touches(marked, learner, signs):
    assert marked.signs[learner] == signs


def test_the_report_gives_causes_and_the_hardest_task(marked):
    assert f"crash, {NAME}, task 2: The answer ended the process" in marked.out
    assert "raised SyntaxError" in marked.out
    assert f"absent, {NAME}: the notebook is missing." in marked.out
    hardest = marked.out.partition("Hardest tasks")[2].splitlines()[2]
    assert "2. the choice as a function" in hardest
    assert hardest.split()[-4:] == ["2", "1", "1", "2"]
    assert "flood" not in marked.out + marked.err


def page(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def test_each_learner_has_a_page_of_their_own_results_and_reasons(marked):
    names = ["absent", "broken", "crash", "deleted", "unruly", "wrong"]
    assert sorted(path.stem for path in (marked.pages / "learners").iterdir()) == names
    theirs = page(marked.pages / "learners" / "wrong.html")
    [reason] = [row["reason"] for row in marked.rows if row["result"] == "failed"]
    assert "4 of 5 passed" in theirs.text
    assert reason.replace("`", "") in theirs.text
    assert reason[:30] in marked.out
    assert "unruly" not in theirs.text
    assert not theirs.select("script, link, [src], [href]")


def test_the_class_page_has_totals_mistakes_and_written_answers_as_text(marked):
    everybody = page(marked.pages / "class.html")
    assert all((marked.pages / link["href"]).is_file() for link in everybody("a"))
    assert "Tasks: 16 of 30 passed" in everybody.text
    assert "task 2" in everybody.h3.text
    assert "ended the process" in everybody.h3.find_next("ul").text
    assert everybody.select_one(".answer p").text == "<script>Plans & more</script>"
    assert not everybody("script")


def test_learners_whose_names_look_alike_get_pages_apart():
    assert (
        len({name.lower() for name in file_names(["A b", "a/b", "a-b-2", "..", "?"]).values()}) == 5
    )


def test_an_endless_loop_costs_one_task(tmp_path, grade):
    hand_in(tmp_path / "ada.ipynb", {2: ENDLESS})
    result = grade(tmp_path, tmp_path / "ada.ipynb", "--timeout", 5)
    assert result.signs == {"ada": "PEPPP"}
    assert f"ada, {NAME}, task 2: The answer ran for more than 5 s." in result.out


def test_the_learners_files_are_left_alone(marked):
    home = marked.folder / "unruly"
    assert sorted(path.name for path in home.iterdir()) == [f"{NAME}.ipynb", "helper.py"]
    assert (home / "helper.py").read_text(encoding="utf-8") == "SECRET = 'ANY_NAME'"


@pytest.mark.parametrize(
    ("folder", "result"), [("solutions", "passed"), ("exercises", "not attempted")]
)
def test_the_course_itself(tmp_path, grade, folder, result):
    rows = grade(tmp_path, ROOT / folder, "--timeout", 120).rows
    assert list(rows[0]) == ["learner", "exercise", "task", "result", "reason"]
    assert [list(row.values())[:4] for row in rows] == [
        [folder, name, str(number), result]
        for name in TITLES
        for number in range(1, len(Catalogue().tasks(name)) + 1)
    ]


def test_a_notebook_saved_with_release_0_1_keeps_its_marks_and_beats_a_clean_copy(tmp_path, grade):
    home = tmp_path / "class" / "ada"
    home.mkdir(parents=True)
    shutil.copy(ROOT / "exercises" / "plan_repair.ipynb", home)
    shutil.copy(SAVED, home / "plan_repair-Copy1.ipynb")
    result = grade(tmp_path, home.parent)
    assert result.signs == {"ada": "PPF-PE"}
    assert "best mark from 2 notebooks (plan_repair-Copy1.ipynb, plan_repair.ipynb)" in result.out


@pytest.mark.parametrize(
    "options",
    [
        ["--jobs", "0"],
        ["--timeout", "nan"],
        ["--csv", "no/such/marks.csv"],
        ["--csv", "."],
        ["--feedback", str(ROOT)],
        ["--course", "nowhere"],
        ["--exercises", "capstone,capston"],
    ],
)
def test_a_bad_option_is_one_line_before_any_marking(options, capsys):
    assert main(["grade", str(ROOT / "solutions"), *options]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_a_learners_text_cannot_steer_the_terminal():
    text, tasks = "a\x1b[2J\r\n\u202e\ud800b", Catalogue().tasks(NAME)[:1]
    work = Work(text, NAME, "", tasks, [Mark("failed", text)], differences={1: text})
    printed = report(Gradebook([text], [], [work], [(text, f"{'long ' * 99}end")]))
    assert printed.replace("\n", "").isprintable()
    assert "\nb" not in printed
    assert printed.endswith("long end")
