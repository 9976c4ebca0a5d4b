"""The recordings hold every reply that the lessons ask for. That pins the prompts."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from planexec_kit.models import RECORDINGS, RecordedModel
from planexec_kit.models.recorded import recorded_keys

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
ASKS_A_RECORDING = re.compile(r"get_model\(")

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


def unused(log):
    used = set(log.read_text(encoding="utf-8").splitlines())
    paths = list(RECORDINGS.glob("*.jsonl"))
    assert paths
    return {f"{path.stem} {key}" for path in paths for key in recorded_keys(path)} - used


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
    assert unused(log) == set()
