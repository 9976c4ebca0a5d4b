"""The recordings hold exactly the replies that the lessons ask for. That pins the prompts."""

import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from planexec_kit import Limits, plan_and_execute, react
from planexec_kit.models import RECORDINGS, get_model
from planexec_kit.models.recorded import recorded_keys
from planexec_kit.runtime.metrics import measure
from planexec_kit.scenarios import PRACTICE, find_task

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"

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


def test_no_reply_is_missing_and_none_is_unused(tmp_path):
    log = tmp_path / "used.log"
    for path in sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb")):
        if "get_model(" in (code := code_of(path)) and ".fresh" not in path.name:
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
    shipped = {
        f"{path.stem} {key}" for path in RECORDINGS.glob("*.jsonl") for key in recorded_keys(path)
    }
    assert set(log.read_text(encoding="utf-8").splitlines()) == shipped


@pytest.mark.parametrize("agent", [plan_and_execute, react])
def test_the_recorded_model_checks_the_claim_without_submitting_it(agent):
    task = find_task("claim-r17", PRACTICE)
    run, world = task.attempt(agent, get_model("practice"), limits=Limits(model_calls=10))
    assert "submit_claim" in run.tools
    assert (run.status, task.unmet(world, run.answer), world.effects) == ("done", [], [])
    assert sorted(world.checks) == ["flight 980 against 1200", "hotel 450 against 500"]


@pytest.mark.parametrize(
    ("task_id", "calls", "plan_passes"), [("cannot-sign-in", 4, True), ("ship-or-track", 3, False)]
)
def test_what_lesson_06_says_of_its_widget(task_id, calls, plan_passes):
    task = find_task(task_id, PRACTICE)
    for agent, passes in [(plan_and_execute, plan_passes), (react, True)]:
        run, world = task.attempt(agent, get_model("practice"))
        assert measure(run.events).model_calls == calls
        assert (not task.unmet(world, run.answer)) == passes
