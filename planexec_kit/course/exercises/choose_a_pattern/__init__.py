"""Choose a pattern: sort goals between the patterns, and simulate why long ones need a plan."""

from planexec_kit.course.exercises.choose_a_pattern import choosing, simulations
from planexec_kit.course.exercises.choose_a_pattern.choosing import GOALS
from planexec_kit.course.exercises.choose_a_pattern.simulations import random_job
from planexec_kit.course.exercises.task import Task

__all__ = ["GOALS", "TASKS", "random_job"]

TASKS = (
    Task(
        "sort eight goals",
        ("choices",),
        choosing.judge_sorting,
        (
            "First set aside the goals that take one call.",
            "For the rest, ask two things. Can you write an outline now? Does some call depend on "
            "what you find?",
            "Only an outline: plan. Only finding out: react. Both: hybrid. Each pattern gets two.",
        ),
    ),
    Task(
        "the choice as a function",
        ("choose",),
        choosing.judge_chooser,
        (
            "Write one `if` for each row of the table in task 1. Their order matters.",
            "Test `steps == 1` first, then `not explores`. Only goals that explore are left.",
            "Of those, one with an outline or a review is for the hybrid, and the rest for ReAct.",
        ),
    ),
    Task(
        "dependencies",
        ("order_steps",),
        simulations.judge_order,
        (
            "Which step can go first? Which can go once that one is placed?",
            "A step is ready when `all(name in order for name in needs[step])`.",
            "While steps are left, append each ready step that is not yet in the order. "
            "Or look up `graphlib.TopologicalSorter`.",
        ),
    ),
    Task(
        "progress",
        ("work_through",),
        simulations.judge_progress,
        (
            "Keep a list of the steps that are left. At first that is all of them.",
            "Repeat `passes` times: attempt each step that is left, and keep those that slipped.",
            "One pass is `left = [step for step in left if not attempt(step)]`.",
        ),
    ),
    Task(
        "recovery points",
        ("calls_to_finish",),
        simulations.judge_recovery,
        (
            "Keep two numbers: the calls made, and the steps finished.",
            "Loop while `finished < steps`. Each time round, count a call and ask `works()`.",
            "A success adds 1 to `finished`. A failure sets it to 0, unless `resume` is true.",
        ),
    ),
)
