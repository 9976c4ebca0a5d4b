"""The chat API's `tool_calls`, read as steps. Their arguments are data, and never references."""

import json
import re
from contextlib import suppress

from planexec_kit.errors import PlanError
from planexec_kit.plans.lines import MAX_DEPTH
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.events import ToolCall
from planexec_kit.runtime.model import Reply

# A server that does not know a model's form for calls passes them on as words.
TAGGED = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.DOTALL)


def calls_in(reply: Reply, turn: int) -> list[ToolCall]:
    """The calls as a server takes them back: each with an id, and its arguments as JSON text."""
    calls, ids = [], set()
    for number, call in enumerate(reply.tool_calls or tagged_calls(reply.final), 1):
        given = call["function"].get("arguments") or "{}"
        arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        has_id = isinstance(call.get("id"), str) and call["id"] and call["id"] not in ids
        ids.add(name := call["id"] if has_id else f"call{turn:03}{number:02}")  # Mistral wants 9
        function = {"name": call["function"]["name"], "arguments": arguments}
        # Other fields stay: Gemini refuses a call that comes back without its signature.
        calls.append(call | {"id": name, "type": "function", "function": function})
    return calls


def tagged_calls(text: str) -> list[ToolCall]:
    """All of them, or none if one is unreadable."""
    with suppress(ValueError, RecursionError):
        found = [json.loads(inside) for inside in TAGGED.findall(text)]
        if len(found) == text.count("<tool_call>") and all(map(is_a_call, found)):
            given = [(f["name"], f.get("arguments", f.get("parameters"))) for f in found]
            return [{"function": {"name": name, "arguments": values}} for name, values in given]
    return []


def is_a_call(data: object) -> bool:
    """Any other key may be an argument that is out of place, and must not be lost."""
    known = {"name", "arguments", "parameters", "id", "type"}
    return isinstance(data, dict) and isinstance(data.get("name"), str) and set(data) <= known


def step_for(call: ToolCall, name: str) -> Step:
    """The step that a call asks for, or a PlanError that says why there is none."""
    tool = call["function"]["name"].removeprefix("functions.")  # as OpenAI's open models name it
    try:
        arguments = json.loads(call["function"]["arguments"], parse_constant=float_refused)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict) or depth_of(arguments) > MAX_DEPTH:
        raise PlanError(f"The arguments of {tool[:80]} are not a JSON object that can be read.")
    return Step(name, tool, kwargs=arguments)


def float_refused(name: str) -> float:
    raise ValueError(f"JSON has no {name}")


def depth_of(data: object) -> int:
    level, depth = [data], 0
    while level := [each for each in level if isinstance(each, list | dict)]:
        level = [x for each in level for x in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth


def with_calls(reply: Reply, label: str = "") -> str:
    """What a reply said, then its calls in the notation. Some servers send calls unasked."""
    lines = [reply.final]
    for call in calls_in(reply, 0) if reply.tool_calls else ():
        try:
            lines.append(label + step_for(call, "step").call)
        except PlanError:  # the reader of the notation will say that this is no call
            lines.append(f"{label}{call['function']['name']}({call['function']['arguments']}")
    return "\n".join(lines).strip()
