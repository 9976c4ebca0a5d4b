"""JSON: a list of steps, each a text or an object with id, tool, args, description, depends_on."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument, Ref, Template
from planexec_kit.plans.formats.json_values import find_values
from planexec_kit.plans.formats.lists import list_item
from planexec_kit.plans.formats.names import MENTION, identifier, identifiers, link, unused
from planexec_kit.plans.lines import Line, limit_steps
from planexec_kit.plans.plan import Plan, Step

HOLDERS = ("steps", "plan", "tasks", "nodes", "todos")
WRAPPERS = ("parameters", "arguments")  # of a function call that carries the plan
FIELDS = {  # each field of a step, and the keys that models use for it
    "id": ("id", "step_id", "task_id", "output"),
    "tool": ("tool", "tool_name", "function"),
    "args": ("args", "arguments", "parameters", "params", "inputs", "input", "tool_input"),
    "description": ("description", "instruction", "task", "content", "title", "step", "action"),
    "depends_on": ("depends_on", "dependencies", "dependent_task_ids", "deps", "needs", "after"),
}


def read_json(lines: Sequence[Line]) -> list[Step]:
    values = list(find_values(lines))
    plans = [(line, found) for line, value in values for found in step_lists(value)]
    singles = [
        (line, value) for line, value in values if isinstance(value, dict) and "tool" in value
    ]
    if not plans and singles:
        plans = [(singles[0][0], [value for _, value in singles])]
    if not plans:
        return []
    first_line, entries = plans[0]
    for line, other in plans:
        if other != entries:
            raise line.error("a second plan starts here. Write one plan, once, and nothing else.")
    limit_steps(len(entries))
    try:
        steps = read_entries(entries)
    except PlanError as error:
        raise first_line.error(str(error)) from None
    if not any(step.tool for step in steps) and count_numbered(lines) not in (0, len(steps)):
        raise first_line.error("this JSON and the numbered list differ. Write the plan once.")
    return steps


def count_numbered(lines: Sequence[Line]) -> int:
    return sum(item.kind == "numbered" for item in map(list_item, lines) if item)


def step_lists(value: Any) -> Iterator[list[Any]]:
    if isinstance(value, list):
        yield value
    elif isinstance(value, dict) and "tool" not in value:
        for key in value.keys() & {*HOLDERS, *WRAPPERS}:
            if key in HOLDERS or isinstance(value[key], dict):
                yield from step_lists(value[key])


def read_entries(entries: list[Any]) -> list[Step]:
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
    steps = []
    for number, entry in enumerate(fields, start=1):
        try:
            steps.append(read_entry(entry, names))
        except PlanError as error:
            raise PlanError(f'in step {number} ("{entry["name"][:60]}"), {error}') from None
    return steps


def fields_in(entry: Any, number: int) -> dict[str, Any]:
    """The entry's fields under their usual names."""
    if isinstance(entry, str):
        return {"description": entry}
    if not isinstance(entry, dict):
        raise PlanError(f"step {number} must be a text or an object.")
    if isinstance(entry.get("step"), int):
        entry = {"id": entry["step"], **entry, "step": None}
    fields: dict[str, Any] = {}
    for field, keys in FIELDS.items():
        if given := [entry[key] for key in keys if entry.get(key) not in (None, "")]:
            fields[field] = given[0]
    for key in ("action", "name"):  # these name the tool only beside its arguments
        if "args" in fields and "tool" not in fields and entry.get(key):
            fields["tool"] = entry[key]
    if fields.get("description") == fields.get("tool") == entry.get("action"):
        fields.pop("description", None)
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


def to_json(plan: Plan) -> str:
    """The plan as JSON that `parse_plan` reads. A PlanError if JSON cannot say the same."""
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
    text = json.dumps({"steps": steps}, indent=2, ensure_ascii=False)
    for step, back in zip(plan.steps, read_entries(json.loads(text)["steps"]), strict=True):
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
