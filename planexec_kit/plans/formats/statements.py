"""Tell the calls in a reply from the chatter round them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.lists import Item, list_item
from planexec_kit.plans.lines import Line
from planexec_kit.plans.notation import NO_STATEMENTS
from planexec_kit.plans.tokens import NAME, cut_statement

CALL = rf"(?:{NAME} *+= *+)?{NAME}(?:\.{NAME})*+\((?!s\) )"
ASSIGNMENT = (
    rf"(?:{NAME}|\({NAME})(?:\.{NAME}|\[[^\]]{{0,99}}+\]|, *+{NAME}\)?)*+ *+[-+*/|:]?=(?!=)"
)
TYPED = rf"[a-z_]\w*+: *+[\w\[\], |]++= *+{NAME}\("
CODE = re.compile(rf"{CALL}|{ASSIGNMENT}|{TYPED}|\.\.\.$|[a-z]\w*_\w+ +\(")
BLOCK = re.compile(
    r"(?:if|elif|else|for|while|def|class|try|except|finally|with|async)\b"
    r"(?:[^:]*+:(?:\s*+(?:#|$)|.*[(=])|.*\w\()"
)
KEYWORD = re.compile(
    r"(?:import|from [\w.]+ import|return|raise|assert|await|del|if|for \w+ in|while)[ (]"
    r"|(?:return|pass|break|continue)$"
)
CONDITION = re.compile(r"[\W\d]*+(?:if|unless|otherwise|else|for each|for every)\b", re.IGNORECASE)
LABEL = re.compile(rf"[^:`#=(\"{{]{{1,200}}:\** ++(?={NAME} *+= *+{NAME}\(|{CALL}.*\)\.?\s*+$)")
SPAN = re.compile(rf"(`{{1,3}}+|\*\*)(?={CALL}|{ASSIGNMENT})((?:(?!\1).)++)\1?")

Place = Literal["line", "item", "sentence"]


@dataclass(frozen=True)
class Statement:
    line: Line
    source: str
    description: str
    place: Place = "line"  # on a line of its own, or in backticks in a list item or a sentence
    item: Item | None = None
    last_line: int = 0  # if it goes on past its first

    @property
    def span(self) -> range:
        return range(self.line.number, max(self.line.number, self.last_line) + 1)


def looks_like_code(text: str) -> bool:
    return bool(CODE.match(text) or BLOCK.match(text))


def find_statements(lines: Sequence[Line]) -> Iterator[Statement]:
    """Everything that looks like code, in order. Whether it is a step is decided later."""
    text = "\n".join(line.text for line in lines)
    offsets = [0, *accumulate(len(line.text) + 1 for line in lines)]
    done = 0  # the last line that a statement has taken
    for line in lines:
        if line.number <= done or not line.text.strip():
            continue
        try:
            for statement in on_line(line, text, offsets[line.number - 1]):
                done = statement.last_line
                yield statement
        except PlanError as error:
            raise line.error(str(error)) from None


def on_line(line: Line, text: str, offset: int) -> Iterator[Statement]:
    item = list_item(line)
    start = item.start if item else len(line.text) - len(line.text.lstrip())
    body = line.text[start:].rstrip()
    if line.text.lstrip().startswith("#") and (not item or "##" not in line.text[:start]):
        return  # a comment, or a heading that is not a step's
    if BLOCK.match(body) or (not item and KEYWORD.match(body) and not CODE.match(body)):
        raise PlanError(NO_STATEMENTS)
    label = None if CODE.match(body) else LABEL.match(body)
    if not label and not CODE.match(body):
        yield from in_backticks(line, body, item)
        return
    if label and CONDITION.match(body):
        raise PlanError(NO_STATEMENTS)
    position, last_line = offset + start + (label.end() if label else 0), line.number
    while True:
        cut = cut_statement(text, position, listed=bool(item or label))
        last_line += text.count("\n", position, cut.end)
        if source := re.sub(r"(?<=\))[.,]$", "", cut.source):
            description = cut.comment or (label[0].strip(":* ") if label and item else "")
            yield Statement(line, source, description, "line", item, last_line)
        if not text.startswith(";", cut.end):
            return
        position = cut.end + 1


def in_backticks(line: Line, body: str, item: Item | None) -> Iterator[Statement]:
    if "`" not in body and "**" not in body:
        return
    words = SPAN.sub("", body).replace("**", "").strip(" :.,#-–—")
    alone = not words or bool(re.match(r"`[^`]++`\s*+#", body))
    place: Place = "item" if item else "line" if alone else "sentence"
    spans = list(SPAN.finditer(body))
    for span in spans:
        try:
            cut = cut_statement(span[2], listed=bool(item))
        except PlanError:
            cut = None
        # What cannot be cut is kept as a statement that cannot be read: it may be only a mention.
        source = cut.source if cut and cut.end == len(span[2]) else span[2][:200] + "\n("
        description = (cut and cut.comment) or (words if len(spans) == 1 else "")
        yield Statement(line, source, description, place, item)
