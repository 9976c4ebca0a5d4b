"""Find the JSON values in a text. One that starts must be whole: nothing is repaired."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.lists import list_item
from planexec_kit.plans.lines import MAX_DEPTH, TOO_DEEP, Line

START = re.compile(r"""\{\s*+["']|\[\s*+\{|(?:^|(?<=:))[ \t]*+\[\s*+["'\[]""", re.MULTILINE)
TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|[\[\]{},:]|[^\s\[\]{},:"']+""", re.S
)
WRAPPING = 6  # the levels that a plan's own structure may add round an argument
NOT_JSON = "this is not valid JSON. Check its commas, quotes and brackets."


def find_values(lines: Sequence[Line]) -> Iterator[tuple[Line, Any]]:
    text = "\n".join(line.text for line in lines)
    position, counted, row = 0, 0, 0
    is_item = cache(lambda row: list_item(lines[row]))
    while start := START.search(text, position):
        row, counted = row + text.count("\n", counted, start.start()), start.start()
        if is_item(row):  # an example inside an item of a list
            position = text.find("\n", start.start()) + 1 or len(text)
            continue
        value, position = read_value(text, start.start(), lines, row)
        yield lines[row], value


def read_value(text: str, start: int, lines: Sequence[Line], row: int) -> tuple[Any, int]:
    """The value at `start`, and where it ends. Python's quotes and a last comma are forgiven."""
    pieces: list[str] = []
    depth, position = 0, start
    try:
        for token in TOKEN.finditer(text, start):
            word = token[0]
            depth += (word in ("[", "{")) - (word in ("]", "}"))
            if depth > MAX_DEPTH + WRAPPING:
                raise PlanError(TOO_DEEP)
            if word in ("]", "}") and pieces[-1] == "," and pieces[-3] != ",":
                pieces.pop()
            pieces += [text[position : token.start()], as_json(word)]
            position = token.end()
            if not depth:
                return decode("".join(pieces)), position
        raise PlanError("the JSON that starts here is cut off. Write the whole plan.")
    except json.JSONDecodeError as error:
        raise lines[min(row + error.lineno, len(lines)) - 1].error(NOT_JSON) from None
    except PlanError as error:
        raise lines[row].error(str(error)) from None


def as_json(word: str) -> str:
    if not word.startswith("'"):
        return {"None": "null", "True": "true", "False": "false"}.get(word, word)
    if "\\" not in word and word[1:].endswith("'"):
        return json.dumps(word[1:-1])
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.dumps(ast.literal_eval(word))
    except (SyntaxError, ValueError):
        return word


def decode(text: str) -> Any:
    return json.loads(
        text,
        strict=False,
        object_pairs_hook=without_repeats,
        parse_int=lambda digits: int(digits) if finite(digits) else 0,
        parse_float=finite,
        parse_constant=finite,
    )


def finite(digits: str) -> float:
    if not math.isfinite(number := float(digits)):
        raise PlanError("a number is too large.")
    return number


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise PlanError("an object has the same key twice, so one value would be lost.")
    return entries
