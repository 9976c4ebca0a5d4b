"""Capstone: a goal of the learner's own. The checks know nothing of it, and judge its runs."""

from typing import Any

from bs4 import BeautifulSoup

from planexec_kit import Reply, Run, execute, plan_and_execute
from planexec_kit.agents.prompts import PROMPTS
from planexec_kit.analysis import history, metrics
from planexec_kit.course.exercises.answers import as_plan
from planexec_kit.course.exercises.marking import watched
from planexec_kit.course.exercises.task import Task, Wrong
from planexec_kit.models import ScriptedModel
from planexec_kit.plans.checklist import obstacles
from planexec_kit.plans.signature import by_name
from planexec_kit.runtime import values
from planexec_kit.runtime.model import Message
from planexec_kit.runtime.tools import Tool

__all__ = ["TASKS", "scripted_run"]

AT_LEAST = 3  # tools, and steps


def scripted_run(goal: str, tools: list[Tool], first_plan: str, second_plan: str) -> Run:
    """Plan-and-execute with a scripted planner: the first plan, and the second after a failure."""

    def writer(messages: list[Message]) -> Reply:
        last = [f"{step} = {values.show(result)}" for step, result in run.context.items()][-1:]
        return Reply(
            f"The last result: {''.join(last) or 'none'}", model="scripted", source="scripted"
        )

    planner = ScriptedModel({PROMPTS.blocked: str(second_plan)}, default=str(first_plan))
    run = Run(goal, tools, planner, writes="allow", roles={"writer": writer})
    return run.go(plan_and_execute, max_replans=1)


def tools_from(make_tools: Any, trouble: bool) -> list[Tool]:
    tools = make_tools(trouble)
    if not isinstance(tools, list | tuple):
        raise Wrong("`make_tools` must return a list of tools.", yours=type(tools).__name__)
    return list(by_name(tools).values())


def judge_tools(make_tools: Any) -> str:
    calm, troubled = tools_from(make_tools, False), tools_from(make_tools, True)
    names = [tool.name for tool in calm]
    if len(calm) < AT_LEAST:
        raise Wrong(f"A goal worth planning takes at least {AT_LEAST} tools.", yours=names)
    for tool in calm:
        if not tool.description:
            raise Wrong(f"`{tool.name}` needs a docstring: it is how a planner knows what it does.")
        if Any in (tool.returns, *tool.parameters.values()):
            idea = f"Annotate `{tool.name}` and its result, or hand-offs cannot be checked."
            raise Wrong(idea, yours=repr(tool))
    if set(names) != (others := {tool.name for tool in troubled}):
        idea = "Trouble makes a tool fail when it is called. The tools on offer stay the same."
        raise Wrong(idea, expected=sorted(names), yours=sorted(others))
    if {tool.function for tool in calm} == {tool.function for tool in troubled}:
        raise Wrong(
            "These are the very same functions with and without trouble. Define the tools inside "
            "`make_tools`, so that each call makes a new world."
        )
    return f"{len(calm)} tools, each described and typed: {', '.join(names)}."


def run_as_written(make_tools: Any, text: object, trouble: bool) -> Run:
    plan, tools = as_plan(text), watched(tools_from(make_tools, trouble))
    if problems := obstacles(plan, by_name(tools)):
        raise Wrong(f"The checklist stops the first plan. {problems[0]}")
    return Run("The learner's goal", tools, writes="allow").go(execute, plan)


def judge_plan(make_tools: Any, first_plan: Any) -> str:
    run, steps = run_as_written(make_tools, first_plan, False), as_plan(first_plan).steps
    if len(steps) < AT_LEAST:
        raise Wrong(f"Break the goal into at least {AT_LEAST} steps.", yours=str(first_plan))
    if not steps[-1].needs or sum(len(step.needs) for step in steps) < AT_LEAST - 1:
        raise Wrong(
            "Values are written into the plan where results should be handed on. "
            "It needs two hand-offs or more, one of them into the last step."
        )
    if bare := [step.id for step in steps if not step.description]:
        raise Wrong("Give each step a `# description`: your page will show it.", yours=bare)
    if run.status != "done":
        idea = "With no trouble, the first plan must reach its end."
        raise Wrong(idea, expected="done", yours=f"{run.status}: {run.reason}")
    return f"Its {len(steps)} steps pass the checklist, hand their results on, and all succeed."


def blocked_run(make_tools: Any, first_plan: Any) -> Run:
    run = run_as_written(make_tools, first_plan, True)
    if run.status != "failed":
        idea = "Trouble must block the first plan: make one of its tools raise `ToolError`."
        raise Wrong(idea, expected="failed", yours=run.status)
    if not run.context:
        raise Wrong(
            "Trouble comes before any step has finished. Move it later, so there is work to keep."
        )
    return run


