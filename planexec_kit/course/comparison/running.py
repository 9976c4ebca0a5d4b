"""Give every agent every task, with the same model, tools and limits."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from tqdm import tqdm

from planexec_kit import Limits, hybrid, plan_and_execute, react, rewoo
from planexec_kit.course.comparison.replies import KeptReplies
from planexec_kit.course.comparison.results import Comparison
from planexec_kit.course.comparison.trial import Trial
from planexec_kit.errors import ModelError, UsageError
from planexec_kit.models import LiveModel, RecordedModel, ScriptedModel
from planexec_kit.models.recorded import name_of
from planexec_kit.runtime.model import Model
from planexec_kit.scenarios.task import Agent, Task, lacks_reply
from planexec_kit.scenarios.unseen import UNSEEN

AGENTS: Mapping[str, Agent] = {
    "react": react,
    "rewoo": rewoo,  # plans once
    "plan_and_execute": plan_and_execute,  # replans on a block
    "hybrid": hybrid,
}
LIMITS = Limits(model_calls=14)
LIVE_FOLDER = "planexec-runs"


def compare(
    tasks: Iterable[Task] = UNSEEN,
    agents: Mapping[str, Agent] = AGENTS,
    model: Model | None = None,
    executor: Executor | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Run each agent on each task, task by task.

    model: by default the live model that PLANEXEC_MODEL names, if any.
    executor: runs the trials side by side, on threads or processes.
    folder: keeps the model's replies, so that the comparison resumes where it stopped.
        A live model gets ./planexec-runs by default.
    """
    tasks = list(tasks) if isinstance(tasks, Iterable) else []
    check_line_up(tasks, agents)
    model = model or LiveModel.from_env() or no_model
    is_the_kits = isinstance(model, LiveModel | RecordedModel | ScriptedModel)
    whose = repr(model) if is_the_kits else name_of(model)
    return Comparison(list(play_all(tasks, agents, model, executor, folder)), whose)


def check_line_up(tasks: Sequence[Task], agents: Mapping[str, Agent]) -> None:
    if not (isinstance(tasks, Sequence) and tasks and all(isinstance(t, Task) for t in tasks)):
        raise UsageError("A comparison needs a list of one or more Task objects.")
    if not isinstance(agents, Mapping) or not agents or not all(map(callable, agents.values())):
        raise UsageError('Give each agent under a name: agents={"mine": my_agent}.')
    [(task_id, uses)] = Counter(task.id for task in tasks).most_common(1)
    if uses > 1:
        raise UsageError(f'Two tasks have the id "{task_id}". Rename one.')


def no_model(*request: object, **options: object) -> NoReturn:
    """Stands in when there is none, since an agent may never ask."""
    raise ModelError(
        "There is no model to ask. Give one, or set PLANEXEC_MODEL (see docs/guide.md). "
        "The kit's own results need none: read them with stored(), or plain `planexec compare`."
    )


def play_all(
    tasks: Sequence[Task],
    agents: Mapping[str, Agent],
    model: Model,
    executor: Executor | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> Iterator[Trial]:
    """Each trial in turn, as it ends. After an error, no more are started."""
    is_live = getattr(model, "source", None) == "live"
    place = Path(folder or LIVE_FOLDER).expanduser().absolute() if folder or is_live else None
    entries = [(task, name, agent) for task in tasks for name, agent in agents.items()]
    each = executor.map if executor else map
    trials = each(partial(play, model, place), *zip(*entries, strict=True))
    yield from tqdm(trials, total=len(entries), unit="run", disable=not is_live)


def play(model: Model, folder: Path | None, task: Task, name: str, agent: Agent) -> Trial:
    if folder:
        model = KeptReplies(model, folder)
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "run.jsonl")
        run, world = task.attempt(agent, model, path, limits=LIMITS)
        journal = path.read_bytes().decode()
    if lacks_reply(run):
        raise ModelError(
            f'The comparison stopped at task "{task.id}", agent "{name}". {run.reason}'
        )
    unmet = task.unmet(world, run.answer)
    return Trial(task, name, unmet, task.wrong_writes(world), task.omitted(run), journal)
