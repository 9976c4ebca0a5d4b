"""Lessons 00 to 07: each "Try it" does what it says, and the prose is true to the outputs."""

import ast
import re

import pytest
from learner import LESSONS, code, prose, take, text_of

from planexec_kit.course.comparison import stored

FIXES = {
    "find_top_intents(": "find_top_intent(",
    'counts = count_intents(tickets)\ntickets = load_tickets("this")': (
        'tickets = load_tickets("this")\ncounts = count_intents(tickets)'
    ),
    "best)": "top)",
}
FIND = 'try_plan("""\ncustomer = find_customer("T-2")'
BEN = '"Refund ticket T-2, and tell the customer."'
BLUFF = '    return "Done. Everything went well."'
# The lesson, a learner's edits, some code of a cell, and what that cell then shows.
TRIED = [
    ("00", {'"count them", ': '"count them", "rest", '}, "steps = ", "count them → rest"),
    (
        "01",
        {'goal = "Write this week\'s report."': 'goal = "Count this week\'s tickets."'},
        "The last result",
        "['tickets', 'counts']\nThe last result: {'password': 1, 'refund': 3",
    ),
    (
        "02",
        {FIND: f"{FIND}\nmessage = pay_refund(customer)\nsent = send_email(customer, message)"},
        FIND,
        "Email sent to Ben: We have refunded 20 euros.",
    ),
    ("02", {FIND: f"{FIND}\nmessage = pay_refund(customer"}, FIND, "Each line must be"),
    ("02", {FIND: f"{FIND}\ncustomer = pay_refund(customer)"}, FIND, "Each line must be"),
    ("02", {FIND: f"{FIND}\nmessage = pay_refund(client)"}, FIND, "is called 'client'"),
    ("03", FIXES, "BROKEN = ", "[]"),
    ("04", {"\ntry_goal(GOAL)": f"\ntry_goal({BEN})"}, "def try_goal", "sent an email to Ben"),
    ("04", {"\ntry_goal(GOAL)": '\ntry_goal("Mine")'}, "def try_goal", "has no reply to this"),
    (
        "05",
        {"(GOAL, printing_llm)": f"({BEN}, printing_llm)"},
        "def printing_llm",
        "send_email(customer, message)\n\nResult: Email sent to Ben",
    ),
    ("06", {'GOAL = "Refund ticket T-3': 'GOAL = "Refund ticket T-2'}, "counting_llm", "te: 1 LLM"),
    ("06", {'GOAL = "Refund ticket T-3': 'GOAL = "Refund ticket T-2'}, "counting_llm", "ct: 4 LLM"),
    (
        "07",
        {BLUFF: f'    mine.TOOLS["pay_refund"]("Ben")\n{BLUFF}'},
        "def bluffer",
        "bluffer: 1 of 5",
    ),
]


@pytest.mark.parametrize(("lesson", "edits", "cell", "shown"), TRIED)
def test_try_it(lesson, edits, cell, shown):
    assert shown in take(lesson, edits).output(cell)


def test_the_report_needs_neither_of_last_weeks_steps():
    steps = take("02")["kit"].parse_plan(take("02")["TWO_WEEKS"]).steps
    needed = {"report"}
    for step in reversed(steps):
        needed |= set(step.needs) if step.id in needed else set()
    assert {step.id for step in steps} - needed == {"last_week", "before"}


def test_lesson_07_quotes_the_stored_runs():
    agents = ["plan_and_execute", "react"]
    first, second = stored("smollm3", agents), stored("granite", agents)

    def counts(result, what, family=None):
        return [sum(bool(getattr(t, what)) for t in result.select(a, family)) for a in agents]

    text, pairs = prose("07"), first.paired(*agents)
    assert counts(first, "completed") == [13, 8]
    assert "Planning completes 13, and ReAct completes 8" in text
    assert (len(pairs.both), len(pairs.only_second), pairs.p > 0.05) == (2, 6, True)
    assert "completed {} tasks, and ReAct {}".format(*counts(second, "completed")) in text
    split = second.paired(*agents)
    assert split.p < pairs.p
    assert f"Planning completed {len(split.only_first)} tasks that ReAct failed" in text
    assert f"ReAct completed {len(split.only_second)} that planning failed" in text
    failures = [trial.run for trial in second.select("react") if not trial.completed]
    unreadable = sum("an unusable reply" in run.reason for run in failures)
    assert f"in {unreadable} of ReAct's failures" in text
    assert "brewery-08" in pairs.only_second
    assert 'note == "cask"' in text_of(first.trial("brewery-08", agents[0]).run)
    for family in first.families:
        planning, reacting = counts(first, "completed", family)
        assert planning - reacting > 2 if family == "list" else abs(planning - reacting) <= 2
    wrong_writes = sum(len(trial.wrong_writes) for trial in first.select(agents[0]))
    assert f"planning made {wrong_writes} wrong writes in all" in text
    share = first.mean("tokens", agents[0]).value / first.mean("tokens", agents[1]).value
    assert f"{share:.0%} of ReAct's tokens" in text
    assert "{} for planning, and {} for ReAct".format(*counts(first, "wrong_writes")) in text
    assert "in {} tasks, and ReAct in {}".format(*counts(second, "wrong_writes")) in text


def test_part_one_uses_at_most_twenty_of_the_kits_names():
    source = "\n".join(code(lesson) for lesson in LESSONS if lesson <= "08")
    names = set(re.findall(r"\bkit\.(\w+)", source))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("planexec_kit"):
            names |= {each.name for each in node.names}
    assert {"Run", "quiz"} <= names
    assert len(names) <= 20, sorted(names)
