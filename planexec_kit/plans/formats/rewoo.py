"""ReWOO: `Plan: why`, then `#E1 = Tool[input]`, where the input can name an earlier `#E`."""

import re
from collections.abc import Sequence

from planexec_kit.plans.formats import identifier, link
from planexec_kit.plans.formats.lists import list_item
from planexec_kit.plans.lines import FENCE, Line, limit_steps
from planexec_kit.plans.plan import Plan, Step, Unread

REASON = re.compile(r"[\W\d]*+Plan ?\d*+\**:\**", re.IGNORECASE)
EVIDENCE = re.compile(r"#(E\d++)\** *+[=:]\** *+")
CALL = re.compile(r"([^\W\d][\w .-]*+)\[(.*)\][\s.`*]*+")
OTHER_CODE = re.compile(r"\s*+\w++(?: *+=|\(|\[)")
QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
SHAPE = "Write each step on one line, as #E1 = Tool[input]."


def read_rewoo(lines: Sequence[Line]) -> Plan | None:
    found = {
        line.number: match for line in lines if "#E" in line.text and (match := evidence(line))
    }
    if not found:
        return None
    limit_steps(len(found))
    names = {match[1]: match[1] for match in found.values()}
    steps: list[Step] = []
    unread, last = [], max(found)
    reasons: list[tuple[Line, str]] = []  # "Plan:" lines that wait for their call
    for line in lines:
        match = found.get(line.number)
        if reason := REASON.match(line.text):
            reasons.append((line, line.text[reason.end() : match.start() if match else None]))
        elif not match and OTHER_CODE.match(line.text):
            raise line.error(f"this is not a ReWOO step, but others are. {SHAPE}")
        elif not match and steps and line.number < last and FENCE.sub("", line.text).strip():
            unread.append(Unread(line.text.strip(), line.number, len(steps)))
        if match:
            *unmet, description = [text for _, text in reasons if text.strip()] or [""]
            if unmet:
                raise reasons[-2][0].error(f"this step has no call. {SHAPE}")
            steps.append(read_step(line, match, description, names))
            reasons = []
    if reasons:
        raise reasons[0][0].error(f"this step has no call. {SHAPE}")
    return Plan(steps, unread)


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
    unquoted = text[1:-1] if QUOTED.fullmatch(text) else text
    with line.blamed():
        args = [link(unquoted, names)] if text else []
    return Step(match[1], identifier(call[1].strip()), args, description=description)