def replanned_run(make_tools: Any, first_plan: Any, second_plan: Any) -> Run:
    as_plan(second_plan)
    tools = watched(tools_from(make_tools, True))
    run = scripted_run("The learner's goal", tools, first_plan, second_plan)
    if problems := [problem for draft in history.drafts(run.events) for problem in draft.problems]:
        raise Wrong(
            f"The checklist stops the second plan, read after the finished steps. {problems[0]}"
        )
    if run.status != "done":
        idea = "The second plan must get round the trouble, by a tool or argument that still works."
        raise Wrong(idea, expected="done", yours=f"{run.status}: {run.reason}")
    return run


def judge_replan(make_tools: Any, first_plan: Any, second_plan: Any) -> str:
    kept = blocked_run(make_tools, first_plan).context
    run = replanned_run(make_tools, first_plan, second_plan)
    if again := [call["call"] for call in metrics.duplicates(run.events)]:
        idea = "Finished work is done again. Use those steps' results by their names."
        raise Wrong(idea, expected=f"Uses of {', '.join(kept)}", yours=again)
    if not any(
        set(step.needs) & set(kept) for step in as_plan(second_plan).steps if step.id not in kept
    ):
        idea = (
            "The second plan uses nothing that the first found. Name results; do not copy values."
        )
        raise Wrong(idea, expected=f"Uses of {', '.join(kept)}", yours=str(second_plan))
    return f"Trouble blocks the first plan. The second keeps {', '.join(kept)}, and finishes."


def judge_goal_test(make_tools: Any, first_plan: Any, second_plan: Any, goal_met: Any) -> str:
    calm = run_as_written(make_tools, first_plan, False)
    blocked = blocked_run(make_tools, first_plan)
    replanned = replanned_run(make_tools, first_plan, second_plan)
    for context, expected, idea in (
        (calm.context, True, "The first plan ran to its end, so the goal is met."),
        ({}, False, "Nothing has been done yet. A test that cannot fail is no evidence."),
        (blocked.context, False, "This run was blocked half-way. Test the outcome, not the start."),
        (
            replanned.context,
            True,
            "The second route meets the goal too. Test the end, not the route.",
        ),
    ):
        if bool(yours := goal_met(dict(context))) != expected:
            raise Wrong(idea, given=context, expected=expected, yours=yours)
    return "It accepts both routes to the goal, and refuses a blocked run and an empty one."


def judge_showcase(goal: Any, second_plan: Any, showcase: Any) -> str:
    if not isinstance(goal, str) or len(goal.split()) < 2:
        raise Wrong("Say the goal in a sentence.", yours=goal)
    if not isinstance(showcase, str) or "<html" not in showcase.lower():
        raise Wrong("`showcase` must be the page's HTML, as text.", yours=str(showcase)[:80])
    page = BeautifulSoup(showcase, "html.parser")
    links = [str(tag.get("src") or tag.get("href")) for tag in page.select("[src], link[href]")]
    if outside := [link for link in links if not link.startswith("data:")]:
        raise Wrong("The page must stand alone, but it loads other files.", yours=outside)
    text = squeezed(page.get_text())
    if squeezed(goal) not in text:
        raise Wrong("The page does not show your goal. Make it from your own run.", expected=goal)
    for step in as_plan(second_plan).steps:
        if squeezed(step.call) not in text:
            idea = "The page does not show the replan. Make it from a run that meets trouble."
            raise Wrong(idea, expected=step.call)
    return "One page that needs no other file, with your goal and the replan on it."


def squeezed(text: str) -> str:
    return "".join(text.split())


TASKS = (
    Task(
        "a world and its tools",
        ("make_tools",),
        judge_tools,
        (
            "What would you look up, work out and change by hand? Each of those is a tool.",
            "Inside `make_tools`, write some made-up data, then the functions that use it.",
            "Give each one `@tool`, annotations and a docstring, and end with `return [a, b, c]`.",
        ),
    ),
    Task(
        "the first plan",
        ("make_tools", "first_plan"),
        judge_plan,
        (
            "Start from the last step. What does it need? Which step gives that?",
            "Each line is `name = tool(arguments)  # description`. Use earlier names as arguments.",
            "`draw(parse_plan(first_plan), make_tools(False))` marks each problem on its step.",
        ),
    ),
    Task(
        "trouble, and a second plan",
        ("make_tools", "first_plan", "second_plan"),
        judge_replan,
        (
            'In a tool that the plan calls late, add `if trouble: raise ToolError("why")`.',
            "There must be another way: a second supplier, a slower route, a smaller order.",
            "Write only the steps that are still needed. They can use the finished steps' names.",
        ),
    ),
    Task(
        "a goal test",
        ("make_tools", "first_plan", "second_plan", "goal_met"),
        judge_goal_test,
        (
            "What would be in the context after either plan, and not after a blocked run?",
            "A blocked run lacks some names. `context.get(name)` gives None for those.",
            "Give both plans' last step one name. Test that its result is there, and right.",
        ),
    ),
    Task(
        "the showcase",
        ("goal", "second_plan", "showcase"),
        judge_showcase,
        (
            "You need a run that replans: `scripted_run` with `make_tools(True)`.",
            "`run_page(run)`, from `planexec_kit.views`, returns the page as text.",
            "`showcase = run_page(scripted_run(goal, make_tools(True), first_plan, second_plan))`",
        ),
    ),
)
