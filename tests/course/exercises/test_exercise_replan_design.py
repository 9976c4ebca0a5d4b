import pytest

from planexec_kit import KitError, Plan, Step
from planexec_kit.course.exercises import open_exercise
from planexec_kit.course.exercises.replan_design import (
    Office,
    Parts,
    held_orders,
    plan_for,
    read_goal,
)
from planexec_kit.course.exercises.replan_design.goals import CHOICES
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
            (detecting(lambda old, new: new), "removed"),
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
            (pausing(catch=()), "GoalChanged is not caught"),
            (pausing(skip=False), "Skip the steps"),
            (pausing(look_last=False), "during the last step"),
            (pausing(catch=Exception), "not a change of goal"),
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

    def by_place(old, new, context):
        kept = {}
        for was, now in zip(old.steps, new.steps, strict=False):
            if was == now and now.id in context and set(now.needs) <= set(kept):
                kept[now.id] = context[now.id]
        return kept

    assess(
        NAME,
        3,
        right=[comparing(depth=10)],
        hard_coded=({"still_good": fixed}, "every result is still good"),
        mistakes=[
            (comparing(depth=0), "same id is not enough"),
            (comparing(depth=1), "the same call"),
            (comparing(depth=2), "the whole chain"),
            ({"still_good": by_place}, "not by position"),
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
            (updating(newest_first, name="undo"), "its own name"),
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
        hard_coded=(recording(lambda *_: "guests: 20 to 45. Cancel OR-1."), "the same reason"),
        mistakes=[
            (recording(lambda changes, _: f"{list(changes.values())}"), "name each wish"),
            (recording(lambda changes, _: f"{changes}"), "each order that is cancelled"),
            (
                recording(lambda changes, _: f"{[(w, v[1]) for w, v in changes.items()]}"),
                "was just",
            ),
            (recording(lambda changes, _: " ".join(changes)), "The first one does too"),
            (recording(in_full, kind="replan"), 'of the kind "plan"'),
        ],
    )


@pytest.mark.parametrize(
    "wording",
    [
        "{old} to {new}",
        "{old} -> {new}",
        "({old!r}, {new!r})",
        "changed to {new} from {old}",
        "now {new} (was {old})",
        "{new} instead of {old}",
        "{new} compared to {old}",
        "{new} <- {old}",
        "new={new!r} old={old!r}",
        "was set to {old} and is now {new}",
    ],
)
def test_a_reason_passes_in_any_wording_but_not_backwards(wording):
    def checked(first, second):
        def why(changes, calls):
            told = [
                f"{wish} {wording.format(**{first: was, second: now})}"
                for wish, (was, now) in changes.items()
            ]
            return "; ".join(["Why", *told, *calls])

        return open_exercise(NAME).check(5, recording(why)["record_why"])

    assert checked("old", "new").passed
    assert "backwards" in checked("new", "old").message


def test_a_fixed_reason_fails_though_it_holds_every_fact():
    everything = f"{CHOICES} {[f'OR-{n}' for n in range(20)]}"
    answer = recording(lambda _, calls: f"{everything} {calls}")["record_why"]
    assert "the same reason" in open_exercise(NAME).check(5, answer).message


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
            context = context if slip == "keeps stale results" else kept
            version += slip != "keeps its version"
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
            (agent_that("replans once"), "loop again"),
            (agent_that("always replans"), "need no new plan"),
            (agent_that("keeps its version"), "next version number"),
        ],
    )


def inviting(test='g.reply != "no" and g.day != "Friday"', day='"Friday"', times=1, end="names"):
    plan = f"""
guests = list_guests()
names = [g.name for g in guests if {test}]
for name in {" + ".join(["names"] * times)}:
    invite(name, {day})
report({end})
"""
    return {"invitations_plan": plan}


