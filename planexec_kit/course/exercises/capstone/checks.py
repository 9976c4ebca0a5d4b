"""The checks of tasks 1 to 4: the tools, the two plans and the goal test work together."""

import ast
import copy
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from planexec_kit import Plan, Run, Step, ToolError
from planexec_kit.analysis import history, metrics
from planexec_kit.course.exercises.answers import as_program, executed, require_sound
from planexec_kit.course.exercises.capstone.runs import scripted_run
from planexec_kit.course.exercises.marking import watched
from planexec_kit.course.exercises.task import Wrong
from planexec_kit.plans.language import REPORTS
from planexec_kit.plans.plan import expressions_of, name_and_value, names_changed, tool_of
from planexec_kit.plans.signature import by_name
from planexec_kit.runtime.events import Event, Key, identity
from planexec_kit.runtime.tools import Tool

AT_LEAST = 3  # tools, and steps


@contextmanager
def missing_file_as(kind: type[Exception]) -> Iterator[None]:
    """A missing file is seldom a bug in the code: it was moved, or not handed in."""
    try:
        yield
    except FileNotFoundError as error:
        if error.filename is None:
            raise
        advice = "Keep your files beside the notebook or one folder down, and submit them with it."
        raise kind(f"There is no file {error.filename}. {advice}") from None


def tools_from(make_tools: Any, trouble: bool) -> list[Tool]:
    with missing_file_as(Wrong):
        tools = make_tools(trouble)
    if not isinstance(tools, list | tuple):
        raise Wrong("`make_tools` must return a list of tools.", yours=type(tools).__name__)
    return list(by_name(tools).values())


def judge_tools(make_tools: Any) -> str:
    calm, troubled = tools_from(make_tools, False), tools_from(make_tools, True)
    names = [tool.name for tool in calm]
    if len(calm) < AT_LEAST:
        raise Wrong(f"Your goal needs at least {AT_LEAST} tools.", yours=names)
    for tool in calm:
        if not tool.description:
            raise Wrong(f"`{tool.name}` needs a docstring, which tells a planner what it does.")
        if Any in (tool.returns, *tool.parameters.values()):
            idea = (
                f"Annotate `{tool.name}`: the checklist needs the types of its inputs and result."
            )
            raise Wrong(idea, yours=repr(tool))
    if set(names) != (others := {tool.name for tool in troubled}):
        idea = "Trouble makes a tool fail when it is called. The list of tools must stay the same."
        raise Wrong(idea, expected=sorted(names), yours=sorted(others))
    if {tool.function for tool in calm} == {tool.function for tool in troubled}:
        raise Wrong("Define the tools inside `make_tools`, so that each call makes a new world.")
    return f"{len(calm)} tools, each described and typed: {', '.join(names)}."


def tools_to_run(make_tools: Any, trouble: bool) -> list[Tool]:
    tools = [copy.copy(tool) for tool in tools_from(make_tools, trouble)]
    for tool in tools:
        tool.function = missing_file_as(ToolError)(tool.function)
    return list(watched(tools))


def run_as_written(make_tools: Any, text: object, trouble: bool) -> Run:
    plan, tools = as_program(text), tools_to_run(make_tools, trouble)
    require_sound(plan, tools)
    return executed(plan, tools)


def made_from(plan: Plan, results: set[str]) -> set[str]:
    """These results, and the names that the plan works out from them, a loop's item among them."""
    names = set(results)
    for line in plan.lines:
        is_step = name_and_value(line)[1] in plan.step_at
        if not is_step and names.intersection(plan.needs(*expressions_of(line))):
            names.update(*map(names_changed, expressions_of(line)))
    return names


def handed_on(plan: Plan, finished: Collection[str] = ()) -> list[str]:
    """Each use of a name by a step, a test or a calculation. A report hands nothing on."""
    lines = [line for line in plan.lines if tool_of(name_and_value(line)[1]) not in REPORTS]
    others = [line for line in lines if name_and_value(line)[1] not in plan.step_at]
    steps = [step for step in plan.steps if step.is_nested or step.id not in finished]
    uses = [
        *(step.needs for step in steps),
        *(plan.needs(*expressions_of(line)) for line in others),
    ]
    return [name for names in uses for name in names]


