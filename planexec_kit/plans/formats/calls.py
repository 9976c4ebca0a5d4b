"""Calls in the notation, as models write them: fenced, listed, in backticks or among chatter."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.lists import Item, list_item
from planexec_kit.plans.formats.llmcompiler import END_OF_PLAN, link_numbered_calls
from planexec_kit.plans.formats.names import unused
from planexec_kit.plans.formats.passages import UNNAMED, choose
from planexec_kit.plans.formats.statements import CONDITION, Statement, find_statements
from planexec_kit.plans.lines import MAX_STEPS, SHAPE, Line, limit_steps
from planexec_kit.plans.notation import NO_STATEMENTS, read_step
from planexec_kit.plans.plan import Step
from planexec_kit.plans.tokens import NAME

HEAD = re.compile(rf"(?:(?P<name>{NAME}) *+(?::[^=(]*+)?= *+)?(?P<tool>{NAME})?")
COMMENT = re.compile(r"\s*+#(?!#)")  # but not a Markdown heading
BURIED = re.compile(r"(?<!\w)(?:(?P<name>\w++)\W? *+= *+)?(?P<tool>\w++)\((?!s\))")
JSON_PLAN = re.compile(r'"(?:steps|tool)"\s*+:')


def read_calls(lines: Sequence[Line]) -> list[Step]:
    lines = [without_end_mark(line) if END_OF_PLAN in line.text else line for line in lines]
    found = list(islice(find_statements(lines), MAX_STEPS + 1))
    limit_steps(len(found))
    if found and all(s.place != "line" for s in found) and any(map(is_json_plan, lines)):
        return []  # the calls in backticks only explain the JSON
    statements = without_mentions(found)
    if not statements:
        return []
    taken = {number for statement in statements for number in statement.span}
    prose = [line for line in lines if line.text.strip() and line.number not in taken]
    check_conditions(prose, statements)
    check_prose(prose, statements)
    statements += items_without_calls(lines, statements)
    statements.sort(key=lambda statement: statement.line.number)
    limit_steps(len(statements))
    above = {number: comments_above(number, lines) for number in {s.span[0] for s in statements}}
    calls = [(s, read(s, above.pop(s.line.number, ""))) for s in statements]
    return name_steps(choose(calls, lines))


def is_json_plan(line: Line) -> bool:
    return bool(JSON_PLAN.search(line.text)) and not list_item(line)


def without_end_mark(line: Line) -> Line:
    if not line.text.rstrip().endswith(f"){END_OF_PLAN}") or "#" in line.text:
        return line
    return line._replace(text=line.text.rstrip().removesuffix(END_OF_PLAN))


def head(statement: Statement) -> tuple[str | None, str | None]:
    """The name and the tool that a statement starts with."""
    match = HEAD.match(statement.source)
    return (match["name"], match["tool"]) if match else (None, None)


def without_mentions(found: list[Statement]) -> list[Statement]:
    """The statements written most plainly. Calls in the words round them only explain them."""
    place = min((s.place for s in found), key=["line", "item", "sentence"].index, default=None)
    statements = [statement for statement in found if statement.place == place]
    if place == "sentence" and not any(head(s)[0] or opens_line(s) for s in statements):
        return []
    if place == "item" and not any("(" in statement.source for statement in statements):
        return []  # such as "1. Set `week=12`"
    known = {word for statement in statements for word in head(statement)}
    for mention in found:
        name, tool = head(mention)
        is_new = name not in known if name else tool not in known and opens_line(mention)
        if mention.place != place and is_new and "(" in mention.source:
            raise mention.line.error("this call stands apart from the plan. Write the plan once.")
    return statements


def opens_line(statement: Statement) -> bool:
    start = statement.item.start if statement.item else 0
    return statement.line.text[start : start + 99].lstrip(" `*").startswith(statement.source[:8])


def check_conditions(prose: list[Line], statements: list[Statement]) -> None:
    """Refuse a call that the words round it make conditional, since it would always run."""
    first, last = statements[0].line, statements[-1].line
    start = first.number - first.text.startswith((" ", "\t"))
    headings = [line for line in prose if line.text.rstrip(" *").endswith(":")]
    wordy = {statement.line for statement in statements if statement.place != "line"}
    for line in sorted([*headings, *wordy]):
        is_comment = line.text.lstrip().startswith("#")
        if start <= line.number <= last.number and CONDITION.match(line.text) and not is_comment:
            raise line.error(NO_STATEMENTS)


def check_prose(prose: list[Line], statements: list[Statement]) -> None:
    """Refuse words that cannot be skipped without changing what the plan means."""
    fences = {statement.line.fence for statement in statements} - {0}
    known = {word for statement in statements for word in head(statement)}
    for line in prose:
        text = line.text.strip()
        if text.startswith(("#", "Thought:")):
            continue
        if JSON_PLAN.search(text):
            raise line.error("there are both calls and a JSON plan. Write the plan once.")
        if buries_call(text, known):
            raise line.error(f"there are other words round this call. {SHAPE}")
        is_heading = text.endswith(":") or text == END_OF_PLAN
        if line.fence in fences and not is_heading and not list_item(line):
            raise line.error(f"this is not a tool call. {SHAPE}")


def buries_call(text: str, known: set[str | None]) -> bool:
    """Whether words hold a call that the plan lacks, as `Then b = g(a)` or `send-mail(a)` do."""
    ends_as_code = text.endswith((")", "]", ");"))
    return bool(re.fullmatch(r"[a-z_]\w*+ +\(.*\)", text)) or any(
        call["name"] not in known if call["name"] else ends_as_code and call["tool"] not in known
        for call in BURIED.finditer(text)
    )


def items_without_calls(lines: Sequence[Line], statements: list[Statement]) -> Iterator[Statement]:
    """In a list of calls, an item that has none is still a step: one with no tool."""
    starts = {statement.line.number for statement in statements}
    taken = {number for statement in statements for number in statement.span[1:]}
    for items in lists_in(
        [line for line in lines if line.text and line.number not in taken], starts
    ):
        numbers = [item.line.number for item in items]
        has_call = [not starts.isdisjoint(range(*pair)) for pair in pairwise(numbers)]
        if not any(has_call) and numbers[-1] not in starts:
            continue  # an outline or an explanation
        has_call.append(statements[-1].line.number >= numbers[-1])
        for item, called in zip(items, has_call, strict=True):
            if not called:
                words = item.line.text[item.start :].replace("**", "")
                yield Statement(item.line, "...()", words, item=item)


def lists_in(lines: Sequence[Line], starts: set[int]) -> list[list[Item]]:
    """The outermost items, list by list. Numbers that count on, or unbroken bullets, make one."""
    lists: list[list[Item]] = []
    broken = True
    for line in lines:
        item = None if line.text.lstrip().startswith("# ") else list_item(line)
        last = lists[-1][-1] if lists else None
        if not item:
            broken |= bool(line.text[:1].strip()) and line.number not in starts
        elif last and item.indent > last.indent and not broken:
            continue
        elif last and item.kind == last.kind and follows(item, last, broken):
            lists[-1].append(item)
        else:
            lists.append([item])
        broken &= not item
    return lists


def follows(item: Item, last: Item, broken: bool) -> bool:
    return not broken if item.number is None else item.number > (last.number or 0)


def read(statement: Statement, comments: str) -> Step:
    try:
        step = read_step(statement.source, statement.description or comments, UNNAMED)
    except PlanError as error:
        raise statement.line.error(str(error)) from None
    if step.id == UNNAMED and step.tool == "Plan":
        raise statement.line.error(f"this is a printed object, not a plan's text. {SHAPE}")
    return step


def comments_above(number: int, lines: Sequence[Line]) -> str:
    first = last = number - 1
    while first and COMMENT.match(lines[first - 1].text):
        first -= 1
    return " ".join(above.text.lstrip("# \t") for above in lines[first:last])


def name_steps(chosen: list[tuple[Statement, Step]]) -> list[Step]:
    """A call with no name is named after its number in the list, or else its position."""
    taken = {step.id for _, step in chosen}
    labels = [s.item.number for s, step in chosen if s.item and step.id == UNNAMED]
    numbered = len(set(labels) - {None}) == len(chosen)
    steps = []
    for position, (_, step) in enumerate(chosen, start=1):
        name = f"step{labels[position - 1] if numbered else position}"
        steps.append(
            replace(step, id=unused(name, position, taken)) if step.id == UNNAMED else step
        )
    return link_numbered_calls(steps) if numbered else steps
