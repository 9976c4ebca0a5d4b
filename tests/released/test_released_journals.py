"""A journal that release 0.1 left paused opens whole, and resumes without repeating anything."""

import json
import shutil
from pathlib import Path

import pytest
from returns_desk import CASES, FIXTURES, Desk

from planexec_kit import Run

each_case = pytest.mark.parametrize("name", CASES)


@pytest.fixture
def path(name, tmp_path):
    return Path(shutil.copy(FIXTURES / "journals" / f"{name}.jsonl", tmp_path))


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def of_kind(kind, events):
    return [event for event in events if event["event"] == kind]


def test_every_journal_has_a_case():
    assert {path.stem for path in (FIXTURES / "journals").iterdir()} == set(CASES)


@each_case
def test_it_opens_whole_with_no_tools(name, path):
    case, before, lines = CASES[name], path.read_bytes(), lines_of(path)
    run = Run.open(path)

    values = {line["key"]: line.get("value") for line in of_kind("result", lines)}
    for line, event in zip(lines, run.events, strict=True):
        del line["crc"]
        if "same_as" in line:
            line["value"] = values[line.pop("same_as")]
        assert {field: event[field] for field in line} == line

    [asked] = [line for line in of_kind("question", lines) if line["key"] == case.key]
    waiting = [] if case.settled else [(case.key, case.kind, asked["question"])]
    assert [(each.key, each.kind, each.question) for each in run.pending] == waiting
    assert run.status == "paused"
    assert path.read_bytes() == before


@each_case
def test_it_resumes_and_does_only_what_was_left(name, path):
    case, before, lines = CASES[name], path.read_bytes(), lines_of(path)
    desk, given = Desk(case.made), []
    run = Run.open(path, desk.tools, roles=case.roles(given))

    for _ in range(5):  # more questions than any case has left
        if run.pending:
            case.settle(run)
        if (case.go(run) if case.name_again else run.go()).status != "paused":
            break

    assert (run.status, run.answer) == ("done", case.answer), run.reason
    assert desk.writes == case.made + case.left
    assert path.read_bytes().startswith(before)

    # A script answers by content, so a call made again in any words would give an old reply.
    new = run.events[len(lines) :]
    assert not set(given) & {line["text"] for line in of_kind("model", lines)}
    assert given == [event["text"] for event in of_kind("model", new)]
    for kind in ("model", "result", "question"):
        old_keys = {line["key"] for line in of_kind(kind, lines)}
        assert not old_keys & {event["key"] for event in of_kind(kind, new)}

    # The file now holds the lines of two releases, and must replay as one run.
    desk, given = Desk(), []
    again = Run.open(path, desk.tools, roles=case.roles(given))
    again = case.go(again) if case.name_again else again.go()
    assert (again.status, again.answer, desk.writes, given) == ("done", case.answer, [], [])


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.settled])
def test_with_no_answer_it_stays_at_the_same_question(name, path):
    case = CASES[name]
    desk, given = Desk(case.made), []
    run = Run.open(path, desk.tools, roles=case.roles(given))
    run = case.go(run) if case.name_again else run.go()
    assert (run.status, [each.key for each in run.pending]) == ("paused", [case.key]), run.reason
    assert (desk.writes, given) == (case.made, [])
