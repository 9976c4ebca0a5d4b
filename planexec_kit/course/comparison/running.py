"""Give every agent every task, with the same model, tools and limits."""

import os
import re
from collections import Counter
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import Executor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import MappingProxyType

from tqdm import tqdm

from planexec_kit.agents import hybrid, plan_and_execute, react, rewoo
from planexec_kit.agents.prompts import Prompts
from planexec_kit.course.comparison.results import Comparison
from planexec_kit.course.comparison.trial import Trial
from planexec_kit.errors import JournalError, ModelError, UsageError
from planexec_kit.models import get_model
from planexec_kit.runtime.events import cause_of, ending
from planexec_kit.runtime.invocation import Agent
from planexec_kit.runtime.model import Model
from planexec_kit.runtime.replay import Limits
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.values import digest
from planexec_kit.scenarios import TASKS, Task
from planexec_kit.scenarios.task import lacks_reply

AGENTS: Mapping[str, Agent] = MappingProxyType(
    {
        "react": react,
        "rewoo": rewoo,  # plans once
        "plan_and_execute": plan_and_execute,  # replans on a block
        "hybrid": hybrid,
    }
)
AGENTS_AND_RELEASED = {**AGENTS, "released": partial(plan_and_execute, prompts=Prompts.released())}
LIMITS = Limits(model_calls=14)
LIVE_FOLDER = "planexec-runs"


def compare(
    tasks: Iterable[Task] = TASKS,
    agents: Mapping[str, Agent] = AGENTS,
    model: Model | None = None,
    executor: Executor | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Run each agent on each task, task by task.

    model: by default the kit's recording, or the live model that PLANEXEC_MODEL names.
    executor: runs the trials side by side, on threads or processes.
    folder: keeps a journal for each trial, so that the comparison resumes where it stopped.
        A live model gets ./planexec-runs by default. Models that share a name share journals.
    """
    tasks = list(tasks)
    check_line_up(tasks, agents)
    model = model or get_model("comparison")
    is_live = getattr(model, "source", None) == "live"
    progress = is_live or bool(getattr(model, "live", None))
    with ExitStack() as stack:
        if folder is None and is_live:
            folder = LIVE_FOLDER
        elif folder is None and executor:  # a Run cannot cross between processes; its file can
            folder = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        place = None if folder is None else folder_for(model, Path(folder))
        entries = [Entry(task, *agent, model, place) for task in tasks for agent in agents.items()]
        trials = stack.enter_context(closing(play_all(entries, executor)))
        finished = list(tqdm(trials, total=len(entries), unit="run", disable=not progress))
    return Comparison(finished, describe(model))


def check_line_up(tasks: Sequence[Task], agents: Mapping[str, Agent]) -> None:
    if not (isinstance(tasks, Sequence) and tasks and all(isinstance(t, Task) for t in tasks)):
        raise UsageError("A comparison needs a list of one or more Task objects.")
    if not isinstance(agents, Mapping) or not agents or not all(map(callable, agents.values())):
        raise UsageError('Give each agent under a name: agents={"mine": my_agent}.')
    [(task_id, uses)] = Counter(task.id for task in tasks).most_common(1)
    if uses > 1:
        raise UsageError(f'Two tasks have the id "{task_id}". Rename one.')


@dataclass(frozen=True)
class Entry:
    """A trial that is yet to run. It holds all that another process needs."""

    task: Task
    name: str
    agent: Agent
    model: Model
    folder: Path | None

    @property
    def path(self) -> Path | None:
        """The journal. A task that is edited gets a new one."""
        task = self.task
        setting = (task.goal, task.faults, task.writes, dict(task.permissions), task.person_says)
        name = file_name(f"{task.id}.{self.name}", setting)
        return self.folder / f"{name}.jsonl" if self.folder else None

    def play(self) -> Trial:
        run, world = self.task.attempt(self.agent, self.model, self.path, limits=LIMITS)
        if lacks_reply(run):
            raise ModelError(
                f'The comparison stopped at task "{self.task.id}", agent "{self.name}". '
                f"{run.reason}"
            )
        if (end := ending(run.events)) and cause_of(end) == "diverged":
            raise JournalError(
                f"{self.path} was made before the agent or its tools changed. "
                "Delete it, or use another folder."
            )
        unmet = self.task.unmet(world, run.answer)
        return Trial(self.task, self.name, run, unmet, self.task.wrong_writes(world))

    def play_elsewhere(self) -> tuple[list[str], Sequence[str]]:
        """Play, and send back only what the journal's file does not hold."""
        trial = self.play()
        return trial.unmet, trial.wrong_writes

    def collect(self, unmet: list[str], wrong_writes: Sequence[str]) -> Trial:
        run = Run(self.task.goal, self.task.world(faults=self.task.faults).tools, path=self.path)
        return Trial(self.task, self.name, run, unmet, wrong_writes)


def play_all(entries: Sequence[Entry], executor: Executor | None) -> Generator[Trial, None, None]:
    if executor is None:
        yield from map(Entry.play, entries)
        return
    futures = [executor.submit(entry.play_elsewhere) for entry in entries]
    try:
        for entry, future in zip(entries, futures, strict=True):
            yield entry.collect(*future.result())
    finally:  # after an error, start no more trials, and let those under way end
        wait([future for future in futures if not future.cancel()])


def describe(model: Model) -> str:
    return str(getattr(model, "__name__", None) or repr(model))


def folder_for(model: Model, parent: Path) -> Path:
    """A folder for each model's name and server, so that their replies are kept apart."""
    name = getattr(model, "name", None) or describe(model)
    folder = parent.expanduser().absolute() / file_name(name, str(getattr(model, "server", "")))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise JournalError(f"Cannot keep journals in {parent}: {error.strerror}.") from None
    return folder


def file_name(label: str, details: object) -> str:
    """A name that any file system takes, and that differs when the label or the details do."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", label)[:60].strip("-")
    return f"{readable}-{digest(repr((label, details)))[:8]}"
