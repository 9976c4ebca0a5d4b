import pytest

from planexec_kit import KitError, Plan, Step
from planexec_kit.course.exercises.replan_design import (
    Office,
    Parts,
    held_orders,
    plan_for,
    read_goal,
)
from planexec_kit.runtime.signals import GoalChanged

NAME = "replan_design"


def detecting(wishes):
    def detect(before, after):
        old, new = read_goal(before), read_goal(after)
        return {w: [old.get(w), new.get(w)] for w in wishes(old, new) if old.get(w) != new.get(w)}

    return {"what_changed": detect}


def test_task_1(assess):
    assess(
        NAME,
        1,
        right=[detecting(lambda old, new: dict(old.items() ^ new.items()))],
        hard_coded=({"what_changed": lambda old, new: {"guests": (20, 45)}}, "each wish that"),
        mistakes=[
            (detecting(lambda old, new: new), "dropped"),
            (detecting(lambda old, new: old), "added"),
            ({"what_changed": lambda old, new: old != new}, "Return a `dict"),
        ],
    )


def pausing(catch=GoalChanged, skip=True, look_last=True):
    def work(run, plan, context, version):
        pending = [step for step in plan.steps if not (skip and step.id in context)]
        try:
            while pending:
                step = pending.pop(0)
                context.update({step.id: run.call(f"{version}/{step.id}", step, context)})
                if look_last:
                    run.check_goal()
        except catch:
            return False
        return True

    return {"carry_on": work}


def test_task_2(assess):
    assess(
        NAME,
        2,
        right=[pausing()],
        hard_coded=({"carry_on": lambda *_: False}, "Call every step"),
        mistakes=[
            (pausing(catch=()), "GoalChanged gets out"),
            (pausing(skip=False), "Skip the steps"),
            (pausing(look_last=False), "during the last step"),
            (pausing(catch=Exception), "no change of goal"),
        ],
    )


def comparing(depth):
    """Keep the results whose steps are unchanged, looking this far up their needs."""

    def compare(old, new, context):
        after = {step.id: step for step in new.steps}

        def good(name, depth):
            if depth == 0:
                return name in after
            return after.get(name) in old.steps and all(
                good(n, depth - 1) for n in after[name].needs
            )

        return {name: result for name, result in context.items() if good(name, depth)}

    return {"still_good": compare}


def test_task_3(assess):
    def fixed(old, new, context):
        return {name: context[name] for name in ("speaker", "talk") if name in context}

    assess(
        NAME,
        3,
        right=[comparing(depth=10)],
        hard_coded=({"still_good": fixed}, "every result is still good"),
        mistakes=[
            (comparing(depth=0), "same id is not enough"),
            (comparing(depth=1), "reads the same"),
            (comparing(depth=2), "down a chain"),
        ],
    )


def updating(choose, name="drop_{}", place=0):
    def update(new, kept, held):
        unwanted = [order.ref for order in held if order not in list(kept.values())]
        lines = [str(step) for step in new.steps]
        undo = [f'{name.format(ref[3:])} = cancel(ref="{ref}")' for ref in choose(unwanted, held)]
        return "\n".join(lines[:place] + undo + lines[place:])

    return {"update_plan": update}


def test_task_4(assess):
    def newest_first(unwanted, held):
        return unwanted[::-1]

    def fixed(new, kept, held):
        return Plan([Step("undo1", "cancel", ["OR-1"]), *new.steps])

    assess(
        NAME,
        4,
        right=[updating(newest_first, place=1)],
        hard_coded=({"update_plan": fixed}, "no order OR-1"),
        mistakes=[
            (updating(lambda *_: []), "does not cancel it"),
            (updating(lambda unwanted, _: unwanted), "later orders before earlier"),
            (updating(lambda _, held: [o.ref for o in held[::-1]]), "Keep the good ones"),
            (updating(newest_first, place=9), "only one room"),
            (updating(newest_first, name="undo"), "checklist"),
        ],
    )


def recording(why, kind="plan"):
    def record(run, version, plan, changes):
        calls = [step.call for step in plan.steps if step.tool == "cancel"]
        run.note(f"v{version}", kind, str(plan), version=version, reason=why(changes, calls))

    return {"record_why": record}


def test_task_5(assess):
    def in_full(changes, calls):
        return f"Because of {changes}, run {calls}"

    assess(
        NAME,
        5,
        right=[recording(in_full)],
        hard_coded=(recording(lambda *_: "guests: 20 to 45. Cancel OR-1."), "name each wish"),
        mistakes=[
            (recording(lambda changes, _: f"{changes}"), "each order that is cancelled"),
            (
                recording(lambda changes, _: f"{[(w, v[1]) for w, v in changes.items()]}"),
                "was just",
            ),
            (recording(lambda changes, _: " ".join(changes)), "The first one does too"),
            (recording(in_full, kind="replan"), 'of the kind "plan"'),
        ],
    )


def agent_that(slip=None):
    def work(run, parts, goal, plan, context, version):
        if parts.carry_on(run, plan, context, version):
            return context["summary"]
        if slip == "replans once" and version > 1:
            return "Done."
        new_goal = run.goal if slip == "never adopts" else run.adopt_goal()
        changes = parts.what_changed(run.goal if slip == "loses the old goal" else goal, new_goal)
        if changes or slip == "always replans":
            kept = parts.still_good(plan, plan_for(new_goal), context)
            if slip == "repeats reads":
                kept.pop("speaker", None)
            plan = parts.update_plan(plan_for(new_goal), kept, held_orders(run))
            context, version = context if slip == "keeps stale results" else kept, version + 1
            parts.record_why(run, version, plan, changes)
        return work(run, parts, new_goal, plan, context, version)

    def agent(run, parts):
        parts.record_why(run, 1, plan_for(run.goal), {})
        return work(run, parts, run.goal, plan_for(run.goal), {}, 1)

    return {"organise": agent}


def test_task_6(assess):
    assess(
        NAME,
        6,
        right=[agent_that()],
        hard_coded=({"organise": lambda run, parts: "Ordered: the Hall."}, "do not fit"),
        mistakes=[
            (agent_that("never adopts"), "adopt_goal"),
            (agent_that("loses the old goal"), "keep the old one in a variable"),
            (agent_that("keeps stale results"), "context that `still_good` returned"),
            (agent_that("repeats reads"), "done again"),
            (agent_that("replans once"), "Go round again"),
            (agent_that("always replans"), "need no new plan"),
        ],
    )


def test_the_solution_redoes_only_what_a_change_spoils_and_a_replay_does_nothing(solved):
    solution, office = solved(NAME), Office()
    parts = Parts(**solution["written"])
    run = office.new_run(solution["FIRST"], {4: solution["SECOND"]})

    run.go(solution["organise"], parts).go()

    assert run.status == "done", run.reason
    assert office.calls[4:] == [
        "cancel the Gallery in Leeds on Tuesday for 20",
        "look for a room in Leeds for 45",
        "order the Hall in Leeds on Tuesday for 45",
        "summarise",
    ]


@pytest.mark.parametrize(
    ("goal", "says"),
    [
        ("A picnic in Paris on Monday for 20 people", "needs a city"),
        ("Leeds on Friday, not Monday, for 20 people", "both Monday and Friday"),
    ],
)
def test_a_goal_that_the_planner_cannot_read_says_why(goal, says):
    with pytest.raises(KitError, match=says):
        plan_for(goal)
