"""What a step's argument can be, and how it is written."""

import json
import keyword
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

Context: TypeAlias = dict[str, Any]  # step id -> that step's result
Argument: TypeAlias = Any  # a literal, one of the four classes below, or a list or dict of those

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not")
FUNCTIONS = ("len", "sum", "min", "max", "round", "sorted")
BINDING = {  # how tightly an operator holds its operands, which says where brackets are needed
    "if": 1,
    "or": 2,
    "and": 3,
    "not": 4,
    **dict.fromkeys(COMPARISONS, 5),
    "+": 6,
    "-": 6,
    "*": 7,
    "/": 7,
    "//": 7,
    "%": 7,
    "negative": 8,
}
TIGHTEST = 9


def is_name(text: object) -> bool:
    """Whether the text can stand as a name in the notation."""
    if not isinstance(text, str) or not text.isidentifier() or keyword.iskeyword(text):
        return False
    return text not in ("true", "false", "null") and unicodedata.is_normalized("NFKC", text)


def new_name(wanted: str, taken: set[str]) -> str:
    """Take the name, or else one like it: `order2` for `order`, `step1_` for `step1`."""
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{name}_" if wanted[-1].isdigit() else f"{wanted}{number}"
    taken.add(name)
    return name


@dataclass(frozen=True)
class Ref:
    """An earlier step's result, or a part of it: `order` or `order.items[0]`."""

    name: str
    path: tuple[str | int, ...] = ()

    def __repr__(self) -> str:
        return self.name + "".join(
            f".{key}" if is_name(key) and not str(key).startswith("_") else f"[{key!r}]"
            for key in self.path
        )


@dataclass(frozen=True)
class Template:
    """Text with results set into it: `f"Order {order.id} is late"`."""

    parts: tuple[Argument, ...]  # texts, references and "format" operations

    def __str__(self) -> str:
        pieces = [
            write_argument(part)[1:-1].replace("{", "{{").replace("}", "}}")
            if isinstance(part, str)
            else f"{{{part}}}"
            for part in self.parts
        ]
        return f'f"{"".join(pieces)}"'


@dataclass(frozen=True)
class Operation:
    """A value worked out from others: `invoice.amount * 1.02` has the operator "*"."""

    operator: str  # from BINDING or FUNCTIONS, or "index", "slice" or "format"
    # With key=, `max` is "max by", and its operand a comprehension of [key, item] pairs.
    operands: tuple[Argument, ...]

    def __repr__(self) -> str:
        operator, binding = self.operator, BINDING.get(self.operator, TIGHTEST)
        first, *others = self.operands
        rest = [bracketed(operand, binding + 1) for operand in others]
        match operator:
            case "if":
                return f"{rest[0]} if {bracketed(first, binding + 1)} else {rest[1]}"
            case "not" | "negative":
                return ("not " if operator == "not" else "-") + bracketed(first, binding)
            case "index" | "slice":
                ends = ("" if end is None else write_argument(end) for end in others)
                inside = ":".join(ends) if operator == "slice" else write_argument(others[0])
                return f"{bracketed(first, TIGHTEST)}[{inside}]"
            case "format":
                return write_argument(first) + (f":{others[0]}" if others[0] else "")
            case "sorted" | "sorted by" | "min by" | "max by":
                function, _, by = operator.partition(" ")
                key = f", key=lambda {first.name}: {write_argument(first.item[0])}" if by else ""
                reverse = f", reverse={write_argument(others[0])}" if others else ""
                return f"{function}({write_argument(first.items if by else first)}{key}{reverse})"
            case _ if operator in FUNCTIONS:
                return f"{operator}({write_argument(self.operands)[1:-1]})"
        left = bracketed(first, binding + 1 if operator in COMPARISONS else binding)
        return f" {operator} ".join([left, *rest])


