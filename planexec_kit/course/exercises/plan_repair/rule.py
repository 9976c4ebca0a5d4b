"""The learner's own checklist rule: find the reads that a plan makes twice."""

import random
from collections.abc import Iterator
from typing import Any

from planexec_kit import Plan, Step
from planexec_kit.course.exercises.task import Wrong

WRITES = frozenset({"charge", "send_email"})
PLANS = 60

# Each call is a tool and its one argument. Each shape shows one idea, simplest first.
SHAPES = (
    ("A", "A plan of one step repeats nothing."),
    ("AA", "Report the step that repeats a call, by its id, and not the one that made it first."),
    ("Aa", "The same tool with another argument is another call. Compare `step.call`."),
    ("ABA", "A repeat need not come straight after. Remember every call made so far."),
    ("AAA", "Report every repeat, not only the first that you find."),
    ("AWA", "A write may change what a read returns, so after a write it is no repeat."),
    ("WW", "The rule is about reads. Two equal payments may both be meant."),
    ("AWAA", "After a write, start afresh: a read made twice since then is a repeat."),
)


def judge_rule(repeated_reads: Any) -> str:
    for plan, idea in cases(random.Random(3)):
        expected, yours = repeats_in(plan), repeated_reads(plan, set(WRITES))
        if not isinstance(yours, list | tuple | set) or not all(isinstance(i, str) for i in yours):
            raise Wrong("Return a list of step ids, empty if there is no repeat.", yours=yours)
        if sorted(yours) != sorted(expected):
            raise Wrong(idea, given=str(plan), expected=expected, yours=yours)
    return f"It finds the repeats, and only those, in {len(SHAPES) + PLANS} generated plans."


def cases(rng: random.Random) -> Iterator[tuple[Plan, str]]:
    for shape, idea in SHAPES:
        yield plan_shaped(shape, rng), idea
    for _ in range(PLANS):
        shape = "".join(rng.choices("AAaBBWV", k=rng.randint(3, 9)))
        yield plan_shaped(shape, rng), "Any tool in `writes` ends the memory of every earlier read."


def plan_shaped(shape: str, rng: random.Random) -> Plan:
    first, second = (f"M-{number}" for number in rng.sample(range(10, 99), 2))
    calls: dict[str, tuple[str, list[Any]]] = {
        "A": ("find_member", [first]),
        "a": ("find_member", [second]),
        "B": ("find_course", ["C-41"]),
        "W": ("charge", [first, 20]),
        "V": ("send_email", ["desk@example.com", "Done"]),
    }
    ids = [f"step{number}" for number in rng.sample(range(10, 99), len(shape))]
    return Plan([Step(name, *calls[letter]) for name, letter in zip(ids, shape, strict=True)])


def repeats_in(plan: Plan) -> list[str]:
    seen: set[str] = set()
    repeats = []
    for step in plan.steps:
        if step.tool in WRITES:
            seen.clear()
        elif step.call in seen:
            repeats.append(step.id)
        else:
            seen.add(step.call)
    return repeats