def judge_plan(make_tools: Any, first_plan: Any) -> str:
    run, plan = run_as_written(make_tools, first_plan, False), as_program(first_plan)
    plan = plan.for_tools(run.tools)
    steps, results = plan.steps, made_from(plan, {step.id for step in plan.steps})
    if len(steps) < AT_LEAST:
        raise Wrong(f"Break the goal into at least {AT_LEAST} steps.", yours=str(first_plan))
    used = handed_on(plan)
    # After a loop or a branch, the last step may take nothing and only look at the world.
    ends_loose = plan.is_straight and results.isdisjoint(steps[-1].needs)
    if ends_loose or sum(name in results for name in used) < AT_LEAST - 1:
        raise Wrong(
            "Do not type in values. Pass results on by name, at least twice"
            + (", and once to the last step." if plan.is_straight else ".")
        )
    # A call inside a test or another call has no line to describe it on.
    whole = {plan.labels[line] for line in plan.lines}
    if bare := [step.id for step in steps if step.label in whole and not step.description]:
        raise Wrong("Give each step a `# description`: your page will show it.", yours=bare)
    if run.status != "done":
        idea = "With no trouble, the first plan must reach its end."
        raise Wrong(idea, expected="done", yours=f"{run.status}: {run.reason}")
    return f"Its {len(steps)} steps pass the checklist, use each other's results, and succeed."


def blocked_run(make_tools: Any, first_plan: Any) -> Run:
    run = run_as_written(make_tools, first_plan, True)
    if run.status != "failed":
        idea = "With trouble, the first plan must fail. Make one of its tools raise `ToolError`."
        raise Wrong(idea, expected="failed", yours=run.status)
    if not run.context:
        idea = "No step finishes before the trouble. It must come later, so there is work to keep."
        raise Wrong(idea, yours=run.reason)
    return run


def replanned_run(make_tools: Any, first_plan: Any, second_plan: Any) -> Run:
    as_program(second_plan)
    tools = tools_to_run(make_tools, True)
    run = scripted_run("The learner's goal", tools, first_plan, second_plan)
    drafts = history.notes(run.events, "draft")
    if problems := [problem["message"] for draft in drafts for problem in draft["problems"]]:
        raise Wrong(f"The checklist stops the second plan. {problems[0]}")
    if run.status != "done":
        idea = "The second plan must avoid the trouble, with a tool or argument that still works."
        raise Wrong(idea, expected="done", yours=f"{run.status}: {run.reason}")
    return run


def judge_replan(make_tools: Any, first_plan: Any, second_plan: Any) -> str:
    blocked = blocked_run(make_tools, first_plan)
    kept, run = blocked.context, replanned_run(make_tools, first_plan, second_plan)
    calm = run_as_written(make_tools, first_plan, False)
    first, second = (as_program(plan).for_tools(run.tools) for plan in (first_plan, second_plan))
    require_nothing_redone(calm, blocked, run, [*first.steps, *second.steps])
    loops = [line.target for line in first.lines if isinstance(line, ast.For)]
    found = made_from(first, set(kept)).difference(*map(names_changed, loops))
    if found.isdisjoint(handed_on(second, kept)):
        idea = "The second plan uses no result of the first. Use their names: do not copy values."
        raise Wrong(idea, expected=f"Uses of {', '.join(kept)}", yours=str(second_plan))
    require_same_end(calm, blocked, run)
    return f"Trouble stops the first plan. The second keeps {', '.join(kept)}, and finishes."


def require_nothing_redone(calm: Run, blocked: Run, replanned: Run, steps: list[Step]) -> None:
    """A replan may list a finished step or an interrupted loop again, if no write is made twice."""
    listed = {*blocked.context, *(step.id for step in steps if step.is_nested)}
    again = [call for call in metrics.duplicates(replanned.events) if call["step"] not in listed]
    extra = writes_made(replanned) - (writes_made(calm) | writes_made(blocked))
    again += [call for call in metrics.successes(blocked.events) if identity(call) in extra]
    if again:
        idea = "Finished work is done again. Use those steps' results by their names."
        yours = list(dict.fromkeys(call["call"] for call in again))
        raise Wrong(idea, expected=f"Uses of {', '.join(blocked.context)}", yours=yours)


