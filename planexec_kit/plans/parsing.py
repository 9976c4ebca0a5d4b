"""Find the plan in a text, whichever format it is written in."""

import re
from collections.abc import Container

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.json_plan import read_json
from planexec_kit.plans.formats.lists import read_list
from planexec_kit.plans.formats.rewoo import read_rewoo
from planexec_kit.plans.lines import FIELD, MAX_BYTES, QUOTED, SHAPE, Line, split_lines
from planexec_kit.plans.plan import Plan
from planexec_kit.plans.replies import read_calls

NO_STEPS = f"The text holds no steps. {SHAPE}"

THINKING = {  # how each family of models opens its thinking, and how it closes it
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "[THINK]": "[/THINK]",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
MARK = re.compile(
    # A step's own text or comment may mention a mark, so those are matched first and passed over.
    r"[(,=] *+f?(?P<long_quote>\"{3}|'{3})(?s:.*?)(?:(?P=long_quote)|\Z)"
    rf'|f"(?:{FIELD}|\\.|[^"\n])*+"|(?<!\w){QUOTED}|  # .*|(?<=\)) *+#.*'
    rf"|(?P<line_start>(?m:^)[ \t]*+)?(?P<opens>{'|'.join(map(re.escape, THINKING))})"
    rf"|(?P<closes>{'|'.join(map(re.escape, THINKING.values()))}"
    r"|(?i:[<◁]/[\w:]{0,20}(?:think|thought)\w{0,9}[>▷]))"  # other families: </seed:think>
)
TURN_MARKS = re.compile(r"\A\s*<\|start\|>assistant|<\|(?:return|end)\|>\s*\Z")


def parse_plan(text: str) -> Plan:
    """The plan in a text, or a PlanError that names the line and the cause."""
    return with_steps(read_plan(text))


def parse_typed(text: str) -> Plan:
    """The plan that a person typed. A line that is not a step or a comment is an error."""
    return with_steps(read_plan(text, strict=True))


def with_steps(plan: Plan) -> Plan:
    if not (plan.steps or plan.builtins):  # those may turn out to be tools
        raise PlanError(NO_STEPS)
    return plan


def read_plan(
    text: str, tools: Container[str] | None = None, strict: bool = False, programs: bool = True
) -> Plan:
    """The plan in a text, which may be empty. An agent gives its tools: see `read_calls`."""
    if not isinstance(text, str):
        raise PlanError(f"parse_plan reads text, but was given a {type(text).__name__}.")
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise PlanError("The plan's text is over the limit of 1 MB.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not strict:
        lines = split_lines(without_thinking(text))
        found = read_rewoo(lines) or read_calls(lines, tools, strict, programs) or read_json(lines)
        return found or read_list(lines, is_reply=tools is not None)
    lines = split_lines(text)
    plan = read_json(lines, alone=True) if text.lstrip().startswith(("{", "[")) else None
    return as_typed(plan or read_calls(lines, tools, strict, programs) or Plan([]))


def as_typed(plan: Plan) -> Plan:
    """The plan, if none of its text was left unread."""
    if plan.unread:
        words, number, _, advice = plan.unread[0]
        raise Line(number, words).error(f"this cannot be read as a step. {advice}")
    return plan


def without_thinking(text: str) -> str:
    """The text with a model's thinking blanked, so that every line keeps its number."""
    text = TURN_MARKS.sub("", text)
    last_close = {opening: text.rfind(closing) for opening, closing in THINKING.items()}
    thoughts: list[tuple[int, int]] = []
    position = 0
    while mark := MARK.search(text, position):
        position, opening = mark.end(), mark["opens"]
        if mark["closes"]:  # some servers leave the opening mark out
            thoughts = [(0, position)]
        elif opening and last_close[opening] >= position:
            position = text.index(THINKING[opening], position) + len(THINKING[opening])
            thoughts.append((mark.start(), position))
        elif opening and mark["line_start"] is not None:
            line = Line(text.count("\n", 0, position) + 1, opening)
            raise line.error("the think block never ends, so no plan follows it.")
    kept, position = [], 0
    for start, end in thoughts:
        kept += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end
    return "".join(kept) + text[position:]
