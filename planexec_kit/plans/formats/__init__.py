"""Readers for other formats, and what they share: their ids and references, as the notation's."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument, Ref, is_name, join_text
from planexec_kit.plans.lines import MAX_DEPTH, TOO_DEEP, Line
from planexec_kit.plans.plan import Plan, Step, Unread

MENTION = re.compile(
    r"""
      \$\$
    | (?:\$(?P<brace>\{)?|\#(?=E\d))
      (?P<id>(?(brace)[^{}$.\[\n]++|\w++))
      (?P<path>(?:\.[^\W\d_]\w*+|\[-?\d{1,9}\])*+)
      (?(brace)\}|(?![.,]\d))  # $1.50 is a price
    """,
    re.VERBOSE,
)
DOLLARS = "In a text, write $$2 for two dollars, or ${2} for the result of step 2."


def identifier(name: str) -> str:
    """`3` becomes `step3`, and `Load tickets` becomes `Load_tickets`."""
    if is_name(name):
        return name
    letters = unicodedata.normalize("NFKC", name.strip().lstrip("#$"))
    name = "".join(char if f"_{char}".isidentifier() else "_" for char in letters)
    name = name if name.isidentifier() else f"step{name}"
    return name if is_name(name) else f"{name}_"


def identifiers(ids: Iterable[str]) -> dict[str, str]:
    """A name for each id. Ids that are names stay as they are, and different ids stay different."""
    ids = list(ids)
    names = {given: given for given in ids if is_name(given)}
    taken = set(names)
    for number, given in enumerate(ids, start=1):
        if given not in names:
            names[given] = unused(identifier(given), number, taken)
    return names


def unused(name: str, number: int, taken: set[str]) -> str:
    """Take the name, or if another step has it, one made from it and this step's number."""
    while name in taken:
        name += f"_{number}"
    taken.add(name)
    return name


def link(value: Argument, names: Mapping[str, str], depth: int = 0) -> Argument:
    """The value with `$id`, `${id}` and `#E1` in its texts turned into references."""
    if depth > MAX_DEPTH:
        raise PlanError(TOO_DEEP)
    if isinstance(value, list):
        return [link(item, names, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: link(item, names, depth + 1) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    parts: list[str | Ref] = []
    position = 0
    for mention in MENTION.finditer(value):
        whole = mention[0] == value
        if part := meaning(mention, names, whole, depth if whole else 0):
            if whole:
                return part
            parts += [value[position : mention.start()], part]
            position = mention.end()
    return join_text([*parts, value[position:]])


def meaning(
    mention: re.Match[str], names: Mapping[str, str], whole: bool, depth: int
) -> str | Ref | None:
    """What a mention stands for; None if it is only text, as `$150` is with no step 150."""
    given = mention["id"]
    if given is None:
        return "$"
    # What can only be a reference is kept, so that the checklist reports an unknown one.
    certain = "E1" in names if mention[0][0] == "#" else whole and not given[0].isdigit()
    if given not in names and not certain:
        return None
    keys = re.findall(r"\.(\w+)|\[(-?\d+)\]", mention["path"])
    if depth + len(keys) > MAX_DEPTH:
        raise PlanError(TOO_DEEP)
    path = tuple(field or int(index) for field, index in keys)
    return Ref(names.get(given) or identifier(given), path)


def may_be_a_price(value: Argument, names: Mapping[str, str]) -> bool:
    """Whether a text has `$2` among other words, where there is a step 2."""
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return any(may_be_a_price(item, names) for item in items)
    mentions = MENTION.finditer(value) if isinstance(value, str) else ()
    return any(m[0] != value and m[0][1:].isdigit() and m["id"] in names for m in mentions)


def link_numbered_calls(steps: list[Step], lines: Sequence[Line], unread: list[Unread]) -> Plan:
    """LLMCompiler's format: numbered calls with no names, `$1` for a result, `join()` to end."""
    if steps[-1].call == "join()":
        steps = steps[:-1]
    names = {step.id.removeprefix("step"): step.id for step in steps}
    for place, (step, line) in enumerate(zip(steps, lines, strict=False)):
        with line.blamed():
            args = [link(value, names) for value in step.args]
            kwargs = {name: link(value, names) for name, value in step.kwargs.items()}
        steps[place] = replace(step, args=args, kwargs=kwargs)
        if may_be_a_price([step.args, dict(step.kwargs)], names):
            unread.append(Unread(line.text.strip(), line.number, place, DOLLARS))
    return Plan(steps, unread)
