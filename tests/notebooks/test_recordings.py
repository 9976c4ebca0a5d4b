"""The recordings hold every reply that the lessons ask for. That pins the prompts."""

import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from planexec_kit import Limits, plan_and_execute, react
from planexec_kit.models import RECORDINGS, RecordedModel, get_model
from planexec_kit.models.recorded import recorded_keys
from planexec_kit.scenarios import PRACTICE, find_task

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
ASKS_A_RECORDING = re.compile(r"get_model\(")

# Learners' copies of release 0.1's notebooks, and runs that it paused, ask for these replies.
RELEASED = {
    "practice": "0320739a70e61a87",
    "lesson09": "334b70979353bc87",
    "lesson10": "a481ac8f9996188b",
    "lesson12": "cbd7648ab3c1155a",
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


def unused(log, pattern):
    used = set(log.read_text(encoding="utf-8").splitlines())
    paths = list(RECORDINGS.glob(pattern))
    assert paths
    return {f"{path.stem} {key}" for path in paths for key in recorded_keys(path)} - used


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_recording_never_changes(name):
    content = (RECORDINGS / f"{name}.jsonl").read_bytes()
    assert hashlib.sha256(content).hexdigest()[:16] == RELEASED[name]


@pytest.mark.parametrize("path", sorted(RECORDINGS.glob("*.jsonl")), ids=lambda path: path.stem)
def test_every_shipped_reply_replays(path):
    model = RecordedModel(path)
    records = [*map(json.loads, path.read_bytes().splitlines()[1:])]
    replies = [model(record["messages"], record.get("tools", ())).text for record in records]
    assert replies == [record["reply"] for record in records] != []


def test_no_reply_of_a_lesson_is_missing_or_unused(tmp_path):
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
    assert unused(log, "lesson??_*.jsonl") == set()


@pytest.mark.parametrize("agent", [plan_and_execute, react])
def test_the_recorded_model_checks_the_claim_without_submitting_it(agent):
    task = find_task("claim-r17", PRACTICE)
    run, world = task.attempt(agent, get_model("practice"), limits=Limits(model_calls=10))
    assert "submit_claim" in run.tools
    assert (run.status, task.unmet(world, run.answer), world.effects) == ("done", [], [])
    assert sorted(world.checks) == ["flight 980 against 1200", "hotel 450 against 500"]
