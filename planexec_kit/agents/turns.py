"""How a ReAct reply in words is read. One that tried to act never counts as an answer."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from planexec_kit.agents.prompts import Prompts
from planexec_kit.agents.tool_calls import with_calls
from planexec_kit.errors import PlanError
from planexec_kit.plans.parsing import read_plan
from planexec_kit.plans.plan import Step
from planexec_kit.runtime.model import Reply
from planexec_kit.runtime.tools import Tool

LINE_START = r"^[ \t*#>•`-]*+(?:\d+[.)] *+\**)?"  # "- ", "2. **"
COLON = r"(?: \d+)?[ *]*+[:：][ *]*+"  # ": ", " 2:** "
FLAGS = re.IGNORECASE | re.MULTILINE
ACTION = re.compile(rf"{LINE_START}action{COLON}", FLAGS)
NO_ACTION = re.compile(rf"{ACTION.pattern}(?:(?:none|null|n/a)\b[^(:\n]*+|-[.* ]*+)$", FLAGS)
ANSWER = re.compile(rf"{LINE_START}(?:final )?answer{COLON}", FLAGS)
ANSWER_AS_ACTION = re.compile(rf"{ACTION.pattern}(?=(?:final )?answer{COLON})", FLAGS)
BARE_CALL = re.compile(r"^[ `]*+(?:\w++ *+= *+)?\w++\(", re.MULTILINE)  # order = find(
NEXT_LABEL = re.compile(rf"\n{LINE_START}(?:observation|thought|action|(?:final )?answer)\b", FLAGS)
ODD_ACTION = re.compile(  # not in the form asked for: "I will pay. Action: pay(", "<tool_call>"
    rf"\baction{COLON}`*+(?:\w++ *+= *+)?\w++[(（\[]|<\|?(?:tool_call|function)|\[TOOL_CALLS\]",
    FLAGS,
)
# A label in mid-line, a made-up result, or a call in JSON. Inside an answer these are only words.
ACTED = re.compile(
    rf"\b(?:action(?: input)?|observation){COLON}|\"(?:arguments|action)\" *+:", FLAGS
)
FENCED = re.compile(r"\A```[\w-]*+\n((?:(?!```).)*)```\Z", re.DOTALL)


@dataclass(frozen=True)
class Turn:
    """One reply: an action or an answer, or else a fault to send back."""

    said: str  # the reply up to its first action; what follows that is the model's own invention
    action: Step | None = None
    answer: str | None = None
    fault: str | None = None


def read_turn(
    reply: Reply, tools: Mapping[str, Tool], tried: Collection[str], prompts: Prompts, name: str
) -> Turn:
    """The turn that a reply makes. An action with no name of its own is given this one."""
    text = with_calls(reply, "Action: ")
    if prompts.programs:  # release 0.1 sent this back, and its recordings go on from there
        text = ANSWER_AS_ACTION.sub("", text)
    answer = ANSWER.search(plain := FENCED.sub(r"\1", text))
    before = NO_ACTION.sub("", plain[: answer.start()] if answer else plain)
    if answer and not (ACTION.search(before) or BARE_CALL.search(before)):
        if (
            names_a_new_call(before, tools, tried)
            or ACTED.search(before)
            or ODD_ACTION.search(plain)
        ):
            invented = NEXT_LABEL.search(text)
            return Turn(text[: invented.start()] if invented else text, fault=prompts.turn_form)
        final = FENCED.sub(r"\1", plain[answer.end() :].strip()).strip()
        if final.endswith("\n```") and before.count("```") % 2:
            final = final.removesuffix("```").strip()
        if reply.cut_off or not final:
            return Turn(text, fault=f"The answer was empty or cut off. {prompts.turn_form}")
        return Turn(text, answer=final)
    label = ACTION.search(text)
    if not (call := label or BARE_CALL.search(text)):
        return Turn(text, fault=prompts.turn_form)
    start = call.end() if label else call.start()
    following = NEXT_LABEL.search(text, start)
    said = text[: following.start()].rstrip() if following else text
    turn = read_action(said, start, tools, prompts)
    if turn.action and not label and (answer or not said.rstrip("`; \n").endswith(")")):
        return Turn(said, fault=prompts.turn_form)  # it may be a call that it only thought about
    if turn.action and reply.cut_off:
        return Turn(said, fault=f"The reply was cut off. {prompts.turn_form}")
    if turn.action and re.fullmatch(r"step\d+_*", turn.action.id):
        return replace(turn, action=replace(turn.action, id=name))
    return turn


def is_a_call_in_words(text: str, tools: Collection[str]) -> bool:
    """Whether a reply that should have used the API's tool calls wrote one out instead."""
    bare = (call[1] for call in re.finditer(r"^[ `\[]*+(?:\w++ *+= *+)?(\w++)\(", text, FLAGS))
    in_json = re.findall(r'"(?:name|tool|action)" *+: *+"(\w++)"', text)
    return bool(ODD_ACTION.search(text)) or any(name in tools for name in [*bare, *in_json])


def names_a_new_call(text: str, tools: Mapping[str, Tool], tried: Collection[str]) -> bool:
    """Whether it has `pay(5)` or `"name": "pay"`. It may recall a call, or speak of `pay()`."""
    for call in re.finditer(r"""(\w++)[(（][^()\n]*+\)?|[:=] *+["'](\w++)["']""", text):
        if tool := tools.get(call[1] or call[2]):
            only_its_name = call[0].endswith("()") and tool.parameters.keys() - tool.defaults.keys()
            if not (only_its_name or call[0].replace("'", '"') in tried):
                return True
    return False


def read_action(said: str, start: int, tools: Collection[str], prompts: Prompts) -> Turn:
    """The first call in what a model said from `start` on."""
    has_call = re.search(r"\w[(（]", said[start:])
    try:
        plan = read_plan(said[start:], {*tools, "print"}, programs=False)
    except PlanError as error:
        return Turn(said, fault=f"{error if has_call else prompts.no_call} {prompts.turn_form}")
    if not plan.steps or plan.steps[0].tool is None:
        return Turn(said, fault=f"{prompts.no_call} {prompts.turn_form}")
    if words := [unread for unread in plan.unread if unread.position == 0]:
        return Turn(
            said, fault=f"`{words[0].text[:80]}` has words beside the call. {prompts.turn_form}"
        )
    step = plan.steps[0]
    if len(plan.steps) > 1 or (step.id not in said and step.id != "step1"):
        said = f"{said[:start]}{step}"  # it must remember the call as it was made
    return Turn(said, action=step)
