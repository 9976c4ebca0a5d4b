"""JSON: a list of steps, each a text or an object with id, tool, args, description, depends_on."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument, Ref, Template
from planexec_kit.plans.formats import (
    DOLLARS,
    MENTION,
    identifier,
    identifiers,
    link,
    may_be_a_price,
    unused,
)
from planexec_kit.plans.formats.lists import list_item
from planexec_kit.plans.lines import MAX_DEPTH, SECOND_PLAN, TOO_DEEP, Line, limit_steps
from planexec_kit.plans.plan import Plan, Step, Unread

HOLDERS = ("steps", "plan", "tasks", "nodes", "todos")
WRAPPERS = ("parameters", "arguments")  # of a function call that carries the plan
# These fields are skipped, as a comment is. The second kind stands beside the list of steps.
REASONS = ("thought", "thoughts", "reasoning", "rationale", "explanation")
ABOUT_THE_PLAN = ("goal", "objective", "title", "name", "id", "type", "description", "summary")
FIELDS = {  # each field of a step, and the keys that models use for it
    "id": ("id", "step_id", "task_id", "output"),
    "args": ("args", "arguments", "parameters", "params", "inputs", "input", "tool_input"),
    "tool": ("tool", "tool_name", "function"),
    "description": ("description", "instruction", "task", "content", "title", "step", "action"),
    "depends_on": ("depends_on", "dependencies", "dependent_task_ids", "deps", "needs", "after"),
}
ONLY_FIELDS = f"A step has only these fields: {', '.join(FIELDS)}."
START = re.compile(r"""\{\s*+["']|\[\s*+\{|(?:^|(?<=:))[ \t]*+\[\s*+["'\[]""", re.MULTILINE)
TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|[\[\]{},:]|[^\s\[\]{},:"']+""", re.S
)
WRAPPING = 6  # the levels that a plan's own structure may add round an argument
NOT_JSON = "this is not valid JSON. Check its commas, quotes and brackets."


def read_json(lines: Sequence[Line], alone: bool = False) -> Plan | None:
    """The JSON plan in a text. If it must stand alone, any words round it are left unread."""
    *values, (last_line, _, closing) = find_values(lines)
    plans = [(line, found) for line, value, _ in values for found in step_lists(value)]
    singles = [found for found in values if isinstance(found[1], dict) and "tool" in found[1]]
    if singles:  # steps with no list round them
        plans.append((singles[0][0], [value for _, value, _ in singles]))
    if not plans:
        return None
    first_line, entries = plans[0]
    for line, other in plans:
        if other != entries:
            raise line.error(SECOND_PLAN)
    limit_steps(len(entries))
    with first_line.blamed():
        steps, unread = read_entries(entries, first_line.number)
    if (alone and closing.strip()) or re.search(r"\w\([\"'\d]", closing):  # "Then call pay(5)"
        unread.append(Unread(closing.strip(), last_line.number, len(steps)))
    for line, value, gap in values:
        unread += [Unread(gap.strip(), line.number, 0)] if alone and gap.strip(", \n") else []
        unread += [Unread(text, line.number, 0, "Give only the steps.") for text in beside(value)]
    numbered = sum(item.kind == "numbered" for item in map(list_item, lines) if item)
    if not any(step.tool for step in steps) and numbered not in (0, len(steps)):
        raise first_line.error("this JSON and the numbered list differ. Write the plan once.")
    for position, (line, _, gap) in enumerate(singles):
        if position and (words := re.sub(r"```\w*|</?tool_call>", "", gap).strip(", \n")):
            unread.append(Unread(words, line.number - gap.lstrip().count("\n"), position))
    return Plan(steps, unread) if steps else None


def step_lists(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list):
        yield value
    elif isinstance(value, dict) and "tool" not in value:
        for key in value.keys() & {*HOLDERS, *WRAPPERS}:
            if key in HOLDERS or isinstance(value[key], dict):
                yield from step_lists(value[key])


def beside(value: Any) -> Iterator[str]:
    """The other fields of an object that holds the steps, such as a "condition" on them all."""
    if isinstance(value, dict) and any(step_lists(value)):
        for key, held in value.items():
            if any(step_lists({key: held})):
                yield from beside(held)
            elif key not in REASONS + ABOUT_THE_PLAN and held not in (None, "", [], {}):
                yield json.dumps({key: held}, ensure_ascii=False)[1:-1]


def read_entries(entries: list[Any], line: int = 1) -> tuple[list[Step], list[Unread]]:
    fields = [fields_in(entry, number) for number, entry in enumerate(entries, start=1)]
    names = identifiers(str(entry["id"]) for entry in fields if "id" in entry)
    taken = set(names.values())
    for number, entry in enumerate(fields, start=1):
        if "id" in entry:
            entry["name"] = names[str(entry["id"])]
        else:
            entry["name"] = unused(f"step{number}", number, taken)
            names.setdefault(str(number), entry["name"])
    names = {given.lstrip("$#"): name for given, name in names.items()} | names
    steps, unread = [], []
    for number, entry in enumerate(fields, start=1):
        try:
            steps.append(read_entry(entry, names))
        except PlanError as error:
            raise PlanError(f'in step {number} ("{entry["name"][:60]}"), {error}') from None
        unread += [Unread(text, line, number - 1, ONLY_FIELDS) for text in entry["others"]]
        if may_be_a_price(entry.get("args"), names):
            unread.append(Unread(json.dumps(entry["args"]), line, number - 1, DOLLARS))
    return steps, unread


def fields_in(entry: Any, number: int) -> dict[str, Any]:
    """The entry's fields under their usual names."""
    if isinstance(entry, str):
        return {"description": entry, "others": []}
    if not isinstance(entry, dict):
        raise PlanError(f"step {number} must be a text or an object.")
    if isinstance(entry.get("step"), int):
        entry = {"id": entry["step"], **entry, "step": None}
    left = {key: value for key, value in entry.items() if value not in (None, "")}
    fields: dict[str, Any] = {}
    for field, keys in FIELDS.items():
        # "action" and "name" name the tool only beside its arguments.
        also = ("action", "name") if field == "tool" and "args" in fields else ()
        if key := next((key for key in (*keys, *also) if key in left), None):
            fields[field] = left.pop(key)
    fields["others"] = [
        json.dumps({key: value}, ensure_ascii=False)[1:-1]
        for key, value in left.items()
        if value not in ([], {}) and key not in REASONS
    ]
    if not isinstance(fields.get("id", ""), str | int | float):
        raise PlanError(f'the "id" of step {number} must be a text or a number.')
    return fields


def read_entry(entry: dict[str, Any], names: dict[str, str]) -> Step:
    tool, description = entry.get("tool", ""), entry.get("description", "")
    for field, value in (("tool", tool), ("description", description)):
        if not isinstance(value, str):
            raise PlanError(f'"{field}" must be a text.')
    if not tool and entry.get("args"):
        raise PlanError('"tool" is missing, though there are "args".')
    if not tool and not description.strip():
        raise PlanError('"tool" and "description" are both missing. Give at least one.')
    args, kwargs = read_arguments(entry.get("args", []), names)
    step = Step(entry["name"], identifier(tool) if tool else None, args, kwargs, description)
    used = set(step.needs)
    after = [name for name in dict.fromkeys(dependencies(entry, names)) if name not in used]
    return Step(step.id, step.tool, args, kwargs, description, after)


def read_arguments(given: Any, names: dict[str, str]) -> tuple[list[Argument], dict[str, Argument]]:
    """A list is positional, and so are an object's keys "0", "1"... Other keys are keywords."""
    if isinstance(given, str) and re.match(r"""\s*(?:\{|\w+ *= *["'])""", given):  # '{"id": 1}'
        try:
            given = decode(given)
        except (json.JSONDecodeError, RecursionError):
            raise PlanError('"args" is a text that holds no valid JSON. Give an object.') from None
    if not isinstance(given, dict):
        return [link(value, names) for value in (given if isinstance(given, list) else [given])], {}
    named = {key: link(value, names) for key, value in given.items()}
    args: list[Argument] = []
    while str(len(args)) in named:
        args.append(named.pop(str(len(args))))
    kwargs = {identifier(key): value for key, value in named.items()}
    if len(kwargs) < len(named):
        raise PlanError('two of the "args" have the same name.')
    return args, kwargs


def dependencies(entry: dict[str, Any], names: dict[str, str]) -> list[str]:
    given = entry.get("depends_on", [])
    ids = given if isinstance(given, list) else [given]
    if not all(isinstance(item, str | int | float) for item in ids):
        raise PlanError('"depends_on" must be a list of step ids.')
    return [
        names.get(key) or names.get(key.lstrip("$#")) or identifier(key) for key in map(str, ids)
    ]


def find_values(lines: Sequence[Line]) -> Iterator[tuple[Line, Any, str]]:
    """Each JSON value, with its line and the text before it. Last comes None, for the rest."""
    text = "\n".join(line.text for line in lines)
    position = end = counted = row = 0
    is_item = cache(lambda row: list_item(lines[row]))
    while start := START.search(text, position):
        row, counted = row + text.count("\n", counted, start.start()), start.start()
        if is_item(row):  # an example inside an item of a list
            position = text.find("\n", start.start()) + 1 or len(text)
            continue
        gap = text[end : start.start()]
        value, end = read_value(text, start.start(), lines, row)
        position = end
        yield lines[row], value, gap
    yield lines[text.count("\n", 0, len(text) - len(text[end:].lstrip()))], None, text[end:]


def read_value(text: str, start: int, lines: Sequence[Line], row: int) -> tuple[Any, int]:
    """The value at `start`, and where it ends. Python's quotes and a last comma are forgiven."""
    pieces: list[str] = []
    depth, position = 0, start
    try:
        for token in TOKEN.finditer(text, start):
            word = token[0]
            depth += (word in ("[", "{")) - (word in ("]", "}"))
            if depth > MAX_DEPTH + WRAPPING:
                raise PlanError(TOO_DEEP)
            if word in ("]", "}") and pieces[-1] == "," and pieces[-3] != ",":
                pieces.pop()
            pieces += [text[position : token.start()], as_json(word)]
            position = token.end()
            if not depth:
                return decode("".join(pieces)), position
        raise PlanError("the JSON that starts here is cut off. Write the whole plan.")
    except json.JSONDecodeError as error:
        raise lines[min(row + error.lineno, len(lines)) - 1].error(NOT_JSON) from None
    except PlanError as error:
        raise lines[row].error(str(error)) from None


def as_json(word: str) -> str:
    if not word.startswith("'"):
        return {"None": "null", "True": "true", "False": "false"}.get(word, word)
    if "\\" not in word and word[1:].endswith("'"):
        return json.dumps(word[1:-1])
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.dumps(ast.literal_eval(word))
    except (SyntaxError, ValueError):
        return word


def decode(text: str) -> Any:
    return json.loads(
        text,
        strict=False,
        object_pairs_hook=without_repeats,
        parse_int=whole_number,
        parse_float=finite,
        parse_constant=finite,
    )


def finite(digits: str) -> float:
    if not math.isfinite(number := float(digits)):
        raise PlanError("a number is too large.")
    return number


def whole_number(digits: str) -> int:
    finite(digits)
    return int(digits)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise PlanError("an object has the same key twice, so one value would be lost.")
    return entries


def to_json(plan: Plan) -> str:
    """The plan as JSON that `parse_plan` reads. A PlanError if JSON cannot say the same."""
    if plan.body != plan.steps or plan.builtins:
        raise PlanError("Only the notation can write branches, loops, named values and reports.")
    steps = []
    for step in plan.steps:
        entry: dict[str, Any] = {"id": step.id}
        if step.tool:
            numbered = {str(position): value for position, value in enumerate(step.args)}
            args = numbered | dict(step.kwargs) if step.kwargs or not step.args else step.args
            entry |= {"tool": step.tool, "args": json_argument(args)}
        if step.description:
            entry["description"] = step.description
        steps.append(entry | {"depends_on": list(step.needs)})
    text = json.dumps({"steps": steps}, indent=2, ensure_ascii=False, default=str)
    for step, back in zip(plan.steps, read_entries(json.loads(text)["steps"])[0], strict=True):
        if (step.args, step.kwargs) != (back.args, back.kwargs):
            raise PlanError(f'Step "{step.id}" has an argument that only the notation can write.')
    return text


def json_argument(argument: Argument) -> Any:
    if isinstance(argument, Ref):
        return f"${argument}" if MENTION.fullmatch(f"${argument}") else f"${{{argument}}}"
    if isinstance(argument, Template):
        return "".join(
            f"${{{part}}}" if isinstance(part, Ref) else part.replace("$", "$$")
            for part in argument.parts
        )
    if isinstance(argument, dict):
        return {key: json_argument(item) for key, item in argument.items()}
    if isinstance(argument, list | tuple):
        return [json_argument(item) for item in argument]
    if isinstance(argument, str) and re.search(r"\$(?:[^\W\d]|[{$])", argument):
        return argument.replace("$", "$$")
    return argument
