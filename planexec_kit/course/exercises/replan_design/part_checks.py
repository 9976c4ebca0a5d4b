"""Judges of the first three parts: detect, pause and compare."""

from collections.abc import Callable
from typing import Any, NamedTuple

from planexec_kit import Plan, Run, execute
from planexec_kit.course.exercises.answers import as_type, lines
from planexec_kit.course.exercises.replan_design import parts as kit
from planexec_kit.course.exercises.replan_design.goals import make_goals, plan_for, read_goal
from planexec_kit.course.exercises.replan_design.office import Office
from planexec_kit.course.exercises.task import Wrong
from planexec_kit.plans.plan import Context
from planexec_kit.runtime.events import of_kind
from planexec_kit.runtime.signals import GoalChanged

SEEDS = range(3)
STEPS = 7  # in a plan with a talk and a lunch
DETECTING = (
    ("day", "Give each wish that differs, as `wish: (old, new)`, and no other."),
    ("", "Only the words are different here. Compare what `read_goal` returns."),
    ("guests city", "Several wishes can change at once."),
    ("-lunch", "A wish that is removed has changed too: its new value is None."),
    ("+talk", "A wish that is added has changed too: its old value is None."),
)
COMPARING = (
    ("", STEPS, "When the new plan makes the same calls, every result is still good."),
    ("", 3, "A step that has not run has no result to keep."),
    ("talk", 3, "The same id is not enough: a step whose call has changed must run again."),
    ("-talk", 4, "A result that the new plan has no step for is not kept."),
    ("city", 2, "A step with the same call is still stale if it needs a stale result."),
    ("city", 6, "Follow the whole chain: keep a step only if all its needs were kept too."),
    ("day +lunch", 5, "Keep every result that the change does not affect, wherever its step is."),
    ("-talk", 6, "Match steps by id, not by position: if one is removed, the later ones move up."),
)


def judge_detect(what_changed: Callable[[str, str], object]) -> str:
    for edit, idea in DETECTING:
        for seed in SEEDS:
            old, new = make_goals(seed, edit)
            yours = as_type(dict[str, tuple[Any, Any]], what_changed(old, new))
            if yours != (expected := kit.what_changed(old, new)):
                given = lines(f"{goal}\n    {read_goal(goal)}" for goal in (old, new))
                raise Wrong(idea, given=given, expected=expected, yours=yours)
    return f"Right on {len(DETECTING) * len(SEEDS)} generated pairs of goals."


class Stretch(NamedTuple):
    """What came of one call to `carry_on`."""

    keys: list[str]
    context: list[str]
    ending: str

    def __str__(self) -> str:
        return f"calls: {self.keys}\ncontext: {self.context}\n{self.ending}"


def stretch_of(
    carry_on: Callable[..., object], goals: list[str], done: int, change_at: int | None
) -> Stretch:
    """Call it under plan version 2 if `done` steps have run already, and else under version 1."""
    plan, ending = plan_for(goals[0]), "the failure reaches the run"
    run = Office().new_run(goals[0], {change_at: goals[1]} if change_at else {})
    context: Context = {}

    def agent(run: Run) -> None:
        nonlocal ending
        kit.carry_on(run, Plan(plan.steps[:done]), context, 1)
        try:
            ending = f"returns {carry_on(run, plan, context, 2 if done else 1)}"
        except GoalChanged:
            ending = "GoalChanged is not caught"
        ending += "" if run.goal == goals[0] else ", and adopts the new goal"
        run.adopt_goal()

    keys = [event["key"] for event in of_kind(run.go(agent).events, "result")]
    return Stretch(keys[done:], list(context), ending)


def judge_pause(carry_on: Callable[..., object]) -> str:
    too_many = ["Leeds on Monday for 500 people"]
    for seed in SEEDS:
        goals, middle = make_goals(seed, "day"), 2 + seed
        cases = (
            (goals, 0, None, "Call every step under its key, store its result, and return True."),
            (goals, 0, middle, "At `GoalChanged`, keep the results so far and return False."),
            (goals, middle, None, "Skip the steps that are in the context. Use `version` in keys."),
            (goals, 0, STEPS, "The goal can change during the last step: `run.check_goal()`."),
            (too_many, 0, None, "A failed step is not a change of goal. Catch `GoalChanged` only."),
        )
        for texts, done, change_at, idea in cases:
            expected, yours = (
                stretch_of(f, texts, done, change_at) for f in (kit.carry_on, carry_on)
            )
            if yours != expected:
                change = f"changes as step {change_at} ends" if change_at else "does not change"
                given = f"{plan_for(texts[0])}\n\n{done} steps are done. The goal {change}."
                raise Wrong(idea, given=given, expected=str(expected), yours=str(yours))
    return "It ran to the end, paused between steps and after the last, and resumed."


def judge_compare(still_good: Callable[[Plan, Plan, Context], object]) -> str:
    for edit, done, idea in COMPARING:
        for seed in SEEDS:
            old_goal, new_goal = make_goals(seed, edit)
            old, new = plan_for(old_goal), plan_for(new_goal)
            context = Office().new_run(old_goal).go(execute, Plan(old.steps[:done])).context
            expected = kit.still_good(old, new, context)
            yours = as_type(dict[str, Any], still_good(old, new, dict(context)))
            if yours.keys() != expected.keys():
                given = f"Old plan:\n{old}\n\nFinished: {', '.join(context)}\n\nNew plan:\n{new}"
                raise Wrong(idea, given=given, expected=lines(expected), yours=lines(yours))
            if yours != expected:
                fault = "The ids are right. Each must hold its result from the context."
                raise Wrong(fault, expected=expected, yours=yours)
    return f"Right on {len(COMPARING) * len(SEEDS)} generated changes of plan."
