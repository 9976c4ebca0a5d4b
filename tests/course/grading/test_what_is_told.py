"""What the marks say beside the results: differences from what was saved, totals, answers."""

import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from planexec_kit.cli import main

ROOT = Path(__file__).parents[3]
CHECKS = """from planexec_kit.course.exercises import Task
TASKS = [
    Task("join", ["join"], lambda join: join(["a", "b"]) == "a, b"),
    Task("half", ["half"], lambda half: half(8) == 4, edition=2),
]"""
RIGHT, WRONG = "join = ', '.join", "join = ''.join"
NEW_QUOTES = 'def listed(x):\n    return f"{", ".join(x)}"'


def hand_in(path, *cells, saved="", edition=1, answer=None):
    name, path = Path(path).stem.partition("-")[0], Path("class", path)
    opening = "from planexec_kit.course.exercises import open_exercise\n"
    opening += f"exercise = open_exercise({name!r}, edition={edition})"
    shown = [new_output("stream", text=f"Task 1, join: {saved}\n")] if saved else []
    notebook = new_notebook(cells=[*map(new_code_cell, [opening, *cells])])
    notebook.cells.append(new_code_cell("exercise.check(1, join)", outputs=shown))
    if answer:
        notebook.cells += map(new_markdown_cell, ["**In your own words.** Why?", answer])
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


