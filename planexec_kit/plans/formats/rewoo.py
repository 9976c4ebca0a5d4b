"""ReWOO: `Plan: why`, then `#E1 = Tool[input]`, where the input can name an earlier `#E`."""

import re
from collections.abc import Sequence

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument
from planexec_kit.plans.formats.lists import list_item
from planexec_kit.plans.formats.names import identifier, link
from planexec_kit.plans.formats.statements import looks_like_code
from planexec_kit.plans.lines import Line, limit_steps
from planexec_kit.plans.plan import Step

REASON = re.compile(r"[\W\d]*+Plan ?\d*+\**:\**", re.IGNORECASE)
EVIDENCE = re.compile(r"#(E\d++)\** *+[=:]\** *+")
CALL = re.compile(r"([^\W\d][\w .-]*+)\[(.*)\][\s.`*]*+")
QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
SHAPE = "Write each step on one line, as #E1 = Tool[input]."


def read_rewoo(lines: Sequence[Line]) -> list[Step]:
    found = {
        line.number: match for line in lines if "#E" in line.text and (match := evidence(line))
    }
    if not found:
        return []
    limit_steps(len(found))
    names = {match[1]: match[1] for match in found.values()}
    steps: list[Step] = []
    reasons: list[tuple[Line, str]] = []  # "Plan:" lines that wait for their call
    for line in lines:
        match = found.get(line.number)
        if reason := REASON.match(line.text):
            reasons.append((line, line.text[reason.end() : match.start() if match else None]))
        elif not match and looks_like_code(line.text.strip()):
            raise line.error(f"this is not a ReWOO step, but others are. {SHAPE}")
        if match:
            *unmet, description = [text for _, text in reasons if text.strip()] or [""]
            if unmet:
                raise reasons[-2][0].error(f"this step has no call. {SHAPE}")
            steps.append(read_step(line, match, description, names))
            reasons = []
    if reasons:
        raise reasons[0][0].error(f"this step has no call. {SHAPE}")
    return steps


def evidence(line: Line) -> re.Match[str] | None:
    """Where `#E1 =` opens the line or follows its reason."""
    match = EVIDENCE.search(line.text)
    if not match:
        return None
    item = list_item(line)
    before = line.text[item.start if item else 0 : match.start()]
    return match if not before.strip(" \t*`") or REASON.match(before) else None


def read_step(line: Line, match: re.Match[str], description: str, names: dict[str, str]) -> Step:
    call = CALL.fullmatch(line.text, match.end())
    if not call or call[2].count("[") > call[2].count("]") or re.search(r"#E\d+ *=", call[2]):
        raise line.error(f"this is not one complete call. {SHAPE}")
    text = call[2].strip()
    try:
        unquoted = text[1:-1] if QUOTED.fullmatch(text) else text
        args: list[Argument] = [link(unquoted, names)] if text else []
    except PlanError as error:
        raise line.error(str(error)) from None
    return Step(match[1], identifier(call[1].strip()), args, description=description)
