"""Write `fixtures/`. ONLY TO BE RUN AGAINST RELEASE 0.1 (commit 41717da).

The files are worth having because that release wrote them. If a test fails on one, mend the kit.
This script refuses any other code, and adds only the files that are missing. With the release
unpacked in RELEASE:

    PYTHONPATH=RELEASE python tests/released/make_fixtures.py journals programs
    PYTHONPATH=RELEASE python tests/released/make_fixtures.py recording

The recording needs a real model, named by PLANEXEC_MODEL and PLANEXEC_BASE_URL.
"""

import hashlib
import json
import os
import re
import shutil
import sys
import textwrap
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from returns_desk import CASES, FIXTURES, GOAL, RECORDED_AGENTS, RECORDED_GOALS, Desk

import planexec_kit
from planexec_kit import Run
from planexec_kit.models import LiveModel, RecordedModel

RELEASE = Path(planexec_kit.__file__).parents[1]
RELEASE_DIGEST = "4a66cb97836b0c19"
BLOCK = re.compile(r"^( *)```python *\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def source_digest():
    files = sorted((RELEASE / "planexec_kit").rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def write_json(name, data):
    if not (FIXTURES / name).exists():
        text = json.dumps(data, indent=1, ensure_ascii=False) + "\n"
        (FIXTURES / name).write_bytes(text.encode("utf-8"))


def pause(case, path):
    desk = Desk(trouble=case.trouble)
    run = Run(GOAL, desk.tools, path=path, roles=case.roles([]))
    case.go(run)
    while run.pending and run.pending.key != case.key:
        case.settle(run)
        with suppress(KeyboardInterrupt):
            run.go()
        if not run.pending:
            run.go()  # after an interrupt, this finds the write in doubt
    assert run.status == "paused", f"{path.stem}: {run.reason}"
    assert desk.writes == case.made, f"{path.stem}: {desk.writes}"
    if case.settled:
        case.settle(run)


def journals(scratch):
    (FIXTURES / "journals").mkdir(exist_ok=True)
    for name, case in CASES.items():
        target = FIXTURES / "journals" / f"{name}.jsonl"
        if not target.exists():
            pause(case, scratch / target.name)
            shutil.copy(scratch / target.name, target)


def programs(scratch):
    pages = {}
    for page in [RELEASE / "README.md", *sorted(RELEASE.glob("docs/*.md"))]:
        if blocks := BLOCK.findall(page.read_text(encoding="utf-8")):
            pages[page.relative_to(RELEASE).as_posix()] = [textwrap.dedent(b) for _, b in blocks]
    write_json("docs.json", pages)
    notebooks = {}
    for folder in ("notebooks", "exercises", "solutions"):
        for path in sorted(RELEASE.glob(f"{folder}/*.ipynb")):
            cells = json.loads(path.read_bytes())["cells"]
            sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
            notebooks[f"{folder}/{path.name}"] = sources
    write_json("notebooks.json", notebooks)
    if not (FIXTURES / "data").exists():
        shutil.copytree(RELEASE / "notebooks" / "data", FIXTURES / "data")


def recording(scratch):
    target = FIXTURES / "recording.jsonl"
    if target.exists():
        return
    live = LiveModel(os.environ["PLANEXEC_MODEL"], os.environ["PLANEXEC_BASE_URL"], max_tokens=300)
    model, outcomes = RecordedModel(scratch / target.name, live), {}
    for goal_name, goal in RECORDED_GOALS.items():
        for agent_name, agent in RECORDED_AGENTS.items():
            desk = Desk()
            run = Run(goal, desk.few_tools, model, writes="allow").go(agent)
            assert run.status == "done", run.reason
            outcomes[f"{goal_name}/{agent_name}"] = {
                "answer": run.answer,
                "writes": desk.writes,
                "replies": [event["text"] for event in run.events if event["event"] == "model"],
            }
    shutil.copy(scratch / target.name, target)
    write_json("recording_outcomes.json", outcomes)


if __name__ == "__main__":
    parts = {"journals": journals, "programs": programs, "recording": recording}
    if source_digest() != RELEASE_DIGEST:
        sys.exit(f"The kit in {RELEASE} is not release 0.1. Put the release on PYTHONPATH.")
    if not sys.argv[1:] or set(sys.argv[1:]) - set(parts):
        sys.exit(f"Name one or more of: {', '.join(parts)}.")
    FIXTURES.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        for part in sys.argv[1:]:
            parts[part](Path(folder))
