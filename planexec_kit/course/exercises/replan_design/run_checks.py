"""Judges of the update, the record and the agent. Each runs whole team days, and looks at them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from planexec_kit import Plan, Run
from planexec_kit.analysis import history
from planexec_kit.course.exercises.answers import as_plan, lines, require_done, require_sound
from planexec_kit.course.exercises.replan_design import parts as kit
from planexec_kit.course.exercises.replan_design.goals import make_goals
from planexec_kit.course.exercises.replan_design.office import Office, Order, TrustingRun
from planexec_kit.course.exercises.task import Wrong
from planexec_kit.plans.plan import Context
from planexec_kit.runtime.events import Event
from planexec_kit.runtime.signals import GoalChanged

MOST_ROUNDS = 200

# Words that tell a reader which value comes next. "Was set to" may lead to either.
BEFORE_OLD = (
    r"\b(?:was|were|from|old|previously|formerly|not|replaces|instead of)|<-"
    r"|(?:compared|opposed) to"
)
BEFORE_NEW = (
    r"\b(?:now|new|then|into|becomes|became|by)|[-=]>|→"
    r"|(?<!compared )(?<!opposed )(?<!was set )\bto"
)

# Each story maps a number of finished calls to the edit that the goal then gets.
ONE_CHANGE = (
    {1: "city"},
    {4: "talk"},
    {4: "guests"},
    {6: "-lunch"},
    {5: "+talk"},
    {6: "day"},
    {7: "lunch"},
)
TWO_CHANGES = (
    {2: "guests", 7: "talk"},
    {6: "day", 7: "city"},  # the second comes while the first one's orders are being cancelled
)
REWORDED = ({3: ""}, {2: "day", 5: ""})


class GuardedRun(TrustingRun):
    """A run that ends an agent which loops for ever without adopting the new goal."""

    rounds = 0

    def call(self, *args: Any, **kwargs: Any) -> Any:
        self.count_round()
        return super().call(*args, **kwargs)

    def check_goal(self) -> None:
        self.count_round()
        super().check_goal()

    def count_round(self) -> None:
        self.rounds += 1
        if self.rounds > MOST_ROUNDS:
            raise Wrong("Your agent never stops. After `GoalChanged`, call `run.adopt_goal()`.")


@dataclass
class TeamDay:
    """One story, played out by one agent."""

    office: Office
    run: Run
    goals: list[str]
    story: str

    @property
    def orders(self) -> str:
        return lines(sorted(order.what for order in self.office.orders.values()))

    @property
    def plan_notes(self) -> list[Event]:
        return history.notes(self.run.events, "plan")

    @property
    def causes(self) -> list[kit.Changes]:
        """What changed before each version of the plan."""
        return [{}, *filter(None, (kit.what_changed(*pair) for pair in pairwise(self.goals)))]


def play(story: dict[int, str], agent: Callable[..., Any], parts: kit.Parts) -> TeamDay:
    goals = make_goals(sum(story) + len(str(story)), *story.values())
    return play_goals(story, goals, agent, parts)


def play_goals(
    story: Iterable[int], goals: list[str], agent: Callable[..., Any], parts: kit.Parts
) -> TeamDay:
    changes, office = dict(zip(story, goals[1:], strict=True)), Office()
    told = [f"Goal: {goals[0]}", *(f"After call {n}: {goal}" for n, goal in changes.items())]
    run = office.new_run(goals[0], changes, GuardedRun).go(agent, parts)
    return TeamDay(office, run, goals, lines(told))


def require_right_world(yours: TeamDay, right: TeamDay) -> None:
    require_done(yours.run, yours.story)
    if yours.orders != right.orders:
        left_over = set(yours.orders.splitlines()) > set(right.orders.splitlines())
        idea = (
            "An order from an old goal is still active. Removing its step does not cancel it."
            if left_over
            else "The orders do not fit the last goal. Keep the good ones, and replace the rest."
        )
        raise Wrong(idea, given=yours.story, expected=right.orders, yours=yours.orders)
    if Counter(yours.office.calls) - Counter(right.office.calls):
        idea = "Finished work was done again, but the change did not affect it."
        expected, calls = lines(right.office.calls), lines(yours.office.calls)
        raise Wrong(idea, given=yours.story, expected=expected, yours=calls)


def judge_update(update_plan: Callable[..., object]) -> str:
    def checked(new: Plan, kept: Context, held: list[Order]) -> Plan:
        plan = as_plan(update_plan(new, dict(kept), list(held)))
        case = {"expected": str(kit.update_plan(new, kept, held)), "yours": str(plan)}
        require_sound(plan, Office().tools, **case)
        if {(step.id, step.call) for step in new.steps} - {(s.id, s.call) for s in plan.steps}:
            idea = "Return the whole plan: every step of `new`, finished or not, as it is."
            raise Wrong(idea, **case)
        return plan

    for story in ONE_CHANGE:
        right = play(story, kit.organise, kit.Parts())
        require_right_world(play(story, kit.organise, kit.Parts(update_plan=checked)), right)
    return f"After each of {len(ONE_CHANGE)} changes of goal, exactly the right orders were active."


def require_right_records(yours: TeamDay, right: TeamDay) -> None:
    def versions(day: TeamDay) -> str:
        return lines(f"plan {n.get('version')}:\n{n['text']}" for n in day.plan_notes)

    if [n.get("version") for n in yours.plan_notes] != [n["version"] for n in right.plan_notes]:
        idea = (
            "The same wishes need no new plan. Compare each goal with the one just before it."
            if len(yours.plan_notes) > len(right.plan_notes)
            else 'The journal needs one note of the kind "plan" for each version, from 1 up.'
        )
    elif versions(yours) != versions(right):
        idea = "Each note's text is `str(plan)`: the plan that is run, with its cancellations."
    else:
        require_reasons(yours, right)
        return
    raise Wrong(idea, given=yours.story, expected=versions(right), yours=versions(yours))


def require_reasons(yours: TeamDay, right: TeamDay) -> None:
    for changes, note, model in zip(right.causes, yours.plan_notes, right.plan_notes, strict=True):
        reason = note.get("reason")
        facts = {
            "The reason must name each wish that changed.": list(changes),
            "Say what each wish is now.": [now for _, now in changes.values()],
            "Say what each wish was just before this change.": [was for was, _ in changes.values()],
            "Name the ref of each order that is cancelled.": re.findall(r"OR-\d+", model["text"]),
        }
        if not isinstance(reason, str) or not reason.strip():
            idea = "Every plan needs a `reason`, as text. The first one does too."
            raise Wrong(idea, given=yours.story, expected=model["reason"], yours=repr(reason))
        for idea, values in facts.items():
            if any(str(value).lower() not in reason.lower() for value in filter(None, values)):
                raise Wrong(idea, given=yours.story, expected=model["reason"], yours=reason)


def reads_backwards(reason: str, was: object, now: object) -> bool:
    """Whether a reader would take the new value for the old. The wording is free, so doubt passes.

    Words such as "was" and "to" decide. With only punctuation between the values, order does.
    """
    old, new = (rf"\b{re.escape(str(value))}\b" for value in (was, now))

    def says(first: str, second: str) -> bool:
        marked = (rf"(?:{BEFORE_OLD})[ :='\"]*{first}", rf"(?:{BEFORE_NEW})[ :='\"]*{second}")
        return any(re.search(pattern, reason, re.IGNORECASE) for pattern in marked)

    if says(old, new):
        return False
    return says(new, old) or bool(re.search(rf"{new}[^\w<←]+{old}", reason, re.IGNORECASE))


def require_right_way_round(yours: TeamDay) -> None:
    for changes, note in zip(yours.causes, yours.plan_notes, strict=True):
        for wish, (was, now) in changes.items():
            if was and now and reads_backwards(note["reason"], was, now):
                idea = "Your reason gives the change backwards. Each pair is `(old, new)`."
                expected = f"{wish} was {was}, and is now {now}"
                raise Wrong(idea, given=yours.story, expected=expected, yours=note["reason"])


def require_reason_to_vary(parts: kit.Parts) -> None:
    """Two changes lead to one goal and one plan, so only `changes` can tell the reasons apart."""
    days = []
    for wish in ("day", "city"):
        goal, earlier = make_goals(0, wish)
        days.append(play_goals([1], [earlier, goal], kit.organise, parts))
    first, second = ([note.get("reason") for note in day.plan_notes[1:]] for day in days)
    if any(first) and first == second:
        idea = "Two different changes got the same reason. Make it from `changes`."
        raise Wrong(idea, given="\n\n".join(day.story for day in days), yours=lines(first))


def judge_record(record_why: Callable[..., None]) -> str:
    parts = kit.Parts(record_why=record_why)
    require_reason_to_vary(parts)
    for story in ({6: "day guests"}, {6: "-lunch"}, {3: "+talk"}, *TWO_CHANGES):
        right, yours = play(story, kit.organise, kit.Parts()), play(story, kit.organise, parts)
        require_right_records(yours, right)
        require_right_way_round(yours)
    return "The journal says what changed and what it cost, for every plan of five runs."


def require_change_acted_on(yours: TeamDay, right: TeamDay) -> None:
    """Two mistakes leave the same wrong orders. The plans on record tell them apart."""
    if yours.run.status != "done" or yours.orders == right.orders:
        return
    plans, right_plans = ([note["text"] for note in day.plan_notes] for day in (yours, right))
    if 0 < len(plans) < len(right_plans):
        idea = (
            "A wish changed, but no new plan was recorded. After `run.adopt_goal()`, `run.goal` "
            "is the new goal, so keep the old one in a variable for `what_changed`."
        )
    elif plans == right_plans:
        idea = (
            "Your plan is right, but some steps did not run. Give `carry_on` that plan, and "
            "the context that `still_good` returned: it skips any step that has a result."
        )
    else:
        return
    raise Wrong(idea, given=yours.story, expected=right.orders, yours=yours.orders)


def judge_agent(agent: Callable[..., Any]) -> str:
    stories: tuple[dict[int, str], ...] = ({}, *ONE_CHANGE, *TWO_CHANGES, *REWORDED)
    for story in stories:
        right, yours = play(story, kit.organise, kit.Parts()), play(story, agent, kit.Parts())
        if yours.run.reason == GoalChanged().reason:
            idea = "The goal changed, but your agent ended. Adopt the new goal, and loop again."
            raise Wrong(idea, given=yours.story)
        if yours.run.events[-1].get("cause") == "diverged":
            idea = "Give `record_why` and `carry_on` the next version number after each replan."
            raise Wrong(idea, given=yours.story)
        require_change_acted_on(yours, right)
        require_right_world(yours, right)
        require_right_records(yours, right)
        if yours.run.answer != right.run.answer:
            idea = "Return the result of the step called `summary`."
            raise Wrong(idea, expected=right.run.answer, yours=repr(yours.run.answer))
    return f"Your agent reached the last goal in {len(stories)} runs, and repeated no good work."
