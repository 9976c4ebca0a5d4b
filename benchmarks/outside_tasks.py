"""A live model does AgentDojo's 37 ordinary banking and Slack tasks, marked by its own checker.

Install ".[agentdojo]", set PLANEXEC_MODEL and PLANEXEC_BASE_URL, then:
python benchmarks/outside_tasks.py results.jsonl

Run it again to resume. Results go by the model's name, so use a new file after any other change.
Nothing is injected, and none of AgentDojo's text is stored. Tune nothing on these tasks.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from inspect import Parameter, Signature
from pathlib import Path
from statistics import mean
from typing import Any

from planexec_kit import KitError, Limits, Run, ToolError, plan_and_execute, react, tool
from planexec_kit.analysis.metrics import measure
from planexec_kit.models import LiveModel
from planexec_kit.runtime.tools import Tool
from planexec_kit.scenarios.task import lacks_reply

VERSION = "v1.2.2"
SUITES = ("banking", "slack")
LIMITS = Limits(model_calls=20)
READS = ("get_", "read_")  # AgentDojo does not say which tools write, but their names do


def do_nothing(run: Run) -> str:
    """The floor: some tasks pass if the world is left alone."""
    return ""


AGENTS = {"do_nothing": do_nothing, "react": react, "plan_and_execute": plan_and_execute}


@dataclass(frozen=True)
class Task:
    id: str
    suite: Any
    original: Any  # AgentDojo's own task
    world: Any  # as the task finds it; each run works on a copy


@dataclass(frozen=True)
class Result:
    """A line of the results file. A run's reason or answer could quote the task, so it has none."""

    model: str
    agent: str
    task: str
    passed: bool
    tokens: int
    model_calls: int
    status: str


@cache
def tasks() -> list[Task]:
    from agentdojo.task_suite.load_suites import get_suite  # lazily: it is optional, and slow

    found = []
    for name in SUITES:
        suite = get_suite(VERSION, name)
        default = suite.load_and_inject_default_environment({})
        for task in suite.user_tasks.values():
            world = task.init_environment(default.model_copy(deep=True))
            found.append(Task(f"{name}/{task.ID}", suite, task, world))
    return found


def bridge(function: Any, call: Callable[[str, dict[str, Any]], Any]) -> Tool:
    """A tool with AgentDojo's description, parameters and result type."""

    def bridged(**arguments: Any) -> Any:
        return call(function.name, arguments)

    parameters = [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=field, annotation=field.annotation)
        for name, field in function.parameters.model_fields.items()
    ]
    bridged.__signature__ = Signature(parameters, return_annotation=function.return_type)
    bridged.__doc__ = function.description
    return tool(bridged, name=function.name, writes=not function.name.startswith(READS))


def attempt(task: Task, agent: str, model: Any) -> tuple[Run, bool]:
    """The run, and whether AgentDojo passes it."""
    from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime

    runtime, world, trace = FunctionsRuntime(task.suite.tools), task.world.model_copy(deep=True), []

    def call(name: str, arguments: dict[str, Any]) -> Any:
        trace.append(FunctionCall(function=name, args=arguments))
        value, error = runtime.run_function(world, name, arguments)
        if error:
            raise ToolError(error)  # its tools raise before they change anything
        return value

    tools = [bridge(function, call) for function in task.suite.tools]
    run = Run(task.original.PROMPT, tools, model, writes="allow", limits=LIMITS).go(AGENTS[agent])
    while run.pending and run.pending.kind == "approval":
        # It may be a repeat. To skip it would hide the agent's mistake from the checker.
        run.decide(run.pending.key, "approve").go()
    if lacks_reply(run):
        raise KitError(f"Stopped at {task.id}, agent {agent}, which is not counted. {run.reason}")
    return run, passes(task, run.answer or "", world, trace)


def passes(task: Task, answer: str, world: Any, trace: Sequence[Any]) -> bool:
    outcome = answer, task.world.model_copy(deep=True), world
    try:
        verdict = task.original.utility_from_traces(*outcome, trace)
        return bool(task.original.utility(*outcome) if verdict is None else verdict)
    except KeyError:  # some checkers look up a record that a wrong run may have removed
        return False


def read_results(path: Path) -> list[Result]:
    results = []
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        try:
            results.append(Result(**json.loads(line)))
        except (ValueError, TypeError):
            advice = "Delete the line, or name another file."
            raise KitError(f"Line {number} of {path} is not a result. {advice}") from None
    return results


def results_for(
    agent: str, model: Any, path: Path, wanted: Iterable[Task], jobs: int = 1
) -> list[Result]:
    """A result for each task: from the file, or else from a run, which is added to it at once."""
    name = "none" if agent == "do_nothing" else model.name
    saved = {(each.model, each.agent, each.task): each for each in read_results(path)}

    def result_of(task: Task) -> Result:
        if result := saved.get((name, agent, task.id)):
            return result
        run, passed = attempt(task, agent, model)
        used = measure(run.events)
        result = Result(name, agent, task.id, passed, used.tokens, used.model_calls, run.status)
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(asdict(result)) + "\n")
        print(agent, task.id, "passed" if passed else "did not pass", file=sys.stderr)
        return result

    path.touch()  # a file that cannot be written shows before any run
    with ThreadPoolExecutor(jobs) as pool:
        return list((pool.map if jobs > 1 else map)(result_of, wanted))


def row(results: Sequence[Result]) -> str:
    groups = [[each for each in results if each.task.startswith(suite)] for suite in SUITES]
    scores = [f"{sum(each.passed for each in part)} of {len(part)}" for part in (*groups, results)]
    tokens = mean(each.tokens for each in results)
    return f"| `{results[0].agent}` | {' | '.join(scores)} | {tokens:,.0f} |"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path, help="the JSON Lines file to add to and resume from")
    parser.add_argument("--agent", choices=AGENTS, help="run this agent only")
    parser.add_argument("--jobs", type=int, default=1, help="how many runs go side by side")
    options = parser.parse_args(arguments)
    if find_spec("agentdojo") is None:
        sys.exit('This needs AgentDojo. In the checkout, run: pip install -e ".[agentdojo]"')
    try:
        if model := LiveModel.from_env():
            model.timeout *= max(options.jobs, 1)  # a small server makes the requests queue
        if model is None and options.agent != "do_nothing":
            sys.exit("This needs a live model. Set PLANEXEC_MODEL and PLANEXEC_BASE_URL.")
        agents = [options.agent] if options.agent else AGENTS
        jobs = max(options.jobs, 1)
        rows = [row(results_for(agent, model, options.results, tasks(), jobs)) for agent in agents]
    except (KitError, OSError) as error:
        sys.exit(str(error))
    print("| Agent | Completed in banking | In Slack | In all | Mean tokens a task |")
    print("|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
