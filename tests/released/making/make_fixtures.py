"""Write `fixtures/version_N`. ONLY TO BE RUN ON THE COMMIT THAT WROTE THAT VERSION:

    version 1: commit 41717da
    version 2: commit 4105030

The files are worth having because those releases wrote them. If a test fails on one, mend the kit.
This script refuses any other code, and adds only the files that are missing. From the top of the
repository, with an empty folder RELEASE:

    git archive COMMIT | tar -x -C RELEASE
    PYTHONPATH=RELEASE:tests/released python tests/released/making/make_fixtures.py

Version 1's recording needs a real model, named by PLANEXEC_MODEL and PLANEXEC_BASE_URL.
"""

import csv
import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from returns_desk import Desk

import planexec_kit
from planexec_kit import Run, execute, parse_plan
from planexec_kit.models import RECORDINGS, LiveModel, RecordedModel

RELEASE = Path(planexec_kit.__file__).parents[1]
VERSIONS = {"4a66cb97836b0c19": 1, "d53496caa8d5bed2": 2}  # by the digest of the kit's source


def source_digest():
    files = sorted((RELEASE / "planexec_kit").rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def write_json(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((json.dumps(data, indent=1, ensure_ascii=False) + "\n").encode("utf-8"))


def standing(run):
    return {
        "status": run.status,
        "pending": [[each.key, each.kind] for each in run.pending],
        "context": {name: repr(value) for name, value in run.context.items()},
        "answer": repr(run.answer),
    }


def resume(case, path, world):
    """What the release makes of a journal, and all that it is told on the way."""
    desk = Desk(**world)
    run = Run.open(path, desk.tools(case.tools), roles=case.roles(), writes=case.writes)
    opened, stored = standing(run), len(run.events)
    for _ in range(20):
        if run.pending:
            case.settle(run)
        if (case.go(run) if case.start else run.go()).status != "paused":
            break
    case.check(run, desk)

    kinds = {event["key"]: event["kind"] for event in run.events if event["event"] == "question"}
    answers, replies = [], {}
    for event in run.events[stored:]:
        if event["event"] == "decision":
            answers.append({"kind": kinds[event["key"]]} | only(event, "key", "answer", "result"))
        elif event["event"] == "model":
            replies.setdefault(event["role"], []).append(only(event, "text", "tool_calls"))
    return {
        "tools": case.tools,
        "permission": case.writes,
        "start": case.start,
        "world": world,
        "opened": opened,
        "answers": answers,
        "scripted_replies": replies,
        "resumed": {
            "writes": desk.writes[len(world["writes"]) :],
            "status": run.status,
            "answer": repr(run.answer),
        },
    }


def only(event, *fields):
    return {field: event[field] for field in fields if event.get(field) is not None}


def journals(cases, folder, scratch):
    for name, case in cases.CASES.items():
        journal, expected = folder / f"{name}.jsonl", folder / f"{name}.json"
        if expected.exists():
            continue
        print(name)
        world = case.freeze(scratch / journal.name).state()
        if not journal.exists():
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(scratch / journal.name, journal)
        write_json(expected, resume(case, shutil.copy(journal, scratch / "resumed.jsonl"), world))


def as_saved(cell):
    """A code cell with no tags, and of its outputs only a check's result, as text."""
    outputs = cell["outputs"] if ".check(" in "".join(cell["source"]) else []
    for output in outputs:
        if "data" in output:
            output["data"] = {"text/plain": output["data"]["text/plain"]}
    return cell | {"metadata": {}, "outputs": outputs}


def exercises(folder, scratch):
    if folder.exists():
        return
    for path in sorted(RELEASE.glob("solutions/*.ipynb")):
        notebook = json.loads(path.read_bytes())
        notebook["cells"] = [
            as_saved(cell)
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
            and "solution-only" not in cell["metadata"].get("tags", ())
        ]
        write_json(folder / f"{path.stem}.json", notebook)
        write_json(scratch / "learner" / path.name, notebook)
    grade = ["grade", "learner", "--csv", "marks.csv", "--timeout", "120"]
    release = os.environ | {"PYTHONPATH": str(RELEASE)}
    subprocess.run(
        [sys.executable, "-m", "planexec_kit", *grade], cwd=scratch, env=release, check=True
    )
    marks = {}
    with (scratch / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            marks.setdefault(row["exercise"], []).append(row["result"])
    write_json(folder.with_name("marks.json"), marks)


def record_live(cases, target):
    live = LiveModel(os.environ["PLANEXEC_MODEL"], os.environ["PLANEXEC_BASE_URL"], max_tokens=300)
    for goal in cases.RECORDED_GOALS.values():
        for agent in cases.RECORDED_AGENTS.values():
            tools = Desk().tools(["get_order", "refund", "notify"])
            run = Run(goal, tools, RecordedModel(target, live), writes="allow").go(agent)
            assert run.status == "done", run.reason


def copy_from_lesson(target):
    """Whole lines of a recording that the release holds: two plain, and each that offers tools."""
    header, *lines = (RECORDINGS / "lesson14_own_agent.jsonl").read_bytes().splitlines(True)
    native = [line for line in lines if "tools" in json.loads(line)]
    plain = [line for line in lines if line not in native]
    target.write_bytes(b"".join([header, *plain[:2], *native]))


def record_scripted(cases, target):
    """SmolLM3 writes its calls in its text, so only a script can fill a record's `tool_calls`."""
    case = replace(cases.PLANS["native_two_calls_in_a_reply"])
    script = case.roles()["executor"]

    class Scripted(LiveModel):
        def __call__(self, messages, tools=()):
            return script(messages, tools)

    model = RecordedModel(target, Scripted("scripted", "http://localhost/never-asked"))
    run = case.go(Run(cases.GOAL, Desk().tools(case.tools), model, writes="allow"))
    assert run.status == "done", run.reason


def write_that_raised(target):
    """A failed run. Its refund paid and then raised, which that release took for nothing done."""
    desk = Desk(faults={"refund A-1 40 card": "bug"})
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / target.name
        run = Run("Refund order A-1.", desk.tools(["refund"]), path=path, writes="allow")
        assert run.go(execute, parse_plan('paid = refund("A-1")')).status == "failed"
        shutil.copy(path, target)


def main():
    version = VERSIONS.get(source_digest())
    if version is None:
        sys.exit(f"The kit in {RELEASE} is neither 41717da nor 4105030. Put one on PYTHONPATH.")
    cases = import_module(f"cases_version_{version}")
    folder = Path(__file__).parents[1] / "fixtures" / f"version_{version}"
    with TemporaryDirectory() as scratch:
        journals(cases, folder / "journals", Path(scratch))
        exercises(folder / "exercises", Path(scratch))
    if version == 1 and not (raised := folder / "write_that_raised.jsonl").exists():
        write_that_raised(raised)
    if version == 2 and not (scripted := folder / "scripted_recording.jsonl").exists():
        record_scripted(cases, scripted)
    if not (recording := folder / "recording.jsonl").exists():
        if version == 1:
            record_live(cases, recording)
        else:
            copy_from_lesson(recording)


if __name__ == "__main__":
    main()
