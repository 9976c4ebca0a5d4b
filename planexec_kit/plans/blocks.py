"""Where an `if` or a `for` ends. Its lines may be numbered, and every one of them must be code."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.lists import list_item
from planexec_kit.plans.lines import FENCE, INCOMPLETE, Line, cut_statement
from planexec_kit.plans.notation import parse

MAX_LEVELS = 20

OPENS = re.compile(r"(?:if|for)\b[^\n]*:|(?:if|for)\b[^\n]*[(\[]\s*$")
ARM = re.compile(r"(?:elif|else)\b")
NO_BODY = "nothing is indented below this line. Indent its steps by four spaces."
BAD_TEST = "write `if test:`, `elif test:` or `else:`. Compare with ==, and close each bracket."
UNEVEN = "its indentation matches no line above it. Indent by four spaces for each if or for."

Place = tuple[Line, str]  # a line as it was written, and its comment


class Block(NamedTuple):
    source: str  # plain Python, evenly indented
    places: list[Place]  # one for each line of the source
    last: int  # the number of its last line as written


class Level(NamedTuple):
    opened_at: range  # where the `if` may be said to stand: "3. if" is in columns 0 to 3
    column: int


def cut_block(head: Line, lines: Sequence[Line], text: str, offsets: Sequence[int]) -> Block:
    """The statement that starts on a line, with all that is indented below it and its arms."""
    source: list[str] = []
    places: list[Place] = []
    comments: list[str] = []
    levels: list[Level] = []
    opener: Line | None = None  # a line that ends in a colon, and has nothing below it yet
    last = head.number - 1
    for line in (lines[index] for index in range(last, len(lines))):
        if line.number <= last or not line.text.strip():
            continue
        if line.text.lstrip().startswith("#") and line is not head:
            comments.append(line.text.lstrip("# \t"))
            continue
        if FENCE.fullmatch(line.text):
            break
        column, start = columns(line).start, start_of(line)
        if opener:
            if column <= columns(opener).start:
                break
            levels.append(Level(columns(opener), column))
        elif line is not head:
            allowed = columns(head)
            while levels and column < levels[-1].column:
                allowed = levels.pop().opened_at
            is_even = column == levels[-1].column if levels else column < allowed.stop
            if not (is_even or column in allowed):
                raise line.error(UNEVEN)
            if not levels and not ARM.match(line.text, start):
                break
        with line.blamed():
            if len(levels) > MAX_LEVELS:
                raise PlanError(f"branches and loops are nested more than {MAX_LEVELS} deep.")
            code, comment, end = whole_line(text, offsets[line.number - 1] + start)
        source.append(" " * len(levels) + code)
        places += [(line, comment or " ".join(comments))] * (1 + code.count("\n"))
        last = line.number + text.count("\n", offsets[line.number - 1], end)
        opener, comments = line if code.endswith(":") else None, []
    if opener:
        raise opener.error(NO_BODY)
    return Block("\n".join(source), places, last)


def start_of(line: Line) -> int:
    item = list_item(line)
    return item.start if item else line.indent


def columns(line: Line) -> range:
    """From a line's indentation to its first word. Spaces after a number count as indentation."""
    before = line.text[: start_of(line)].expandtabs(4)
    extra = max(0, len(before) - len(before.rstrip()) - 1) if before.strip() else 0
    return range(len(before) - len(before.lstrip()) + extra, len(before) + 1)


def whole_line(text: str, start: int) -> tuple[str, str, int]:
    """A line's code, its comment and where it ends. It is parsed alone, so an error can name it."""
    cuts = [cut_statement(text, start)]
    while text.startswith(";", cuts[-1].end):
        cuts.append(cut_statement(text, cuts[-1].end + 1))
    if text[cuts[-1].end : cuts[-1].end + 1] not in ("\n", ""):
        raise PlanError("there are other marks on this line. Write only code, and words after a #.")
    code = "; ".join(cut.source for cut in cuts if cut.source)
    alone = re.sub(r"^(?:else *(?=:)|(?:except|try|finally)\b[^:]*)", "if x", code)
    try:
        parse("if x:\n " + re.sub(r"^elif\b", "if", alone) + (" pass" if code[-1:] == ":" else ""))
    except PlanError as error:
        if str(error) == INCOMPLETE and re.match(r"(?:if|elif|else)\b", code):
            raise PlanError(BAD_TEST) from None
        raise
    return code, cuts[-1].comment, cuts[-1].end