def writes_made(run: Run) -> Counter[str]:
    calls = metrics.tool_calls(run.events)
    return Counter(identity(call) for call in calls if call["writes"] and call["outcome"] == "ok")


def require_same_end(calm: Run, blocked: Run, replanned: Run) -> None:
    """All that is known of the goal is where the first plan ends on a day with no trouble."""
    calls, finished = metrics.successes(calm.events), metrics.successes(blocked.events)
    done = set(map(identity, finished))
    owed = [call for call in calls if identity(call) not in done] or calls[len(finished) :]
    if calm.status != "done" or not owed:  # no end to compare with; task 2 reports a failure
        return
    end = ([call for call in owed if call["writes"]] or owed)[-1]
    on_the_way = {call["step"] for call in owed} - {end["step"]}

    def stands_in(call: Event) -> bool:
        if call["step"] in on_the_way or (end["writes"] and not call["writes"]):
            return False
        same_name = call["step"] == end["step"]
        same_type = replanned.tools[call["tool"]].returns == replanned.tools[end["tool"]].returns
        if any(call["tool"] == each["tool"] for each in calls):
            return bool(call["tool"] == end["tool"] or (same_name and same_type))
        # A tool of its own is another route. Only the goal test can say more of where it leads.
        return same_name or same_type or call["writes"] or len(owed) == 1

    made = metrics.successes(replanned.events)
    new = [c for c in made if Key.parse(c["key"]).scope != "1" and c["outcome"] == "ok"]
    if not any(map(stands_in, new)):
        kind = "a tool with `writes=True`" if end["writes"] else "another tool"
        raise Wrong(
            "The second plan ends before it reaches the goal: nothing in it does the "
            f"job of `{end['step']}`. If {kind} does that job, give its step that name.",
            expected=f"A step in place of {end['step']} = {end['call']}",
            yours="\n".join(dict.fromkeys(f"{c['step']} = {c['call']}" for c in new)) or "No call",
        )


def judge_goal_test(make_tools: Any, first_plan: Any, second_plan: Any, goal_met: Any) -> str:
    calm = run_as_written(make_tools, first_plan, False).context
    blocked = blocked_run(make_tools, first_plan).context
    replanned = replanned_run(make_tools, first_plan, second_plan).context
    half_way = "This run failed in the middle. Test the end result, not the start."
    if blocked.keys() == calm.keys():
        half_way += " A loop leaves only its last result, so end with a step that reads them all."
    second_route = (
        "The second plan should reach the goal too. Test the result, not the route. "
        "If your test is right and the goal is not reached, fix the second plan."
    )
    for context, expected, idea in (
        (calm, True, "The first plan ran to its end, so the goal is met."),
        ({}, False, "Nothing has been done yet. A test that cannot fail proves nothing."),
        (blocked, False, half_way),
        (replanned, True, second_route),
    ):
        if bool(yours := goal_met(dict(context))) != expected:
            raise Wrong(idea, given=context, expected=expected, yours=yours)
    for context in busy_but_blocked(blocked, max(len(calm), len(replanned))):
        yours = False
        with suppress(Exception):  # no plan of theirs gives these results, so it need not cope
            yours = goal_met(dict(context))
        if yours:
            idea = "This run did a lot, but missed the goal. Test what was done, not how much."
            raise Wrong(idea, given=context, expected=False, yours=yours)
    return "It accepts both routes to the goal, and refuses a failed run and an empty one."


def busy_but_blocked(blocked: dict[str, Any], size: int) -> Iterator[dict[str, Any]]:
    """The blocked run with more and more useless results, until it has as many as a good one."""
    for extra in range(1, size - len(blocked) + 1):
        yield blocked | {f"detour{number}": "(unrelated)" for number in range(1, extra + 1)}
