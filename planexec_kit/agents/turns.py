"""How a ReAct reply is read: one call, or an answer. One that tried to act is never an answer."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass

from planexec_kit.errors import PlanError
from planexec_kit.plans.plan import Plan, Step, name_and_value
from planexec_kit.runtime.model import Reply, ToolCall

LABEL = re.compile(  # "Action: ", "2. **Final answer:** "
    r"(?im)^[ \t*#>•`-]*+(?:\d+[.)] *+\**)?(?:final )?(thought|action|observation|answer)"
    r"(?: \d+)?[ *]*+[:：][ *]*+"
)
NO_ACTION = re.compile(r"(?im)^action: *(?:none\.?\n)?(?=(?:final )?answer:)")
# A server that does not know a model's form for calls passes them on as words.
TAGGED = re.compile(r"<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.DOTALL)


@dataclass(frozen=True)
class Turn:
    """One reply: an action or an answer, or else a fault to send back."""

    said: str  # the reply up to its first action; what follows that is the model's own invention
    action: Step | None = None
    answer: str | None = None
    fault: str | None = None
    is_named: bool = True  # whether the model gave its action's result a name


def read_turn(reply: Reply, tools: Collection[str], tried: Collection[str], no_call: str) -> Turn:
    """tried: the calls that the model has made, which its thoughts may recall."""
    unasked = (f"Action: {as_code(call)}" for call in reply.tool_calls)
    text = NO_ACTION.sub("", "\n".join([reply.final, *unasked])).strip()
    labels = [label for label in LABEL.finditer(text) if label[1].lower() != "thought"]
    if reply.cut_off or not labels:
        return Turn(text, fault="The reply was cut off." if reply.cut_off else "")
    move, thought = labels[0], text[: labels[0].start()]
    if move[1].lower() == "action":
        following = LABEL.search(text, move.end())
        said = text[: following.start()].rstrip() if following else text
        return read_action(said, said[move.end() :], tools, no_call)
    answer, new = text[move.end() :].strip(), thought.replace("'", '"')
    for call in tried:
        new = new.replace(call, "")
    has_acted = re.search(r"(?i)(action|observation)[:：]", thought) or writes_a_call(text, tools)
    names_a_call = any(name in tools for name in re.findall(r'(\w+)(?:\([^)]|">)', new))
    if move[1].lower() == "answer" and answer and not (has_acted or names_a_call):
        return Turn(text, answer=answer)
    return Turn(thought.rstrip(), fault="")


def read_action(said: str, code: str, tools: Collection[str], no_call: str) -> Turn:
    code = re.sub(r"\A\s*(?:```\w*\n|`)|`+\Z", "", code).strip()
    try:
        plan = Plan([code] if "(" in code else [], tools)
    except PlanError as error:
        return Turn(said, fault=str(error))
    if not any(step.tool for step in plan.steps):
        return Turn(said, fault=no_call)
    if len(plan.lines) > 1 or plan.steps[0].is_nested:
        return Turn(said, fault="An action is one tool call, and nothing else.")
    return Turn(said, action=plan.steps[0], is_named=bool(name_and_value(plan.tree[0])[0]))


def writes_a_call(text: str, tools: Collection[str]) -> bool:
    """Whether a line of it is a call, in Python's form or in a chat API's."""
    called = re.findall(r"(?im)(?:^[ `\[]*+|action[:：] *+`*+)(?:\w++ *+= *+)?(\w++)\(", text)
    called += re.findall(r'"(?:name|tool|action)" *+: *+"(\w++)"', text)
    is_tagged = re.search(r"<\|?(tool_call|function)|\[TOOL_CALLS\]", text)
    return bool(is_tagged) or any(name in tools for name in called)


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
    """All of them, or none if one is unreadable or has a key that would be lost."""
    try:
        found = [json.loads(inside) for inside in TAGGED.findall(text)]
        are_calls = all(
            set(each) <= {"name", "arguments", "id", "type"} and type(each["name"]) is str
            for each in found
        )
    except (ValueError, RecursionError, TypeError, KeyError):
        return []
    is_whole = are_calls and len(found) == text.count("<tool_call>")
    return [{"function": each} for each in found] if is_whole else []


def step_for(call: ToolCall, name: str) -> Step:
    """The step that a native call asks for. Its arguments are data, and never references."""
    tool = call["function"]["name"].removeprefix("functions.")  # as OpenAI's open models name it
    try:
        arguments = json.loads(call["function"]["arguments"])
        json.dumps(arguments, allow_nan=False)
        step = Step(name, tool, kwargs={**arguments})
        Plan([step])
    except (ValueError, TypeError, RecursionError):
        raise PlanError(
            f"The arguments of {tool[:80]} are not a JSON object that can be read."
        ) from None
    return step


def as_code(call: ToolCall) -> str:
    """Some servers send a native call unasked."""
    [call] = calls_in(Reply("", tool_calls=[call]), 0)
    try:
        return step_for(call, "step").call
    except PlanError:
        return f"{call['function']['name']}({call['function']['arguments']}"