def test_task_7(assess):
    first_only = "guests = list_guests()\nreport([guests[0].name])"
    assess(
        NAME,
        7,
        right=[inviting(), inviting(end="sorted(names)")],
        hard_coded=({"invitations_plan": first_only}, "every guest"),
        mistakes=[
            (inviting(test='g.day != "Friday"'), "said no"),
            (inviting(test='g.reply != "no"'), "done again"),
            (inviting(test='g.reply == "yes" and g.day != "Friday"'), "not replied"),
            (inviting(day='"Monday"'), "is for Friday"),
            (inviting(times=2), "twice"),
            (inviting(end="len(names)"), "one list"),
            (inviting(end="names if guests[0].name else []"), "(nothing)"),
            (inviting(test="g.coming"), "checklist"),
        ],
    )


GATHER_THEN_ACT = """
want = latest_request()
room = our_room()
talks = our_talks()
stale = [t for t in talks if t.day != want.day]
refs = [t.ref for t in stale]
choice = []
possible = True
if room.day != want.day or room.seats < want.guests:
    choice = free_rooms(want.day, want.guests)
    possible = len(choice) > 0
    refs.append(room.ref)
if possible:
    for talk in stale:
        hire_speaker(talk.speaker, want.day)
    for ref in refs:
        cancel(ref)
    if choice:
        book_room(choice[-1], want.day)
else:
    tell_manager("Sorry")
"""
ACT_THEN_LOOK_AGAIN = """
want = latest_request()
for name in free_rooms(want.day, want.guests):
    held = our_room()
    if held.day != want.day or held.seats < want.guests:
        cancel(held.ref)
        book_room(name, want.day)
room = our_room()
if room.day == want.day and room.seats >= want.guests:
    for talk in our_talks():
        if talk.day != want.day:
            cancel(talk.ref)
            hire_speaker(talk.speaker, want.day)
else:
    tell_manager("No luck")
"""


def test_task_8(assess):
    def but(old, new):
        assert old in GATHER_THEN_ACT
        return {"rescue_plan": GATHER_THEN_ACT.replace(old, new)}

    assess(
        NAME,
        8,
        right=[{"rescue_plan": GATHER_THEN_ACT}, {"rescue_plan": ACT_THEN_LOOK_AGAIN}],
        hard_coded=(but("choice[-1]", '"the Hall"'), "stopped early"),
        mistakes=[
            (but(" or room.seats < want.guests", ""), "enough seats"),
            (but(" if t.day != want.day", ""), "already right"),
            (but("len(choice) > 0", "True"), "before any write"),
            (but('tell_manager("Sorry")', "pass"), "was not told"),
            (but("[t.ref for t in stale]", "[]"), "wrong day"),
            (but("hire_speaker(talk.speaker, want.day)", "pass"), "one talk each"),
            (but("else:\n    tell", "tell"), "wants no message"),
        ],
    )


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("room.seats >= request.guests", "room.seats > request.guests", "company's room"),
        ("room.seats >= request.guests", "room.seats == request.guests", "already right"),
        ("not fits and not free", "not free", "company's room"),
        ("not fits and not free", "not fits", "A free room"),
        ("    for talk in talks:", "    for talk in talks[:3]:", "wrong day"),
        ("    for talk in talks:", "        for talk in talks:", "wrong day"),
    ],
)
def test_the_cases_of_the_rescue_catch_a_near_miss(solved, old, new, says):
    above, below = solved(NAME)["rescue_plan"].split(old)
    if new.startswith(" " * 8):  # the loop's body moves in with it
        below = below.replace("\n    ", "\n        ")
    result = open_exercise(NAME, edition=2).check(8, above + new + below)
    assert result.kind == "failed"
    assert says in result.message
    assert result.case["Given"].startswith("Bookings(")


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


def test_a_change_of_day_keeps_only_the_look_ups(solved):
    solution, office = solved(NAME), Office()
    friday = solution["FIRST"].replace("Tuesday", "Friday")

    office.new_run(solution["FIRST"], {4: friday}).go(solution["organise"], Parts())

    assert office.calls[4:8] == [
        "cancel a talk by Ada Quill on Tuesday",
        "cancel the Gallery in Leeds on Tuesday for 20",
        "order the Gallery in Leeds on Friday for 20",
        "order a talk by Ada Quill on Friday",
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
