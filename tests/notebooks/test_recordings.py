"""The recordings hold every reply that the lessons ask for. That pins the prompts."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from planexec_kit import Limits, plan_and_execute, react
from planexec_kit.analysis.failure_check import failure_check
from planexec_kit.analysis.metrics import measure
from planexec_kit.course.comparison import compare
from planexec_kit.models import RECORDINGS, RecordedModel, get_model
from planexec_kit.scenarios import PRACTICE, TASKS, find_task

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
ASKS_A_RECORDING = re.compile(r"get_model\(|RecordedModel\(")

# Release 0.1 took another route through these tasks. Its replies stay, for runs paused on the way.
ROUTE_CORRECTED = {
    *("where-is-it", "stock-report", "two-refunds"),  # an address with no quotes
    *("next-move", "refund-demanded", "refund"),  # the same
    *("unlock-or-reset", "hotel-decides"),  # lines after an `if`
    *("hotel-only", "date-supplied"),  # a closing remark
}

# Runs a lesson's code, and fails on any request that has no reply. A Run would only report it.
RUN_LESSON = """
import builtins, os, sys
from planexec_kit.models import RecordedModel

def missing(self, key, messages):
    print("No recorded reply to:", messages[-1]["content"][-300:], file=sys.stderr, flush=True)
    os._exit(1)

RecordedModel._record = missing
builtins.display = print
exec(sys.stdin.read())
"""


def code_of(path):
    cells = nbformat.read(path, as_version=4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "code")


def shipped_replies():
    for path in RECORDINGS.glob("*.jsonl"):
        for record in map(json.loads, path.read_bytes().splitlines()[1:]):
            yield path, record


def test_every_shipped_reply_replays():
    models = {path: RecordedModel(path) for path in RECORDINGS.glob("*.jsonl")}
    replayed = [models[path](r["messages"]).text == r["reply"] for path, r in shipped_replies()]
    assert replayed == [True] * 460


def test_no_reply_is_missing_and_only_those_of_a_corrected_route_are_unused(tmp_path):
    log = tmp_path / "used.log"
    for path in sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb")):
        if ASKS_A_RECORDING.search(code := code_of(path)) and ".fresh" not in path.name:
            done = subprocess.run(
                [sys.executable, "-X", "utf8", "-c", RUN_LESSON],
                input=code,
                cwd=NOTEBOOKS,
                env=os.environ | {"PLANEXEC_USED_LOG": str(log)},
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
            assert done.returncode == 0, f"{path.name}: {done.stderr}"
    used = set(log.read_text(encoding="utf-8").splitlines())
    unused = [r for path, r in shipped_replies() if f"{path.stem} {r['key']}" not in used]
    tasks = {task.goal: task.id for task in (*TASKS, *PRACTICE)}
    requests = ["\n".join(message["content"] for message in r["messages"]) for r in unused]
    assert {tasks[re.findall("Goal: (.*)", text)[-1]] for text in requests} == ROUTE_CORRECTED
    assert len(unused) == 55


@pytest.mark.parametrize("agent", [plan_and_execute, react])
def test_the_recorded_model_checks_the_claim_without_submitting_it(agent):
    task = find_task("claim-r17", PRACTICE)
    run, world = task.attempt(agent, get_model("practice"), limits=Limits(model_calls=10))
    assert "submit_claim" in run.tools
    assert (run.status, task.unmet(world, run.answer), world.effects) == ("done", [], [])
    assert sorted(world.checks) == ["flight 980 against 1200", "hotel 450 against 500"]


@pytest.mark.parametrize(
    ("task_id", "agent", "calls", "unmet"),
    [
        ("cannot-sign-in", plan_and_execute, 3, []),
        ("cannot-sign-in", react, 4, []),
        ("ship-or-track", plan_and_execute, 3, []),
        ("ship-or-track", react, 3, ["The answer does not say backpack."]),
    ],
)
def test_what_lesson_06_says_of_its_widget(task_id, agent, calls, unmet):
    task = find_task(task_id, PRACTICE)
    run, world = task.attempt(agent, get_model("practice"))
    assert (measure(run.events).model_calls, task.unmet(world, run.answer)) == (calls, unmet)


@pytest.fixture(scope="module")
def comparison():
    return compare()


def test_the_table_in_the_docs_is_what_the_recording_gives(comparison):
    page = (NOTEBOOKS.parent / "docs" / "measurements.md").read_text(encoding="utf-8")
    section = page.partition("## ReAct against plan-and-execute")[2].partition("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")]
    assert len(rows) > 30
    assert set(rows) <= set(comparison.markdown().splitlines())


def test_what_the_readme_and_lesson_07_say_of_the_comparison(comparison):
    agents = "react", "plan_and_execute"
    assert [comparison.completion(agent).value for agent in agents] == [19 / 30, 21 / 30]
    reacting, planning = (comparison.mean("tokens", agent).value for agent in agents)
    assert round(planning / reacting, 2) == 0.36
    assert comparison.paired(*agents, "clear").only_second == ["flight-only", "hotel-only"]
    assert "should not have happened: returned" in comparison.trial("flight-only", "react").unmet[0]
    assert comparison.trial("ship-and-tell", "plan_and_execute").first_plan == "unusable"
    assert comparison.paired("rewoo", "plan_and_execute").only_first == []


@pytest.mark.parametrize(
    ("agent", "found"),
    [
        ("react", ["Sent to send_email, but in no tool result: 2025-05-15."]),
        ("plan_and_execute", []),
    ],
)
def test_the_failure_check_finds_a_made_up_date_in_an_email(comparison, agent, found):
    checks = failure_check(comparison.trial("ship-or-email", agent).run.events)
    assert [str(finding) for check in checks for finding in check.findings] == found
