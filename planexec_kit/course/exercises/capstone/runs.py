"""What the notebook calls: a run of the learner's two plans, and a verdict on a model's run."""

from collections.abc import Callable
from typing import Any

from planexec_kit import Reply, Run, Step, plan_and_execute
from planexec_kit.agents.prompts import PROMPTS
from planexec_kit.analysis import metrics
from planexec_kit.course.exercises.answers import as_program
from planexec_kit.course.exercises.marking import describe, shown
from planexec_kit.models import ScriptedModel
from planexec_kit.runtime import values
from planexec_kit.runtime.events import Event
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.tools import Tool


def scripted_run(goal: str, tools: list[Tool], first_plan: str, second_plan: str) -> Run:
    """Plan-and-execute with a scripted planner: the first plan, and the second after a failure."""

    def writer(messages: list[Message]) -> Reply:
        last = [f"{step} = {values.show(result)}" for step, result in run.context.items()][-1:]
        return Reply(
            f"The last result: {''.join(last) or 'none'}", model="scripted", source="scripted"
        )

    planner = ScriptedModel({PROMPTS.blocked: str(second_plan)}, default=str(first_plan))
    run = Run(goal, tools, planner, writes="allow", roles={"writer": writer})
    run.go(plan_and_execute, max_replans=1)
    while run.pending and run.pending.kind == "approval":
        # It may be a repeat. To skip it would hide the plan's mistake from the check.
        run.decide(run.pending.key, "approve").go()
    return run


def live_verdict(run: Run, goal_met: Callable[[dict[str, Any]], object], *plans: str) -> str:
    """How a model's run ended, and what a goal test that was written for `plans` says of it."""
    context = renamed_results(run, [step for plan in plans for step in as_program(plan).steps])
    try:
        verdict = "met" if goal_met(dict(context)) else "not met"
    except Exception as error:  # a model may leave out a step that both of the plans have
        verdict = f"it cannot say, as it raised {describe(error)}"
    done = run.status == "done"
    ending = "The run finished." if done else f"The run did not finish ({run.status}). {run.reason}"
    asks = [f"It asks: {each.question}" for each in run.pending if each.question not in run.reason]
    given = [f"    {name} = {shown(values.show(value))}" for name, value in context.items()]
    test = [f"Your goal test: {verdict}.", "It was given:", *(given or ["    no results"])]
    return "\n".join([ending, *asks, *test])


def renamed_results(run: Run, steps: list[Step]) -> dict[str, Any]:
    """A model chooses its own names. Each result gets that of the step that is most like it."""
    context: dict[str, Any] = {}

    def name_for(call: Event) -> str:
        def likeness(step: Step) -> tuple[int, bool]:
            written = [*step.args, *step.kwargs.values()]
            return sum(value in written for value in arguments), step.id not in context

        arguments = call["args"].values()
        if alike := [step for step in steps if step.tool == call["tool"]]:
            return max(alike, key=likeness).id
        # Another tool's result must not pass for one that the goal test looks for.
        return str(call["step"]) + ("_" if any(step.id == call["step"] for step in steps) else "")

    for call in metrics.successes(run.events):
        context[name_for(call)] = values.restore(
            run.tools.get(call["tool"]), *run.state.stored(call)
        )
    return context
