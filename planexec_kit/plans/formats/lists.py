"""Numbered, checkbox and bulleted lists. Each item is a step with a description and no tool."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from planexec_kit.plans.lines import Line, limit_steps
from planexec_kit.plans.plan import Step

MARKER = re.compile(
    r"""
    (?P<indent>[ \t]*+)(?:\#++[ ]++)?(?P<bullet>[-*+•][ ]++)?(?P<box>\[[ xX]\][ ]*+)?(?:\*\*)?
    (?: (?P<word>step|task|ステップ|步骤|шаг|étape|schritt|paso)[ ]?(?P<label>\d{1,9})
        (?:\*\*)?[ ]?(?:[:：)]|[.–—-](?!\d)|$)
      | \(?(?P<number>\d{1,9})(?:[.)](?=[ \t*]|[^\W\d]|$)|[、．])
    )?(?:\*\*(?=\s))?[ \t]*+
    """,
    re.VERBOSE | re.IGNORECASE,
)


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
    start = marker.end() - 2 * marker[0].endswith("**")
    return Item(line, kind, len(marker["indent"]), int(digits) if digits else None, start)


def read_list(lines: Sequence[Line]) -> list[Step]:
    """One step for each outermost item. What is indented under an item joins its description."""
    items = {line.number: item for line in lines if line.text and (item := list_item(line))}
    marked = [item for item in items.values() if item.kind != "bullet"] or list(items.values())
    if not marked:
        return []
    heads = [item for item in marked if item.indent <= marked[0].indent + 1]
    limit_steps(len(heads))
    check_numbers(heads)
    ends = [head.line.number for head in heads[1:]] + [len(lines) + 1]
    return [
        Step(f"step{position}", description=describe(head, lines[head.line.number : end - 1]))
        for position, (head, end) in enumerate(zip(heads, ends, strict=True), start=1)
    ]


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


def describe(head: Item, below: Sequence[Line]) -> str:
    words = [head.line.text[head.start :]]
    for line in filter(lambda line: line.text.strip(), below):
        indented = len(line.text) - len(line.text.lstrip()) > head.indent
        if not (indented or list_item(line) or not words[-1].strip("* ")):
            break
        words.append(line.text)
    description = " ".join(words).replace("**", "").strip()
    if not description:
        raise head.line.error("this step is empty. Say what it does.")
    return description
