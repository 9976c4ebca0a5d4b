"""A journal that a release left opens whole, and resumes as it did then, repeating nothing.

Beside each journal, NAME.json has what its release made of it. README.md explains the fields.
"""

import json
import runpy
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from returns_desk import STARTS, Desk

from planexec_kit import Reply, Run, tool
from planexec_kit.bridges.json_schema import schema_tool
from planexec_kit.views import draw

FIXTURES = Path(__file__).parent / "fixtures"
JOURNALS = sorted(FIXTURES.glob("version_*/journals/*.jsonl"))
ROLES = ("planner", "executor", "writer", "reviewer")


@dataclass
class Stored:
    """A copy of a journal, and the world as it stood when the journal was left."""

    path: Path
    lines: list[dict]
    then: dict
    desk: Desk
    replies_left: dict[str, list[dict]]

    def open(self):
        tools = self.desk.tools(self.then["tools"])
        roles = {role: self.scripted(role) for role in ROLES}
        return Run.open(self.path, tools, roles=roles, writes=self.then["permission"])

    def scripted(self, role):
        """It never reads the request, so the kit's prompts are free to change."""

        def model(messages, tools=()):
            if not self.replies_left.get(role):
                pytest.fail(f"The {role} was asked more often than the release asked it.")
            return Reply(**self.replies_left[role].pop(0), model="scripted", source="scripted")

        return model

    def go(self, run):
        return STARTS[self.then["start"]](run) if self.then["start"] else run.go()

    def finish(self, run):
        """Give the stored answers in order. A question that the journal lacks may have any key."""
        if not run.pending:
            self.go(run)
        for given in self.then["answers"]:
            assert run.pending, f"{given['key']} was not asked. {run.reason}"
            assert run.pending.kind == given["kind"], run.pending.question
            self.go(run.decide(run.pending.key, given["answer"], given.get("result")))
        return run


def name_of(journal):
    return f"{journal.parents[1].name}/{journal.stem}"


def what_was_stored(journal):
    return json.loads(journal.with_suffix(".json").read_bytes())


@pytest.fixture
def stored(journal, tmp_path):
    then = what_was_stored(journal)
    lines = [json.loads(line) for line in journal.read_bytes().splitlines()]
    replies = {role: list(replies) for role, replies in then["scripted_replies"].items()}
    return Stored(Path(shutil.copy(journal, tmp_path)), lines, then, Desk(**then["world"]), replies)


each_journal = pytest.mark.parametrize("journal", JOURNALS, ids=name_of)
each_waiting_journal = pytest.mark.parametrize(
    "journal",
    [each for each in JOURNALS if what_was_stored(each)["opened"]["pending"]],
    ids=name_of,
)


def of_kind(kind, events):
    return [event for event in events if event["event"] == kind]


def keys_of(kind, events):
    return {event["key"] for event in of_kind(kind, events)}