@dataclass(frozen=True)
class Comprehension:
    """`[invoice.id for invoice in invoices if invoice.late]`. It calls no tool."""

    item: Argument
    name: str
    items: Argument
    test: Argument = True

    def __repr__(self) -> str:
        test = "" if self.test is True else f" if {bracketed(self.test, BINDING['or'])}"
        items = bracketed(self.items, BINDING["or"])
        return f"[{write_argument(self.item)} for {self.name} in {items}{test}]"


def bracketed(argument: Argument, binding: int) -> str:
    """The argument as text, in brackets if its own operator binds less tightly than this."""
    text = write_argument(argument)
    own = BINDING.get(argument.operator, TIGHTEST) if isinstance(argument, Operation) else TIGHTEST
    return f"({text})" if own < binding else text


def write_argument(argument: Argument) -> str:
    """An argument in the notation, on one line, and the same on every version of Python."""
    if isinstance(argument, str):
        quoted = json.dumps(argument, ensure_ascii=False)
        if quoted.isprintable():
            return quoted
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in quoted)
    if isinstance(argument, list | tuple):
        return f"[{', '.join(map(write_argument, argument))}]"
    if isinstance(argument, dict):
        pairs = (f"{write_argument(key)}: {write_argument(item)}" for key, item in argument.items())
        return "{" + ", ".join(pairs) + "}"
    return str(argument) if isinstance(argument, Template) else repr(argument)


def join_text(parts: Iterable[Argument]) -> Template | str:
    """Texts and references as one argument: a Template, or plain text if there is no reference."""
    joined: list[Argument] = []
    for is_text, group in groupby(filter(None, parts), lambda part: isinstance(part, str)):
        neighbours = list(group)
        joined += ["".join(map(str, neighbours))] if is_text else neighbours
    if not all(isinstance(part, str) for part in joined):
        return Template(tuple(joined))
    return "".join(map(str, joined))


def pieces_of(argument: Argument) -> Iterable[Argument]:
    """The arguments that stand directly inside this one."""
    match argument:
        case list() | tuple():
            return argument
        case dict():
            return argument.values()
        case Template(parts) | Operation(_, parts):
            return parts
        case Comprehension(item, _, items, test):
            return items, test, item
    return ()


def references(argument: Argument) -> list[Ref]:
    """Every reference in an argument, however deep, in written order."""
    if isinstance(argument, Ref):
        return [argument]
    if isinstance(argument, Comprehension):
        inner = references([argument.test, argument.item])
        return references(argument.items) + [ref for ref in inner if ref.name != argument.name]
    return [ref for piece in pieces_of(argument) for ref in references(piece)]


def is_literal(argument: Argument) -> bool:
    """Whether its value stands in the plan as it is."""
    is_worked_out = isinstance(argument, Ref | Template | Operation | Comprehension)
    return not is_worked_out and all(map(is_literal, pieces_of(argument)))


def calculates(argument: Argument) -> bool:
    return isinstance(argument, Operation | Comprehension) or any(
        map(calculates, pieces_of(argument))
    )


def functions_in(argument: Argument) -> set[str]:
    """Which of `len`, `sum` and the like it uses."""
    own = {argument.operator.removesuffix(" by")} if isinstance(argument, Operation) else set()
    own &= set(FUNCTIONS)
    return own.union(*map(functions_in, pieces_of(argument)))


def renamed(argument: Argument, names: Mapping[str, str]) -> Argument:
    """The argument with its references pointed at other steps."""
    match argument:
        case Ref(name, path):
            return Ref(names.get(name, name), path)
        case Template(parts):
            return Template(tuple(renamed(parts, names)))
        case Operation(operator, operands):
            return Operation(operator, tuple(renamed(operands, names)))
        case Comprehension(item, name, items, test):
            item, test = renamed([item, test], {**names, name: name})
            return Comprehension(item, name, renamed(items, names), test)
        case dict():
            return {key: renamed(item, names) for key, item in argument.items()}
        case list() | tuple():
            return [renamed(item, names) for item in argument]
    return argument
