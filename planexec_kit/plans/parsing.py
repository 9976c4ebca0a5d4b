"""Find the plan in a text, whichever format it is written in."""

import re

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.calls import read_calls
from planexec_kit.plans.formats.json_plan import read_json
from planexec_kit.plans.formats.lists import read_list
from planexec_kit.plans.formats.rewoo import read_rewoo
from planexec_kit.plans.lines import MAX_BYTES, SHAPE, Line
from planexec_kit.plans.plan import Plan

# Each returns no steps for a text that is not in its format, and refuses one that is but is faulty.
READERS = (read_rewoo, read_calls, read_json, read_list)

# A tag or a fence counts only at the edge of a line, so a step's text can mention one.
THOUGHT_OPENS = re.compile(r"^[ \t]*+<(think|thinking)>", re.MULTILINE)
THOUGHT_CLOSES = re.compile(r"^[ \t]*+</think(?:ing)?>", re.MULTILINE)
FENCE = re.compile(r"(?:[^`#=(\"]*[:.])?\s*+(?:`{3,}+|~{3,}+)[\w+ -]*+")


def parse_plan(text: str) -> Plan:
    """The plan in a text, or a PlanError that names the line and the cause."""
    if not isinstance(text, str):
        raise PlanError(f"parse_plan reads text, but was given a {type(text).__name__}.")
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise PlanError("The plan's text is over the limit of 1 MB.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    lines = split_lines(without_thoughts(text))
    for read in READERS:
        if steps := read(lines):
            return Plan(steps)
    raise PlanError(f"The text holds no steps. {SHAPE}")


def without_thoughts(text: str) -> str:
    """The text with its think blocks blanked, so that every line keeps its number."""
    kept, position = [], 0
    while opening := THOUGHT_OPENS.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            line = Line(text.count("\n", 0, opening.start()) + 1, opening[0])
            raise line.error("the think block never ends, so no plan follows it.")
        kept += [text[position : opening.start()], "\n" * text.count("\n", opening.start(), end)]
        position = end + len(closing)
    if not kept and (lone := THOUGHT_CLOSES.search(text)):  # some servers omit the opening tag
        kept, position = ["\n" * text.count("\n", 0, lone.end())], lone.end()
    return "".join(kept) + text[position:]


def split_lines(text: str) -> list[Line]:
    """The lines, each knowing its code fence. A fence that never closes is no fence."""
    lines: list[Line] = []
    fence = 0
    for number, written in enumerate(text.split("\n"), start=1):
        bare = written.rstrip()
        if "```" not in bare and "~~~" not in bare:
            lines.append(Line(number, written, fence))
        elif FENCE.fullmatch(bare):
            lines.append(Line(number, bare.rpartition("```")[0].rstrip("`")))
            fence = 0 if fence else number
        elif fence and bare.endswith((")```", "]```", "}```")) and " # " not in bare:
            lines.append(Line(number, bare[:-3], fence))
            fence = 0
        else:
            lines.append(Line(number, written, fence))
    if fence:
        lines[fence:] = [Line(line.number, line.text) for line in lines[fence:]]
    return lines
