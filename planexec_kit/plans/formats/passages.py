"""Choose the plan when a reply has calls in several places."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from planexec_kit.plans.formats.statements import Statement
from planexec_kit.plans.lines import Line
from planexec_kit.plans.plan import Step

Passage: TypeAlias = list[tuple[Statement, Step]]  # calls with no prose or fence between them

UNNAMED = "__unnamed__"  # the id of a call with no name, until the plan is chosen
ALTERNATIVE = re.compile(r"^\W*+or\b|\b(?:alternative|option \w\b|instead\b|example\b)", re.I)


def choose(calls: Passage, lines: Sequence[Line]) -> Passage:
    """The passage that holds every call, or else all of them if they are parts of one plan."""
    passages, between = split(calls, lines)
    longest = max(passages, key=len)
    if len(passages) == 1 or is_one_list(calls):
        return calls
    holds = Counter(
        key for _, step in longest for key in {(step.id, step.call), (UNNAMED, step.call)}
    )
    repeats = (Counter((step.id, step.call) for _, step in passage) for passage in passages)
    if all(holds[key] >= count for repeat in repeats for key, count in repeat.items()):
        return longest
    earlier = {identity(step) for _, step in passages[0]}
    for passage, words in zip(passages[1:], between, strict=True):
        line, steps = passage[0][0].line, [step for _, step in passage]
        goes_on = any(name in earlier for step in steps for name in step.needs)
        apart = line.fence and len(longest) > 1 and not goes_on
        if apart or ALTERNATIVE.search(words) or not earlier.isdisjoint(map(identity, steps)):
            raise line.error("a second plan starts here. Write one plan, once, and nothing else.")
        earlier.update(map(identity, steps))
    return calls


def identity(step: Step) -> str:
    return step.call + step.description * (not step.tool) if step.id == UNNAMED else step.id


def is_one_list(calls: Passage) -> bool:
    numbers = [statement.item.number if statement.item else None for statement, _ in calls]
    return numbers == list(range(1, len(calls) + 1))


def split(calls: Passage, lines: Sequence[Line]) -> tuple[list[Passage], list[str]]:
    """The passages, and the words between each and the next."""
    passages, between = [calls[:1]], []
    for statement, step in calls[1:]:
        last = passages[-1][-1][0]
        gap = [line.text.strip() for line in lines[last.span[-1] : statement.line.number - 1]]
        words = " ".join(text for text in gap if text and not text.startswith("# "))
        if words or setting(last) != setting(statement):
            passages.append([])
            between.append(words)
        passages[-1].append((statement, step))
    return passages, between


def setting(statement: Statement) -> tuple[int, bool]:
    return statement.line.fence, statement.item is None
