"""Numbered, checkbox and bulleted lists. Each item is a step with a description and no tool."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from planexec_kit.plans.lines import Line, limit_steps
from planexec_kit.plans.plan import Plan, Step, Unread

MARKER = re.compile(
    r"""
    (?P<indent>[ \t]*+)(?:\#++[ ]++)?(?P<bullet>[-*+•][ ]++)?(?P<box>\[[ xX]\][ ]*+)?(?:\*\*)?
    (?: (?P<word>step|task|ステップ|步骤|шаг|étape|schritt|paso)[ ]?(?P<label>\d{1,9})
        (?:\*\*)?[ ]?(?:[:：)]|[.–—-](?!\d)|$)
      | \(?(?P<number>\d{1,9})(?:[.)](?=[ \t*]|[^\W\d]|$)|[、．：]|:(?=[ \t]))
    )?(?:\*\*(?=\s))?[ \t]*+
    """,
    re.VERBOSE | re.IGNORECASE,
)
CLOSING = re.compile(r"[Rr]eport |DONE\W*$")  # the planner's prompt has these for "no more calls"


class Item(NamedTuple):
    line: Line
    kind: str  # "numbered", "checkbox" or "bullet"
    indent: int
    number: int | None
    start: int  # where its text starts in the line


def list_item(line: Line) -> Item | None:
    marker = MARKER.match(line.text)
    if not marker or not any(marker.group("label", "number", "box", "bullet")):
        return None
    digits = marker["label"] or marker["number"]
    kind = "numbered" if digits else "checkbox" if marker["box"] else "bullet"
    start = len(marker[0].removesuffix("**"))
    return Item(line, kind, len(marker["indent"]), int(digits) if digits else None, start)


def read_list(lines: Sequence[Line], is_reply: bool = False) -> Plan:
    """One step for each outermost item. What is indented under an item joins its description."""
    items = {line.number: item for line in lines if line.text and (item := list_item(line))}
    marked = [item for item in items.values() if item.kind != "bullet"] or list(items.values())
    if not marked:
        return Plan([])
    heads = [item for item in marked if item.indent <= marked[0].indent + 1]
    limit_steps(len(heads))
    check_numbers(heads)
    ends = [head.line.number for head in heads[1:]] + [len(lines) + 1]
    steps, unread = [], []
    for position, (head, end) in enumerate(zip(heads, ends, strict=True)):
        description, rest = describe(head, lines[head.line.number : end - 1])
        steps.append(Step(f"step{position + 1}", description=description))
        if end <= len(lines):
            unread += [Unread(line.text.strip(), line.number, position + 1) for line in rest]
    while is_reply and steps and CLOSING.match(steps[-1].description):
        unread.append(Unread(steps.pop().description, heads[len(steps)].line.number, None))
    return Plan(steps, unread)


def check_numbers(heads: list[Item]) -> None:
    """Refuse numbers that show a second list, a missing step, or two steps on one line."""
    numbered = [(head.line, head.number) for head in heads if head.number is not None]
    if len({number for _, number in numbered}) > 1:  # Markdown lets every item be "1."
        for expected, (line, number) in enumerate(numbered, start=numbered[0][1]):
            if number != expected:
                raise line.error(f"step {expected} should come here. Write one list, in order.")
    for line, number in numbered[-1:]:
        if re.search(rf"[\s;,]{number + 1}[.)] +\w", line.text):
            raise line.error("several steps share this line. Give each step its own line.")


def describe(head: Item, below: Sequence[Line]) -> tuple[str, list[Line]]:
    """An item's words, and the lines below it that are no part of it."""
    words, rest = [head.line.text[head.start :]], [line for line in below if line.text.strip()]
    while rest and (
        rest[0].indent > head.indent or list_item(rest[0]) or not words[-1].strip("* ")
    ):
        words.append(rest.pop(0).text)
    description = " ".join(words).replace("**", "").strip()
    if not description:
        raise head.line.error("this step is empty. Say what it does.")
    return description, rest