@pytest.fixture
def grade(tmp_path, monkeypatch, capsys, grade_flags):
    """grade(...): the terminal's text. The exercises "lists" and "extra" are the instructor's."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(tmp_path)
    Path("exercises").mkdir()
    for name in ("lists", "extra"):
        Path("exercises", f"{name}_checks.py").write_text(CHECKS, encoding="utf-8")

    def grade(*words):
        options = ["--course", ".", "--feedback", "pages", "--timeout", "120", *grade_flags]
        assert main(["grade", "class", *options, *words]) == 0
        return capsys.readouterr().out

    return grade


def page(name):
    return BeautifulSoup(Path("pages", f"{name}.html").read_bytes(), "html.parser")


def older_than(*version):
    return pytest.mark.skipif(sys.version_info >= version, reason="this Python accepts the code")


@pytest.mark.parametrize(
    ("cells", "saved", "told"),
    [
        pytest.param(
            [NEW_QUOTES, "def join(x):\n    return listed(x)"],
            "passed",
            ['mark is "error"', "Code cell 2 raised SyntaxError", "on Python 3.11", "Python 3.14"],
            marks=older_than(3, 12),
            id="quotes that only a newer Python reads",
        ),
        pytest.param(
            ["class Log:\n    errors: Dict[str, str]\n" + RIGHT],
            "passed",
            [": Code cell 2 raised NameError: name 'Dict'", "newer Python 3.14"],
            marks=older_than(3, 14),
            id="a type hint that a newer Python does not evaluate",
        ),
        pytest.param(
            ["def join(x):\n    return COMMA.join(x)"],
            "passed",
            ["name 'COMMA' is not defined", "later changed, deleted"],
            id="a cell was overwritten",
        ),
        pytest.param([WRONG], "passed", ['shows "passed", but the mark is "failed"'], id="edited"),
        pytest.param([], "passed", ['mark is "not attempted"'], id="the answer is gone"),
        pytest.param([RIGHT], "failed", ["passes when the notebook is run"], id="not rechecked"),
        pytest.param(
            ["raise ValueError('<b>\\ud800')", WRONG], "passed", ["ValueError: <b>"], id="odd text"
        ),
    ],
)
def test_a_mark_that_the_learner_did_not_see_is_named_with_its_cause(grade, cells, saved, told):
    hand_in("ada/lists.ipynb", *cells, saved=saved)
    hand_in("ada/extra.ipynb", RIGHT)
    terminal = grade().partition("differ from the saved result:\n  ada, lists, task 1: ")[2]
    [ours], [theirs] = (page(name).select(".differs") for name in ("class", "learners/ada"))
    assert "Task 1" in ours.text
    for text in (terminal, ours.text, theirs.text):
        assert [words for words in told if words not in text] == []


def test_nothing_is_named_if_the_learner_saw_the_mark_or_saved_no_result(grade):
    hand_in("ada/lists.ipynb", RIGHT, saved="passed")
    hand_in("ada/lists-Copy1.ipynb", WRONG, saved="failed")
    hand_in("bo/lists.ipynb", WRONG)
    assert "differ" not in grade()
    assert not page("class").select(".differs")


def test_the_browsers_python_is_the_one_that_the_site_has():
    from planexec_kit.course.grading.differences import BROWSER_PYTHON

    pins = (ROOT / "planexec_kit/course/site/pins.toml").read_text(encoding="utf-8")
    assert '"pyodide" = {{ version = "{}{}.'.format(*BROWSER_PYTHON) in pins


def total(learner):
    return page(f"learners/{learner}").p.text


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([], "1 of 1 passed."),
        (["--exercises", "lists"], "1 of 1 passed."),
        (["--exercises", "lists, extra"], "1 of 2 passed."),
    ],
)
def test_a_total_does_not_depend_on_a_classmate(grade, words, expected):
    hand_in("ada/lists.ipynb", RIGHT)
    hand_in("ada/extra.ipynb")  # untouched, as in a download of the whole course
    hand_in("cy/lists.ipynb", RIGHT)
    assert "--exercises" not in grade(*words)
    alone = total("cy")
    hand_in("bo/extra.ipynb", RIGHT, edition=2)
    assert ("list them with --exercises" in grade(*words)) == (not words)
    assert (total("ada"), total("cy")) == (expected, alone)


def test_everybody_is_marked_on_what_was_set_and_on_nothing_else(grade):
    hand_in("ada/lists.ipynb", RIGHT, edition=2)
    hand_in("bo/extra.ipynb", RIGHT)
    terminal = grade("--exercises", "lists")
    assert (total("ada"), total("bo")) == ("1 of 2 passed.", "0 of 2 passed.")
    assert "bo, lists: the notebook is missing." in terminal
    assert "extra" not in terminal


def test_a_learner_with_no_exercise_is_named(grade):
    hand_in("ada/lists.ipynb", RIGHT)
    Path("class/bo").mkdir()
    assert "bo, no exercise was submitted." in grade()


@pytest.mark.parametrize("place", ["ada", "ada/course", "byrneada_101_9001_work.zip"])
def test_the_courses_own_files_get_no_note(grade, place):
    hand_in("all/exercises/lists.ipynb", RIGHT)
    hand_in("all/notebooks/lists.ipynb", RIGHT)
    shutil.copytree("exercises", "class/all/exercises", dirs_exist_ok=True)
    for name in (
        "README.md",
        "start.py",
        "docs/a.md",
        "notebooks/01.ipynb",
        "solutions/b",
        "notebooks/.my_agent/execute.py",
        "exercises/showcase.html",
        "exercises/working_copies/1/rows.csv",
        "my_agent.py",
        "my_agent_2.py",
        "earlier-versions/2026-01-31/exercises/lists.ipynb",
        "my.pdf",
    ):
        Path("class/all", name).parent.mkdir(parents=True, exist_ok=True)
        Path("class/all", name).touch()
    work = Path("class/all").rename("all")
    if place.endswith(".zip"):
        shutil.make_archive(f"class/{place.removesuffix('.zip')}", "zip", work)
    else:
        shutil.copytree(work, f"class/{place}")
    [named] = [
        line.partition("not marked: ")[2] for line in grade().splitlines() if "not mar" in line
    ]
    assert named.rpartition("/")[2] == "my.pdf."
    assert "," not in named


def test_a_written_answer_is_markdown_that_runs_nothing_and_fetches_nothing(grade):
    hostile = (
        "<script>a</script> <img src=x onerror=a> [b](javascript:a) ![c](http://d.invalid/e.png) "
        "<http://d.invalid> [f][g] </div>\n\n[g]: http://d.invalid"
    )
    hand_in("ada/lists.ipynb", RIGHT, answer=f"**Bold** `x < 1`\n\n- one\n\n{hostile}")
    grade()
    for name in ("class", "learners/ada"):
        [answer] = page(name).select(".answer")
        assert (answer.strong.text, answer.code.text, answer.li.text) == ("Bold", "x < 1", "one")
        assert {tag.name for tag in answer()} <= {"b", "p", "strong", "code", "ul", "li"}
        assert "<script>a</script>" in answer.text
        assert "[g]: http://d.invalid" in answer.text
