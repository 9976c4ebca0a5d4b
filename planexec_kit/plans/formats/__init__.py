"""ReWOO's plans, LLMCompiler's and plain lists. A line that is not understood is refused."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from planexec_kit.errors import PlanError
from planexec_kit.plans.plan import Code, Plan, Step, is_name, parse, unused, written

MENTION = (  # $order.id, ${order} or #E1. But $1.50 is a price, and $$ is a dollar sign.
    r"\$\$|(?:\$(?P<brace>\{)?|#(?=E\d))(?P<id>\w++)"
    r"(?P<path>(?:\.[^\W\d_]\w*+|\[-?\d{1,9}\])*+)(?(brace)\}|(?![.,]\d))"
)
REWOO_STEP = r"\s*+(?:Plan:(.*?)(?:\n\s*+)?)?#(E\d+) *= *([^\W\d][\w .-]*+)\[(.*)\][ \t]*(?:\n|\Z)"
LIST_ITEM = r"(?:[-*] (?:\[[ xX]\] )?|(?:Step )?(\d{1,9})[.):] )(.+)"


def read_rewoo(text: str) -> Plan:
    """`Plan: why`, then `#E1 = Tool[input]`, where the input can name an earlier `#E`."""
    found, end = [], 0
    while match := re.compile(REWOO_STEP).match(text, end):
        if re.search(r"#E\d+ *=", f"{match[1]} {match[4]}"):
            break
        found.append(match.groups(""))
        end = match.end()
    if rest := text[end:].lstrip():
        number = text.count("\n", 0, len(text) - len(rest)) + 1
        raise refused(number, rest, "write each step as Plan: why, then #E1 = Tool[input].")
    names, steps = identifiers(name for _, name, _, _ in found), []
    for why, name, tool, given in found:
        unquoted = re.sub(r"""^(?:"([^"]*)"|'([^']*)')$""", r"\1\2", given.strip())
        args = [link(unquoted, names)] if given.strip() else []
        steps.append(Step(name, identifier(tool), args, description=why))
    return Plan(steps)


def read_llmcompiler(text: str) -> Plan:
    """Numbered calls with no names, `$1` for a result, and `join()` to end."""
    text = re.sub(r"(?m)^ *\d+\. join\(\)(?:<END_OF_PLAN>)?\s*\Z", "", text)
    names = identifiers(re.findall(r"^[ \t]*(\d+)\. ", text, re.M))

    def convert(token: re.Match[str]) -> str:
        if token["number"]:
            return f"{identifier(token['number'])} = "
        if token["result"]:
            return identifier(token["result"])
        match parse(token[0]):
            case [ast.Expr(ast.Constant(str(value)))] if link(value, names) != value:
                return written(link(value, names))
        return token[0]

    quoted = r""""(?:\\.|[^"\n])*+"?|'(?:\\.|[^'\n])*+'?"""
    tokens = rf"^[ \t]*(?P<number>\d+)\. |\$(\{{)?(?P<result>\d+)(?(2)\}})|{quoted}"
    return Plan([re.sub(tokens, convert, text, flags=re.M).strip()])


def read_list(text: str) -> Plan:
    """Each item is a step with a description and no tool. A one-word heading may stand above."""
    steps: list[Step] = []
    lines = re.sub(r"\A(\s*+)\w+:[ \t]*$", r"\1", text, flags=re.M).split("\n")
    for number, line in ((n, line.strip()) for n, line in enumerate(lines, 1) if line.strip()):
        item, place = re.fullmatch(LIST_ITEM, line), len(steps) + 1
        if not item or int(item[1] or place) != place or f" {place + 1}. " in line:
            raise refused(number, line, f"step {place} should come here, on a line of its own.")
        steps.append(Step(f"step{place}", description=item[2]))
    return Plan(steps)


def refused(number: int, text: str, why: str) -> PlanError:
    return PlanError(f"Line {number}, `{text.splitlines()[0][:80]}`: {why}")


def identifier(given: str) -> str:
    """`3` becomes `step3`, and `Web Search` becomes `Web_Search`."""
    name = re.sub(r"\W", "_", given.strip().lstrip("#$"))
    return name if is_name(name) else f"step{name}"


def identifiers(ids: Iterable[str]) -> dict[str, str]:
    """A name of its own for each id."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for given in ids:
        if given in names:
            raise PlanError(f'Two steps have the id "{given[:80]}". Give each its own.')
        names[given] = unused(identifier(given), taken)
    return names


def link(value: Any, names: Mapping[str, str]) -> Any:
    """The value, with each mention of a step in its texts turned into a reference."""
    if isinstance(value, list):
        return [link(item, names) for item in value]
    if isinstance(value, dict):
        return {key: link(item, names) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    template, end = "", 0
    for mention in re.finditer(MENTION, value):
        given, is_whole = mention["id"] or "", mention[0] == value
        # What can only be a reference is kept though it names no step, for the checklist to report.
        is_sure = "E1" in names if mention[0][0] == "#" else is_whole and given[:1].isalpha()
        if given in names and mention[0][1].isdigit() and not is_whole:
            advice = f"Write $${given} for dollars, or ${{{given}}} for the result of that step."
            raise PlanError(f"In {value[:80]!r}, ${given} could be a price. {advice}")
        if given in names or is_sure:
            name = (names.get(given) or identifier(given)) + mention["path"]
            if is_whole:
                return Code(name)
            template += escaped(value[end : mention.start()]) + f"{{{name}}}"
            end = mention.end()
    return Code("f" + written(template + escaped(value[end:]))) if end else value.replace("$$", "$")


def escaped(text: str) -> str:
    return text.replace("$$", "$").replace("{", "{{").replace("}", "}}")
