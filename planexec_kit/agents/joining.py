"""Join a replan to the lines that are finished.

Say that `stock = count()` and `order = buy()` are finished, and a replan lists both and then
`stock = count()`. The first two only retell what happened. The last runs again, as `stock2`,
because `buy` has run since. Any other write goes to the tool layer, which reuses it or asks.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from planexec_kit.agents.progress import Progress
from planexec_kit.plans.arguments import new_name, renamed
from planexec_kit.plans.plan import UNNAMED, Plan, Report, Step, has_vague_step, is_plain, steps_in
from planexec_kit.plans.statements import Assign, For, Statement, every, growing, names_set


@dataclass
class Join:
    progress: Progress
    listed: Plan
    in_reply: set[str]  # every word of it. A name that is not there was given by the kit.

    def __post_init__(self) -> None:
        self.lines, self.finished = self.listed.body, self.progress.finished
        self.is_plain = is_plain([*self.finished, *self.lines])  # then each name is set only once
        self.numbers = number_writes(self.progress, self.lines)
        self.twins = self.find_twins()

    def joined(self) -> tuple[Plan, dict[str, int]]:
        """The finished lines, then those of the list that are still to run, with `nth` for them."""
        progress, retold = self.progress, self.count_retold()
        body, numbers, positions = list(self.finished), {}, []
        names: dict[str, str] = {}  # as listed -> as in the plan
        finished = {step.id for step in steps_in(self.finished)}
        taken, wrote = self.in_reply | finished | {step.id for step in self.listed.steps}, False
        steps_before = len(steps_in(body))
        for place, listed in enumerate(self.lines):
            line = pointing_at(listed, names) if names and isinstance(listed, Step) else listed
            twin, inner = self.twins[place], steps_in([listed])
            fresh = progress.fresh_read(line) if twin and place >= retold and not wrote else None
            if (twin and place < retold) or fresh == line.id or (fresh and self.is_plain):
                names |= {line.id: fresh} if fresh and self.is_plain else {}
                positions += [steps_before] * len(inner)
                continue
            is_taken = twin or (line.id in finished and line.id not in self.in_reply)
            if is_taken and self.is_plain and isinstance(line, Step):
                names[line.id] = new_name(line.id, taken)
                line = replace(line, id=names[line.id])
            wrote |= progress.writes(line) or has_vague_step(line)
            body += self.fresh_starts(line)
            numbers[len(body)] = self.numbers[place]
            body.append(line)
            positions += range(steps_before, steps_before := steps_before + len(inner))
        positions.append(steps_before)
        unread = [
            words
            if words.position is None
            else words._replace(position=positions[min(words.position, len(positions) - 1)])
            for words in self.listed.unread
        ]
        plan = Plan(body, unread)
        return plan, {plan.body[place].label: nth for place, nth in numbers.items() if nth > 1}

    def find_twins(self) -> list[Statement | None]:
        """For each line, the finished one that has its name and says the same, if there is one."""
        progress, twins = self.progress, []
        finished = {(line.id, progress.call_of(line)): line for line in self.finished}
        made = Counter(map(progress.effect, self.finished))
        changed = set() if self.is_plain else set_twice(self.lines) | set_twice(progress.plan.body)
        for line, number in zip(self.lines, self.numbers, strict=True):
            twin = (
                None
                if isinstance(line, Report)
                else finished.get((line.id, progress.call_of(line)))
            )
            if line.blocks or (isinstance(line, Step) and line.id not in self.in_reply):
                # Without a name of its own, a write could be the second of two alike.
                twin = twin if number <= max(1, made[progress.effect(line)]) else None
            if not self.is_plain:
                used = {name for inner in every([line]) for name in (*inner.needs, inner.id)} - {
                    UNNAMED
                }
                twin = twin if changed.isdisjoint(used) else None
                changed |= set() if twin else names_set(line)
            twins.append(twin)
        return twins

    def count_retold(self) -> int:
        """How many lines only retell the past: those up to the last finished write that holds."""
        retold, listed_again = 0, list(filter(None, self.twins))
        for place, (line, twin) in enumerate(zip(self.lines, self.twins, strict=True)):
            if self.progress.writes(line):
                if not (twin and self.progress.writes_still_hold(twin, listed_again)):
                    return place if self.takes_up_again(line) else retold
                retold = place + 1
            elif not twin and has_vague_step(line):
                break  # it may write
        return retold

    def takes_up_again(self, line: Statement) -> bool:
        """Whether it is an interrupted loop or branch once more, with a write that it has made.

        It then needs the list or the test as it was: its own writes may have changed those.
        """
        progress = self.progress

        def likeness(step: Step) -> str | None:
            return step.tool if isinstance(line, For) else progress.call_of(step)

        begun = [old for old in progress.remaining if old.blocks and old.needs == line.needs]
        made = {likeness(step) for step in steps_in(begun) if progress.writes_made([step])}
        return bool(line.blocks) and not made.isdisjoint(map(likeness, steps_in([line])))

    def fresh_starts(self, line: Statement) -> list[Statement]:
        """`total = 0` again, before an unfinished loop that starts over and adds to it."""
        loops = [loop for loop in self.progress.remaining if isinstance(loop, For)]
        if not (isinstance(line, For) and any(loop.items == line.items for loop in loops)):
            return []
        set_again = {each.id for each in self.lines if isinstance(each, Assign)}
        names = (growing([line]) & growing(loops)) - set_again - set_twice(self.finished)
        return [each for each in self.finished if isinstance(each, Assign) and each.id in names]


def set_twice(lines: Iterable[Statement]) -> set[str]:
    """The names that more than one of these lines may set. One line alone cannot be skipped."""
    times = Counter(name for line in lines for name in names_set(line) - {UNNAMED})
    return {name for name, count in times.items() if count > 1}


def number_writes(progress: Progress, lines: Sequence[Statement]) -> list[int]:
    """For each line, which of the writes like it this is: 2 for a second instalment, or else 1.

    A write is wanted as often as any one plan has listed it. If a later plan lists it fewer
    times, it means the last ones, since those are what is left to do.
    """
    effects = [progress.effect(line) if progress.writes(line) else None for line in lines]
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
