"""The kit's own comparison, kept as finished runs. Reading it runs no agent and builds no prompt.

runs/MODEL/AGENT.jsonl has a line for each unseen task: the world's verdict, and the run's journal.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from planexec_kit.course.comparison.results import Comparison, require
from planexec_kit.course.comparison.running import AGENTS
from planexec_kit.course.comparison.trial import Trial
from planexec_kit.course.whole_file import write_whole
from planexec_kit.errors import UsageError
from planexec_kit.scenarios import find_task
from planexec_kit.scenarios.unseen import UNSEEN

RUNS = Path(__file__).parent / "runs"
KEPT = ("unmet", "wrong_writes", "omitted", "journal")  # beside the task's id


def stored(model: str = "smollm3", agents: Iterable[str] | None = None) -> Comparison:
    """A model's runs on the unseen tasks: by these agents, or by all that have tried every task."""
    require("stored model", model, sorted(path.name for path in RUNS.iterdir() if path.is_dir()))
    runs = {agent: read(model, agent) for agent in AGENTS}
    finished = [agent for agent in runs if len(runs[agent]) == len(UNSEEN)]
    if not finished:
        raise UsageError(f"No agent has tried every task on {model}. Finish recording its runs.")
    agents = list(dict.fromkeys(agents or finished))
    for agent in agents:
        require("stored agent", agent, finished)
    trials = [runs[agent][task.id] for task in UNSEEN for agent in agents]
    return Comparison(trials, f"stored runs of {model}")


def read(model: str, agent: str) -> dict[str, Trial]:
    """The trials that are stored so far, by their task's id."""
    path = RUNS / model / f"{agent}.jsonl"
    lines = map(json.loads, path.read_bytes().splitlines() if path.exists() else [])
    return {
        line["task"]: Trial(find_task(line["task"], UNSEEN), agent, **{k: line[k] for k in KEPT})
        for line in lines
    }


def add(model: str, trial: Trial) -> None:
    path = RUNS / model / f"{trial.agent}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.read_bytes().decode() if path.exists() else ""
    line = {"task": trial.task.id} | {name: getattr(trial, name) for name in KEPT}
    write_whole(path, f"{before}{json.dumps(line)}\n".encode())
