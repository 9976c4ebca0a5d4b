"""Find the plan in what a model or a person wrote. It is read whole, or not at all."""

import ast
import re
import textwrap

from planexec_kit.errors import PlanError
from planexec_kit.plans import formats
from planexec_kit.plans.formats.json_plan import read_json
from planexec_kit.plans.plan import Plan, parse

MAX_BYTES = 1_000_000
TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)>"
OPENS = re.compile(rf"\s*(?:<{TAG}|\[THINK\]|<\|channel>thought|<\|channel\|>analysis)")
CLOSES = rf"</{TAG}|\[/THINK\]|<channel\|>|<\|channel\|>final<\|message\|>"
# Each pattern below passes over a text in triple quotes first, since any line can stand in one.
LONG_TEXT = r"(?s:\"{3}.*?\"{3}|'{3}.*?'{3})"
LONE_CLOSE = re.compile(rf"{LONG_TEXT}|^[ \t]*(?P<tag>{CLOSES})[ \t\r]*$", re.M)
FENCE = re.compile(
    rf"{LONG_TEXT}|^[ \t]*```[^`\n]*\n(?P<block>(?:{LONG_TEXT}|.)*?)(?P<end>```[ \t]*$|\Z)",
    re.M | re.S,
)
LIST_NUMBER = re.compile(rf"({LONG_TEXT})|^([ \t]*)\d+[.)] ", re.M)
# What tells each other format from code.
JSON = re.compile(r"\s*+(?:\{|\[\s*[{\"']|Plan\(steps=)")  # the last is neither, so is refused
REWOO = re.compile(r"\s*+(?:Plan:.*?)?#E\d+ *=", re.S)
NUMBERED_CALLS = re.compile(r"(?:\s*+\d+\. \w+\(.*+)++\s*")
LLMCOMPILER = re.compile(r"\$\{?\d|\d\. join\(\)")
LIST = re.compile(r"\s*+(?:\w+: *+\n\s*+)?(?:\d+[.):]|[-*] |Step \d)")
CODE = re.compile(r"=|(?a:\w)[(（\[]|^[ \t\d.):*-]*+(?:[^\W_]++_|\w++ \()", re.M)


def parse_plan(text: str) -> Plan:
    """The plan in a text, or a PlanError that names the line and the cause."""
    plan = read_plan(text)
    nodes = (node for line in plan.tree for node in ast.walk(line))
    if not (plan.steps or any(isinstance(node, ast.Call) for node in nodes)):  # `sum` may be a tool
        raise PlanError("The text holds no steps. Write each step as name = tool(arguments).")
    return plan


def read_plan(text: str) -> Plan:
    """The same, but the plan may have no calls."""
    if not isinstance(text, str):
        raise PlanError(f"parse_plan reads text, but was given a {type(text).__name__}.")
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise PlanError("The plan's text is over the limit of 1 MB.")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if not (reply := without_thinking(text)) and OPENS.match(text):
        raise PlanError("The reply holds only thinking, and no plan follows it.")
    text = fenced_block(reply)
    if JSON.match(text):
        return read_json(text)
    if REWOO.match(text):
        return formats.read_rewoo(text)
    if NUMBERED_CALLS.fullmatch(text) and LLMCOMPILER.search(text):
        return formats.read_llmcompiler(text)
    if LIST.match(text) and not CODE.search(text):
        return formats.read_list(text)
    code = textwrap.dedent(LIST_NUMBER.sub(r"\1\2", text))
    try:
        return Plan([code.strip("\n")])
    except PlanError:
        parse(code)  # the same fault, with its line counted from the top of the reply
        raise


def without_thinking(text: str) -> str:
    """The reply after the thinking that it starts with. Empty, if the thinking never ends."""
    if opening := OPENS.match(text):
        closing = re.compile(CLOSES).search(text, opening.end())
    else:  # some servers put the opening tag in the prompt
        closing = next((found for found in LONE_CLOSE.finditer(text) if found["tag"]), None)
    if closing:
        return re.sub(r"\A[ \t]*(?:\s*\n)?", "", text[closing.end() :]).removesuffix("<|return|>")
    return "" if opening else text


def fenced_block(text: str) -> str:
    """The one fenced block, on the lines where it stood, or else the whole text."""
    blocks = [found for found in FENCE.finditer(text) if found["block"] is not None]
    for found in blocks:
        if not found["end"] or found["block"].strip() != blocks[0]["block"].strip():
            number = text.count("\n", 0, found.start()) + 1
            why = "a second plan starts here" if found["end"] else "this block never ends"
            raise PlanError(f"Line {number}: {why}. Write one plan, once, and nothing else.")
    above = "\n" * text.count("\n", 0, blocks[0].start("block")) if blocks else ""
    return above + blocks[0]["block"] if blocks else text
