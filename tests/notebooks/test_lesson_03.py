"""Lesson 03: its prose and "Try it" answers are true, and an edit ends in a plain message."""

import re

import pytest
from learner import ROOT, prose, take

from planexec_kit import check_plan, parse_plan
from planexec_kit.plans.checklist import ADVICE, QUESTIONS, next_fix


@pytest.fixture(scope="module")
def lesson():
    return take("03")


def test_three_faults_give_one_fix_and_none_gives_ready(lesson):
    assert lesson["next_fix"](False, False, False).startswith("Make the steps clear")
    assert lesson["next_fix"](True, True, True) == "ready"


def test_following_the_next_fix_mends_the_editors_plan(lesson):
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


@pytest.mark.parametrize(
    ("line", "kind", "blocks"),
    [
        ("top = find_top_intent(counts)", "duplicate_id", False),
        ("report = draft_report(counts)", "bad_arguments", True),
    ],
)
def test_a_copied_line_is_advice_and_a_missing_argument_blocks(lesson, line, kind, blocks):
    problems = check_plan(parse_plan(lesson["no_report"] + line), lesson["tools"])
    assert kind in [problem.kind for problem in problems]
    assert any(problem.blocking for problem in problems) == blocks


def test_the_table_of_problems_is_the_librarys():
    rows = re.findall(r"^\| [\w -]+\? \|(.*)\|(.*)\|$", prose("03"), re.MULTILINE)
    for row, kinds in zip(rows, QUESTIONS.values(), strict=True):
        blocking, advice = (set(re.findall(r"`(\w+)`", cell)) for cell in row)
        assert (blocking, advice) == (set(kinds) - set(ADVICE), set(kinds) & set(ADVICE))


def test_the_rehearsed_types_are_the_tools(lesson):
    rows = re.findall(r"^\| `(\w+)` \| .* \| `(\S+)` \|$", prose("03"), re.MULTILINE)
    for (name, noted), step in zip(rows, lesson["draft"].steps[:3], strict=True):
        listed = str(lesson["tools"][step.tool]).partition(" -> ")[2].partition("  #")[0]
        assert (name, noted) == (step.id, re.sub(r"\(.*\)", "", listed))


def test_the_quoted_fault_rates_are_the_measured_ones():
    measurements = (ROOT / "docs" / "measurements.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| \W*(\w+).* \| \**(\d+)\** \| \**(\d+%)\** \|$", prose("03"), re.M)
    assert len(rows) == 6
    for fault, plans, share in rows:
        assert re.search(rf"^\| `?{fault}.*\| {plans} \({share}\) \|$", measurements, re.M)


@pytest.mark.parametrize(
    ("old", "new", "bare", "checked"),
    [
        ("(count, top)", "(counts, top)", "finished report", "The work is finished."),
        ("(count, top)", "(counts)", "report broke with TypeError", '"report"'),
        ("tickets = load", "rows = load", "counts broke with KeyError", 'uses "tickets"'),
        ("find_top_intent(", "pick(", "top broke with KeyError", "which is not a tool"),
    ],
)
def test_an_edited_draft_gets_a_result_or_a_sentence(old, new, bare, checked):
    visit = take("03", {old: new}, until="Mend a plan")
    assert bare in visit.output("draft = ")
    assert checked in visit["refused"].reason


def test_the_checklist_never_sees_the_goal(lesson):
    visit = take("03", {"tools = {tool": 'GOAL = "Order a pizza."\ntools = {tool'})
    assert visit.output("no_report = ") == lesson.output("no_report = ")
    assert "Goal: Order a pizza." in visit.output("evidence_card")