def holds(now, then):
    """Whether all that was stored is there. Reading an old journal may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], part) for name, part in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def pending(run):
    return [[each.key, each.kind] for each in run.pending]


@pytest.mark.parametrize(("version", "count"), [(1, 55), (2, 121)])
def test_none_is_missing(version, count):
    headers = [json.loads(each.read_bytes().splitlines()[0]) for each in JOURNALS]
    assert [header["version"] for header in headers].count(version) == count


@each_journal
def test_it_keeps_every_event_with_no_tools(stored, journal):
    run = Run.open(stored.path)

    values = {line["key"]: line.get("value") for line in of_kind("result", stored.lines)}
    for line, event in zip(stored.lines, run.events, strict=True):
        del line["crc"]
        if "same_as" in line:
            line["value"] = values[line.pop("same_as")]
        assert holds(event, line)

    questions = {line["key"]: line["question"] for line in of_kind("question", stored.lines)}
    assert pending(run) == stored.then["opened"]["pending"]
    assert all(each.question == questions[each.key] for each in run.pending)
    assert run.status == stored.then["opened"]["status"]
    assert stored.path.read_bytes() == journal.read_bytes()


@each_journal
def test_it_stands_where_it_stood(stored):
    run = stored.open()
    assert {
        "status": run.status,
        "pending": pending(run),
        "context": {name: repr(value) for name, value in run.context.items()},
        "answer": repr(run.answer),
    } == stored.then["opened"]


@each_journal
def test_it_is_shown_and_drawn(stored, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["planexec", "show", str(stored.path)])
    with pytest.raises(SystemExit) as ended:
        runpy.run_module("planexec_kit", run_name="__main__")
    assert ended.value.code == 0

    shown, opened = capsys.readouterr().out, stored.then["opened"]
    assert opened["status"] in shown.lower()
    assert all(key in shown for key, _ in opened["pending"])
    assert all(line["tool"] in shown for line in of_kind("write", stored.lines))

    draw(Run.open(stored.path)).save(tmp_path / "run.svg")
    picture = (tmp_path / "run.svg").read_text(encoding="utf-8")
    assert "<svg" in picture
    # A diagram has only the newest plan, so only the call that waits is sure to be in it.
    for line in of_kind("question", stored.lines):
        if line["about"] and [line["key"], line["kind"]] in opened["pending"]:
            assert line["about"]["tool"] in picture


@each_journal
def test_it_resumes_and_does_only_what_was_left(stored, journal):
    run, resumed = stored.finish(stored.open()), stored.then["resumed"]

    assert (run.status, repr(run.answer)) == (resumed["status"], resumed["answer"]), run.reason
    assert stored.desk.writes == stored.then["world"]["writes"] + resumed["writes"]
    assert not any(stored.replies_left.values())
    assert stored.path.read_bytes().startswith(journal.read_bytes())

    new = run.events[len(stored.lines) :]
    finished = [line for line in stored.lines if line.get("outcome") in ("ok", "reused")]
    assert not keys_of("result", finished) & (keys_of("write", new) | keys_of("result", new))
    assert not keys_of("model", stored.lines) & keys_of("model", new)
    assert not keys_of("question", stored.lines) & keys_of("question", new)

    # The file now holds the lines of two releases, and must replay as one run.
    again = stored.go(stored.open())
    assert (again.status, repr(again.answer)) == (resumed["status"], resumed["answer"])
    assert stored.desk.writes == stored.then["world"]["writes"] + resumed["writes"]


@each_waiting_journal
def test_with_no_answer_it_stays_at_the_same_question(stored):
    run = stored.go(stored.open())
    assert (run.status, pending(run)) == ("paused", stored.then["opened"]["pending"]), run.reason
    assert stored.desk.state() == stored.then["world"]
    assert stored.replies_left == stored.then["scripted_replies"]


def test_a_version_1_write_that_raised_is_in_doubt(tmp_path):
    """Version 1 stored any exception as a plain failure, though the write may have acted."""
    path, desk = shutil.copy(FIXTURES / "version_1" / "write_that_raised.jsonl", tmp_path), Desk()
    run = Run.open(path, desk.tools(["refund"]), writes="allow").go()
    assert (desk.writes, [each.kind for each in run.pending]) == ([], ["doubt"])


def test_a_bridged_call_that_gave_its_schemas_default_resumes(tmp_path):
    path = shutil.copy(FIXTURES / "version_2" / "bridged_default.jsonl", tmp_path)
    properties = {"id": {"type": "integer"}, "private": {"type": "boolean", "default": False}}
    schema, made = {"type": "object", "properties": properties, "required": ["id"]}, []
    definition = {"name": "edit", "description": "Edit.", "parameters": schema}
    edit = schema_tool(definition, lambda **given: made.append(given), writes=True)
    run = Run.open(path, [edit]).go()
    assert run.decide(run.pending.key, "approve").go().status == "done"
    assert made == [{"id": 2, "private": False}]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("quotes_in_a_text", ["ann You are late", "bo You are fine", "cy You are fine"]),
        ("total_across_a_replan", ["bo 30", "cy 25", "boss 95"]),
    ],
)
def test_an_old_plan_goes_on_as_its_release_meant_it(name, expected, tmp_path):
    made = []

    def bills() -> list[dict]:
        pytest.fail("The journal has them.")

    def pay(who: str, amount: int) -> str:
        made.append(f"{who} {amount}")
        return "paid"

    def notify(who: str, text: str) -> str:
        made.append(f"{who} {text}")
        return "sent"

    path = shutil.copy(FIXTURES / "version_2" / f"{name}.jsonl", tmp_path)
    tools = [tool(bills), tool(pay, writes=True), tool(notify, writes=True)]
    run = Run.open(path, tools, model=lambda messages: "Reported.")
    while run.pending:
        run.decide(run.pending.key, "approve").go()
    assert (run.status, made) == ("done", expected)
