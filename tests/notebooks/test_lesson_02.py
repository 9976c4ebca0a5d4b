"""Lesson 02: its prose and "Try it" answers are true, and an edit ends in a plain message."""

import re

import pytest
from learner import prose, take

from planexec_kit import PlanError

OWN_TICKETS, LAST_LINE = "Your own tickets", "# Compare refunds"


def test_the_small_executor_agrees_and_only_the_failed_week_is_fetched_again():
    visit = take("02", until=OWN_TICKETS)
    assert visit.output("def my_execute") == "The same results: True\n"
    assert visit["plan"].steps[-1].needs == ("counts", "top")
    answer = "Tickets about refund: 0 before, 3 now.\n"
    assert [shown for _, shown in visit.shown[-2:]] == [f"Fetching last week\n{answer}", answer]


def test_a_plan_cannot_reach_a_file():
    said = take("02", until="Tools").output("os.remove")
    assert said.startswith("Line 1, `import os`: a plan can import only")


def test_a_mistyped_last_line_is_refused_and_not_left_out():
    with pytest.raises(PlanError, match="Line 4, `change compare"):
        take("02", {"change = compare": "change compare"}, until=OWN_TICKETS)


def test_a_fourth_line_compares_passwords_and_a_report_gives_both():
    line, report = re.findall(r"`(logins = .*?|report\(.*?)`", prose("02"))
    answer = take("02", {LAST_LINE: f"\n{line}"}, until=OWN_TICKETS)["comparison"].answer
    assert f'"{answer}"' in prose("02")
    both = take("02", {LAST_LINE: f"\n{line}\n{report}"}, until=OWN_TICKETS)["comparison"].answer
    assert both == ["Tickets about refund: 0 before, 3 now.", answer]


def test_another_column_is_counted():
    visit = take("02", {"COLUMN = None": 'COLUMN = "Channel"'})
    assert set(visit["my_run"].context["counts"].by_intent) == {"email", "chat", "phone"}


def test_a_wrong_column_lists_the_real_ones():
    shown = take("02", {"COLUMN = None": 'COLUMN = "Mood"'}).output("FILE = ")
    assert "Category" in shown
    assert "Tickets by intent" not in shown


def test_two_possible_columns_name_the_lessons_variable(tmp_path):
    path = tmp_path / "two.csv"
    path.write_text("Subject,Category,Type\nHello,refund,question\n", encoding="utf-8")
    shown = take("02", {'FILE = "data/tickets.csv"': f"FILE = {str(path)!r}"}).output("FILE = ")
    assert "More than one column" in shown
    assert "COLUMN" in shown
    assert "--column" not in shown


def test_another_goal_and_a_step_renamed_throughout_still_give_the_chart():
    edits = {"Write this week's report on": "Sum up", '"counts", "count': '"tally", "count'}
    visit = take("02", edits | {'Ref("counts")': 'Ref("tally")'})
    assert "Goal: Sum up" in visit.output("run = Run(goal")
    assert re.search(r"delivery +14", visit.output("FILE = "))


def test_a_step_renamed_in_one_place_is_named_by_each_cell_that_runs_it():
    visit = take("02", {'Step("top"': 'Step("best"'})
    for cell in ("run = Run(goal", "def my_execute", "FILE = ", "evidence_card"):
        assert 'uses "top", which no earlier step produces' in visit.output(cell)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("last_week = load", "before = load", 'uses "last_week", which no earlier step produces'),
        ('load_week("last")', 'load_week("next")', "There is no week called next."),
    ],
)
def test_a_comparison_that_cannot_finish_says_why(old, new, message):
    visit = take("02", {old: new}, until=OWN_TICKETS)
    assert all(message in shown for _, shown in visit.shown[-2:])
