"""From a reply to a checked plan: read it, join it to the finished steps, and check it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress

from planexec_kit.agents.progress import Progress
from planexec_kit.errors import PlanError, UsageError
from planexec_kit.plans.arguments import new_name, renamed
from planexec_kit.plans.checklist import Problem, check_plan
from planexec_kit.plans.notation import read_notation
from planexec_kit.plans.parsing import NO_STEPS, read_plan
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.runtime.events import Event
from planexec_kit.runtime.run import Run
from planexec_kit.runtime.signals import Failed
from planexec_kit.runtime.tools import Tool
from planexec_kit.runtime.values import digest

# "Nothing is left to call": DONE as a sentence of its own, or a list that only makes the report.
DONE = re.compile(
    r"(?:^|[.!。])[\W\d]{0,9}(?<![\"'])DONE[*`]*+ *+(?:[.!。]|$)|^To do: report\b.*\n1\. \w+ = "
    r"|\A\W{0,9}(?i:done|nothing remains)\W{0,9}\Z",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Draft:
    """A proposed plan: the finished steps, then the new ones. It can run if it has no problems."""

    plan: Plan
    problems: list[Problem]
    unread: list[str] = field(default_factory=list)  # advice about words that were left out
    nth: dict[str, int] = field(default_factory=dict)  # step id -> see `number_writes`

    @classmethod
    def checked(cls, plan: Plan, tools: Mapping[str, Tool], vague_ok: bool) -> "Draft":
        found = check_plan(plan, tools)
        stops = [problem for problem in found if problem.stops(vague_ok)]
        return cls(plan, stops, [str(p) for p in found if p.kind == "unread_text"])

    @classmethod
    def unreadable(cls, why: str) -> "Draft":
        return cls(Plan([]), [Problem(None, "unreadable", why)])

    @classmethod
    def from_note(cls, note: Event) -> "Draft":
        problems = [Problem(**problem) for problem in note.get("problems", ())]
        return cls(
            read_notation(note["text"]), problems, note.get("unread", []), note.get("nth", {})
        )

    def note(self, run: Run, key: str) -> None:
        problems = [asdict(problem) for problem in self.problems]
        run.note(key, "draft", str(self.plan), problems=problems, unread=self.unread, nth=self.nth)


def require_runnable(run: Run, plan: Plan, vague_ok: bool = False) -> Draft:
    """Fail the run, before any step, if a plan that it was given does not pass its checks."""
    if not isinstance(plan, Plan):
        raise UsageError("This agent needs a Plan. Make one from text with parse_plan(text).")
    draft = Draft.checked(plan, run.tools, vague_ok)
    if draft.problems:
        draft.note(run, f"draft/{digest(f'{plan}{draft.problems}')[:8]}")
        raise Failed(f"The plan did not pass its checks, so no step ran. {draft.problems[0]}")
    return draft


def read_draft(text: str, progress: Progress, vague_ok: bool, typed: bool = False) -> Draft:
    """The plan that a model's reply proposes, or that a person has typed."""
    tools, finished = progress.run.tools, progress.finished
    try:
        listed = read_plan(text, tools, strict=typed and text.strip() != "DONE")
    except PlanError as error:
        return Draft.unreadable(str(error))
    if not listed.steps:
        is_done = progress.version and DONE.search(text) and not re.search(r"\w\(", text)
        return Draft(Plan(finished), []) if is_done else Draft.unreadable(NO_STEPS)
    plan, nth = join(progress, listed, set(re.findall(r"\w+", text)))
    # A step with no tool can wait as a choice, but only behind calls whose results will settle it.
    new = plan.steps[len(finished) :]
    draft = Draft.checked(plan, tools, vague_ok or not new or new[0].tool is not None)
    return replace(draft, nth=nth)


def join(progress: Progress, listed: Plan, in_reply: set[str]) -> tuple[Plan, dict[str, int]]:
    """The finished steps, then those of the list that are still to run, with `nth` for them.

    Say that `stock = count()` and `order = buy()` are finished, and a replan lists both and then
    `stock = count()`. The first two only retell what happened. The last runs again, as `stock2`,
    because `buy` has run since. Any other write goes to the tool layer, which reuses it or asks.
    """
    finished = {step.id for step in progress.finished}
    numbers = number_writes(progress, listed.steps)
    repeats = repeats_finished(progress, listed.steps, numbers, in_reply)
    retold = count_retold(progress, listed.steps, repeats)
    steps, nth, positions = progress.finished, {}, []
    names: dict[str, str] = {}  # as listed -> as in the plan
    taken, wrote = in_reply | finished | {step.id for step in listed.steps}, False
    for place, listed_step in enumerate(listed.steps):
        positions.append(len(steps))
        step = pointing_at(listed_step, names)
        if repeats[place] and place < retold:
            continue
        if repeats[place] and not wrote and (fresh := progress.fresh_read(step)):
            names[step.id] = fresh
            continue
        if repeats[place] or (step.id in finished and step.id not in in_reply):
            names[step.id] = new_name(step.id, taken)
            step = replace(step, id=names[step.id])
        wrote |= progress.writes(step) or step.tool is None
        if numbers[place] > 1:
            nth[step.id] = numbers[place]
        steps.append(step)
    positions.append(len(steps))
    unread = [
        words
        if words.position is None
        else words._replace(position=positions[min(words.position, len(listed.steps))])
        for words in listed.unread
    ]
    return Plan(steps, unread), nth


def repeats_finished(
    progress: Progress, steps: Sequence[Step], numbers: list[int], in_reply: set[str]
) -> list[bool]:
    """For each step, whether it has the name and the call of a finished one."""
    finished = {step.id: step for step in progress.finished}
    made = Counter(progress.effect(step) for step in progress.finished if progress.writes(step))
    return [  # without a name of its own, a write could be the second of two alike
        step.id in finished
        and progress.call_of(step) == progress.call_of(finished[step.id])
        and (step.id in in_reply or number <= max(1, made[progress.effect(step)]))
        for step, number in zip(steps, numbers, strict=True)
    ]


def count_retold(progress: Progress, steps: Sequence[Step], repeats: list[bool]) -> int:
    """How many steps only retell the past: those up to the last finished write that still holds."""
    retold, listed_again = 0, [step.id for step in compress(steps, repeats)]
    for place, step in enumerate(steps):
        if progress.writes(step):
            if not (repeats[place] and progress.write_still_holds(step.id, listed_again)):
                break
            retold = place + 1
        elif step.tool is None and not repeats[place]:
            break  # it may write
    return retold


def number_writes(progress: Progress, steps: Sequence[Step]) -> list[int]:
    """For each step, which of the writes like it this is: 2 for a second instalment, or else 1.

    A write is wanted as often as any one plan has listed it. If a later plan lists it fewer
    times, it means the last ones, since those are what is left to do.
    """
    effects = [progress.effect(step) if progress.writes(step) else None for step in steps]
    listed = Counter(effects)
    wanted = listed.copy()
    for step, number in progress.repeated:
        wanted[progress.effect(step)] = max(number, wanted[progress.effect(step)])
    numbers = []
    for effect in effects:
        listed[effect] -= 1
        numbers.append(wanted[effect] - listed[effect] if effect else 1)
    return numbers


def pointing_at(step: Step, names: Mapping[str, str]) -> Step:
    args, kwargs = renamed([step.args, dict(step.kwargs)], names)
    return replace(step, args=args, kwargs=kwargs, after=[names.get(n, n) for n in step.after])
