"""JSON: a list of steps, each a text or an object with id, tool, args, description, depends_on."""

import ast
import json
from dataclasses import replace
from typing import Any

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats import identifier, identifiers, link
from planexec_kit.plans.plan import Code, Plan, Ref, Step, parse

FIELDS = {"id": str | int, "tool": str, "args": list | dict, "description": str, "depends_on": list}


def read_json(text: str) -> Plan:
    try:
        match json.loads(text, object_pairs_hook=without_repeats):
            case list(entries) | {"steps": list(entries)} as whole if (
                whole is entries or len(whole) == 1
            ):
                entries = [fields_in(entry, place) for place, entry in enumerate(entries, start=1)]
                names = identifiers(entry["id"] for entry in entries)
                return Plan(step_of(entry, names) for entry in entries)
    except PlanError:
        raise
    except (ValueError, RecursionError) as error:
        advice = "this is not valid JSON. Check its commas, quotes and brackets."
        raise PlanError(f"Line {getattr(error, 'lineno', 1)}: {advice}") from None
    raise PlanError('Write a JSON plan as {"steps": [...]}, with no other field.')


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise PlanError("A JSON object has the same key twice, so one value would be lost.")
    return dict(pairs)


def fields_in(entry: Any, place: int) -> dict[str, Any]:
    given = entry if isinstance(entry, dict) else {"description": entry}
    for key, value in given.items():
        if key not in FIELDS or not isinstance(value, FIELDS[key] | None):
            advice = "A step has only an id, a tool, args, a description and a list depends_on."
            raise PlanError(f'The "{key[:80]}" of step {place} is not understood. {advice}')
    fields = {key: value for key, value in given.items() if value is not None}
    if not (fields.get("tool") or fields.get("description")):
        raise PlanError(f'Step {place} has no "tool" and no "description". Give at least one.')
    return fields | {"id": str(fields.get("id", place)).lstrip("#$")}


def step_of(entry: dict[str, Any], names: dict[str, str]) -> Step:
    """A list of args is positional, and so are an object's keys "0", "1" and so on."""
    given = link(entry.get("args", []), names)
    args, kwargs = (given, {}) if isinstance(given, list) else ([], given)
    while str(len(args)) in kwargs:
        args.append(kwargs.pop(str(len(args))))
    tool = identifier(entry["tool"]) if entry.get("tool") else None
    step = Step(names[entry["id"]], tool, args, kwargs, entry.get("description", ""))
    waits = [names.get(key) or identifier(key) for key in map(str, entry.get("depends_on", []))]
    return replace(step, after=[name for name in waits if name not in step.needs])


def to_json(plan: Plan) -> str:
    """The plan as JSON that `parse_plan` reads. A PlanError if JSON cannot say the same."""
    entries = []
    for step in plan.steps:
        numbered = {str(place): value for place, value in enumerate(step.args)}
        args = numbered | dict(step.kwargs) if step.kwargs or not step.args else list(step.args)
        entry = {"id": step.id} | ({"tool": step.tool, "args": unlink(args)} if step.tool else {})
        entry |= {"description": step.description} if step.description else {}
        entries.append(entry | {"depends_on": list(step.needs)})
    text = json.dumps({"steps": entries}, indent=2, ensure_ascii=False)
    if plan.body != plan.steps or meaning(read_json(text)) != meaning(plan):
        raise PlanError("JSON holds only calls, with values, results and f-strings as arguments.")
    return text


def unlink(value: Any) -> Any:
    match parse(f"({value.text})")[0] if isinstance(value, Code) else value:
        case ast.Expr(ast.JoinedStr(parts)):
            return "".join(map(unlink, parts))
        case ast.FormattedValue(inner):
            return f"${{{ast.unparse(inner)}}}"
        case ast.Constant(str(text)) | str(text):
            return text.replace("$", "$$")
        case list():
            return [unlink(item) for item in value]
        case dict():
            return {key: unlink(item) for key, item in value.items()}
    return f"${value}" if isinstance(value, Ref | Code) else value


def meaning(plan: Plan) -> list[str]:
    return [ast.dump(step.node) for step in Plan(plan.steps, plan.tools).steps]
