"""What nbval cannot see in lessons 00 to 03: that their prose and "Try it" answers are true."""

import re
from pathlib import Path

import nbformat
import pytest

from planexec_kit import check_plan, parse_plan
from planexec_kit.course.workspace import course_notebooks
from planexec_kit.plans.checklist import ADVICE, QUESTIONS, next_fix

ROOT = Path(__file__).parents[2]
LESSONS = ROOT / "notebooks"


def cells(lesson):
    (path,) = (path for path in course_notebooks(ROOT) if path.name.startswith(lesson))
    return nbformat.read(path, as_version=4).cells


def prose(lesson):
    return "\n".join(cell.source for cell in cells(lesson) if cell.cell_type == "markdown")


@pytest.fixture
def try_it(monkeypatch):
    """Run a lesson up to a heading, with one edit, and return its variables."""
    monkeypatch.chdir(LESSONS)

    def run(lesson, until, old="", new=""):
        every = cells(lesson)
        end = next(place for place, cell in enumerate(every) if f"## {until}" in cell.source)
        code = "\n".join(cell.source for cell in every[:end] if cell.cell_type == "code")
        assert old in code
        variables = {"display": lambda view: None}
        exec(code.replace(old, new, 1), variables)
        return variables

    return run


def test_the_start_page_links_to_every_lesson_and_exercise():
    linked = {Path(link).name for link in re.findall(r"\]\((\S+\.ipynb)\)", prose("00"))}
    assert {path.name for path in course_notebooks(ROOT)} - linked == {"00_start_here.ipynb"}


def test_the_first_agent_uses_no_library_and_agrees_with_the_kit(try_it):
    by_hand = try_it("01", "The plan as a picture")
    origins = {getattr(value, "__module__", None) or "" for value in by_hand.values()}
    assert not any(origin.startswith("planexec_kit") for origin in origins)
    assert by_hand["context"]["report"] == try_it("02", "Watch the context")["run"].answer


def test_more_tickets_change_the_first_report(try_it):
    more = 'TICKETS = [{"intent": "delivery"}] * 4 + ['
    report = try_it("01", "When the plan is wrong", "TICKETS = [", more)["context"]["report"]
    assert report.startswith("9 tickets this week. The top intent is delivery")


def test_counting_before_loading_breaks_the_hand_off(try_it):
    with pytest.raises(KeyError, match="tickets"):
        try_it("01", "When the plan is wrong")["executor"](["count_intents", "load_tickets"])


def test_a_fourth_line_compares_passwords(try_it):
    line = re.search(r"`(logins = .*?)`", prose("02"))[1]
    lesson = try_it("02", "Your own tickets", "# Compare refunds", f"\n{line}")
    assert f'"{lesson["comparison"].answer}"' in prose("02")


def test_another_column_is_counted_and_a_wrong_one_lists_the_real_ones(try_it):
    run = try_it("02", "Check yourself", "COLUMN = None", 'COLUMN = "Channel"')["my_run"]
    assert set(run.context["counts"].by_intent) == {"email", "chat", "phone"}
    run = try_it("02", "Check yourself", "COLUMN = None", 'COLUMN = "Mood"')["my_run"]
    assert run.status == "failed"
    assert "Category" in run.reason


def test_following_the_next_fix_mends_the_editors_plan(try_it):
    lesson = try_it("03", "Three pitfalls")
    counts, tickets, top, report = lesson["broken"].splitlines()
    right_top = top.replace("intents", "intent")
    stages = {
        "which is not a tool": [counts, tickets, top, report],
        "before it exists": [counts, tickets, right_top, report],
        'uses "best"': [tickets, counts, right_top, report],
        "ready": [tickets, counts, right_top, report.replace("best", "top")],
    }
    for advice, lines in stages.items():
        assert advice in next_fix(check_plan(parse_plan("\n".join(lines)), lesson["tools"]))


def test_the_table_of_problems_is_the_librarys():
    rows = re.findall(r"^\| [\w -]+\? \|(.*)\|(.*)\|$", prose("03"), re.MULTILINE)
    for row, kinds in zip(rows, QUESTIONS.values(), strict=True):
        blocking, advice = (set(re.findall(r"`(\w+)`", cell)) for cell in row)
        assert (blocking, advice) == (set(kinds) - set(ADVICE), set(kinds) & set(ADVICE))


def test_the_quoted_fault_rates_are_the_measured_ones():
    measurements = (ROOT / "docs" / "measurements.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| \W*(\w+).* \| \**(\d+)\** \| \**(\d+%)\** \|$", prose("03"), re.M)
    assert len(rows) == 6
    for fault, plans, share in rows:
        assert re.search(rf"^\| `?{fault}.*\| {plans} \({share}\) \|$", measurements, re.M)
