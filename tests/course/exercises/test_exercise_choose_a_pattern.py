"""Choose a pattern: the sorting, the rule and the three simulations."""

from graphlib import TopologicalSorter
from itertools import count

NAME = "choose_a_pattern"


def test_task_1(assess, solved):
    choices = solved(NAME)["choices"]
    spellings = {"plan": "Plan-and-execute", "react": "ReAct"}
    respelt = {name: spellings.get(choices[name], choices[name]) for name in sorted(choices)}
    assess(
        NAME,
        1,
        right=[{"choices": respelt}],
        hard_coded=({"choices": dict.fromkeys(choices, "plan")}, "No one pattern"),
        mistakes=[
            ({"choices": choices | {"upgrade": "plan"}}, "inside each step"),
            ({"choices": choices | {"rate": "react"}}, "How many calls"),
            ({"choices": choices | {"survey": ...}}, "`survey` needs one of the four"),
        ],
    )


def test_task_2(assess, solved):
    choose = solved(NAME)["choose"]

    def by_table(steps, outline, explores, review):
        table = {(True, False): "plan", (True, True): "hybrid", (False, True): "react"}
        return table[outline or review, explores] if steps > 1 else "no plan"

    assess(
        NAME,
        2,
        right=[{"choose": by_table}],
        hard_coded=({"choose": lambda *_: "plan"}, "needs both patterns"),
        mistakes=[
            ({"choose": lambda s, o, e, r: choose(s, o, e, False)}, "no plan for a person"),
            ({"choose": lambda s, o, e, r: choose(2, o, e, r)}, "One call needs no plan"),
        ],
    )


def one_sweep(needs):
    order = []
    for step, inputs in needs.items():
        if set(inputs) <= set(order):
            order.append(step)
    return order


def test_task_3(assess):
    assess(
        NAME,
        3,
        right=[{"order_steps": lambda needs: tuple(TopologicalSorter(needs).static_order())}],
        hard_coded=({"order_steps": lambda _: ["s3", "s4", "s5", "s1", "s2"]}, "you are given"),
        mistakes=[
            ({"order_steps": one_sweep}, "wait its turn"),
            ({"order_steps": lambda n: sorted(n, key=lambda s: len(n[s]))}, "one that it needs"),
        ],
    )


def step_by_step(steps, attempt, passes):
    return {step for step in steps if not any(attempt(step) for _ in range(passes))}


def forgets_progress(steps, attempt, passes):
    return [[step for step in steps if not attempt(step)] for _ in range(passes)][-1]


def returns_the_done(steps, attempt, passes):
    return set(steps) - step_by_step(steps, attempt, passes)


def test_task_4(assess):
    assess(
        NAME,
        4,
        right=[{"work_through": step_by_step}],
        hard_coded=({"work_through": lambda *_: []}, "Call it"),
        mistakes=[
            ({"work_through": forgets_progress}, "attempted again"),
            ({"work_through": returns_the_done}, "still not done"),
            ({"work_through": lambda s, a, p: step_by_step(s, a, 1)}, "missed its turn"),
            ({"work_through": lambda s, a, p: step_by_step(s, a, 99)}, "only `passes`"),
        ],
    )


def counting(steps, works, resume):
    left = steps
    for calls in count(1):
        left = left - 1 if works() else left if resume else steps
        if not left:
            return calls
    return None


def never_stops(steps, works, resume):
    while True:
        works()


def test_task_5(assess):
    assess(
        NAME,
        5,
        right=[{"calls_to_finish": counting}],
        hard_coded=({"calls_to_finish": lambda steps, *_: steps}, "Call it for each"),
        mistakes=[
            ({"calls_to_finish": lambda s, w, r: counting(s, w, True)}, "again from nothing"),
            ({"calls_to_finish": lambda s, w, r: counting(s, w, False)}, "steps are kept"),
            ({"calls_to_finish": lambda s, w, r: min(s, counting(s, w, r))}, "costs as much"),
            ({"calls_to_finish": never_stops}, "never ends"),
        ],
    )
