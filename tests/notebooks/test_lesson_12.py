"""Lesson 12: what it says of the recorded runs is what they hold, and an edit gets a reason."""

import re

import pytest
from learner import prose, take

from planexec_kit.analysis import history
from planexec_kit.analysis.metrics import tool_calls
from planexec_kit.models import RECORDINGS
from planexec_kit.models.recorded import recorded_keys, request_key
from planexec_kit.runtime.events import of_kind

SECOND_LIST = 'done=[], in_progress=["service"], pending=["docs", "verify"]'


def quickly(edits=None):
    return take("12", {"PAUSE = 0.2": "PAUSE = 0"} | (edits or {}))


@pytest.fixture(scope="module")
def lesson():
    return quickly()


def replies(run):
    return [event["text"] for event in of_kind(run.events, "model")]


def test_the_first_answer_claims_work_that_never_happened(lesson):
    shown = lesson.output("bare, left = ")
    assert "['tests', 'version', 'changelog', 'build', 'upload', 'announce']" in shown
    assert "successfully completed" in shown


def test_the_measurement(lesson):
    assert [[*row[:4], row[5]] for row in lesson["rows"]] == [
        ["release", "no list", "0 of 6", 15, "stopped"],
        ["release", "list", "6 of 6", 14, "done"],
        ["rename", "no list", "0 of 6", 4, "done"],
        ["rename", "list", "6 of 6", 18, "done"],
        ["bugs", "no list", "1 of 7", 5, "stopped"],
        ["bugs", "list", "3 of 7", 8, "done"],
    ]


def test_the_recording_holds_those_six_runs_and_no_other(lesson):
    sent = (history.requests(run.events).values() for run in lesson["runs"].values())
    asked = {request_key(messages) for requests in sent for messages in requests}
    assert asked == recorded_keys(RECORDINGS / "todo_lists.jsonl")


def test_the_agent_with_no_list_is_told_of_none(lesson):
    request = history.requests(lesson["bare"].events)["turn1"]
    assert not re.search("todo|list", " ".join(message["content"] for message in request))


def test_the_prompt_ends_with_the_list_after_each_finished_item(lesson):
    endings = [sent[-1]["content"] for sent in history.requests(lesson["listed"].events).values()]
    assert [text.count("[x]") for text in endings if "Your list:" in text] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("job", "turn", "mistake"),
    [
        ("release", 1, "run_tests() -> str"),
        ("rename", 1, 'rename_in("model", "mail", "email")'),
        ("bugs", 2, 'close_bug("B-12") and close_bug("B-31")'),
    ],
)
def test_each_run_with_no_list_fails_early_at_writing_a_call(lesson, job, turn, mistake):
    run = lesson["runs"][job, "no list"]
    assert mistake in replies(run)[turn - 1]
    assert mistake in str(lesson["read"](job, "no list"))
    assert not [call for call in tool_calls(run.events) if call["writes"] and "value" in call]


def test_the_finished_list_has_nothing_open_after_one_bug_of_three(lesson):
    run = lesson["runs"]["bugs", "list"]
    assert history.todos(run.events) == history.Todos(["B-12", "Sven"], [], [])
    assert replies(run)[3].count("Action: close_bug(") == 3
    assert "Changed: 1 × close_bug" in lesson.output('runs["bugs", "list"]')


def test_a_new_list_keeps_what_is_done_and_drops_what_is_open(lesson):
    run = lesson["scripted"]
    assert history.todos(run.events) == history.Todos(["router"], ["service"], ["docs", "verify"])
    assert (run.status, replies(run).count("Answer: I only wrote lists.")) == ("stopped", 2)


def test_two_items_in_progress_are_refused():
    visit = quickly({SECOND_LIST: 'done=[], in_progress=["service", "docs"], pending=["verify"]'})
    assert "Only one item can be in progress" in visit.output("LISTS = ")
    assert history.todos(visit["scripted"].events).pending == ["tests", "verify"]


def test_a_list_can_be_finished_with_no_work():
    offered = re.search(r'`write_todos\((done=\["everything"\].*?)\)`', prose("12"))[1]
    visit = quickly({SECOND_LIST: offered})
    assert (visit["scripted"].status, visit["files"].effects) == ("done", [])


@pytest.mark.parametrize(
    ("edits", "cells"),
    [
        ({"Run(job.goal,": 'Run(job.goal + " Be quick.",'}, ("bare,", "listed,", 'runs["bugs"')),
        ({", prompts=PROMPTS": ""}, ("bare,",)),
    ],
)
def test_a_request_that_was_not_recorded_says_so(edits, cells):
    visit = quickly(edits)
    for cell in (*cells, "JOBS = "):
        assert "needs a live" in visit.output(cell)
    assert "None" not in visit.text


def test_a_renamed_tool_in_the_script_is_named():
    visit = quickly({f"write_todos({SECOND_LIST}": f"write_list({SECOND_LIST}"})
    assert '"write_list" is not a tool' in visit.output("LISTS = ")
