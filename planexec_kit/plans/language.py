"""The language of plans: everyday Python over plain data.

These tables are all that a name or a dot can reach, besides the tools and their results' fields.
"""

import ast
import builtins
import collections
import datetime
import decimal
import enum
import json
import math
import statistics
from collections.abc import Iterator
from typing import Any

from planexec_kit.errors import ToolError

MAX_DEPTH = 100  # of blocks and brackets inside each other


class SortedSet(set[Any]):
    """Python orders a set differently in each process. A resumed run must find the same order."""

    def __iter__(self) -> Iterator[Any]:
        are_numbers = set(map(type, items := list(set.__iter__(self)))) <= {int}
        return iter(sorted(items, key=None if are_numbers else repr))

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}" if self else "set()"


def named(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


MODULES = {
    "collections": named(collections, "Counter OrderedDict defaultdict"),
    "datetime": named(datetime, "date datetime time timedelta timezone"),
    "decimal": named(decimal, "Decimal ROUND_DOWN ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP"),
    "json": named(json, "dumps loads"),
    "math": named(math, "ceil exp floor inf isclose log pi sqrt"),
    "statistics": named(statistics, "mean median mode stdev"),
}
FUNCTIONS = named(
    builtins,
    "abs all any bool chr dict divmod enumerate filter float format int isinstance iter len list "
    "map max min next ord range repr reversed round set sorted str sum tuple zip "
    "ArithmeticError AssertionError AttributeError Exception IndexError KeyError LookupError "
    "RuntimeError StopIteration TypeError ValueError ZeroDivisionError",
) | {"ToolError": ToolError, "Decimal": decimal.Decimal}
CONSTANTS = {"true": True, "false": False, "null": None}  # as JSON spells them
REPORTS = ("report", "print", "final_answer")  # these give the answer, and the last ends the plan
AFTER = "_after"  # the keyword that lists results to wait for, though the tool takes none of them

MEMBERS: dict[type, str] = {
    str: "capitalize casefold center count endswith find index isalnum isalpha isdigit islower "
    "isnumeric isspace isupper join ljust lower lstrip partition removeprefix removesuffix replace "
    "rfind rjust rpartition rsplit rstrip split splitlines startswith strip title upper zfill",
    list: "append clear copy count extend index insert pop remove reverse sort",
    tuple: "count index",
    dict: "clear copy fromkeys get items keys pop setdefault update values",
    collections.Counter: "most_common total",
    set: "add clear copy difference discard intersection issubset issuperset remove union update",
    float: "is_integer",
    decimal.Decimal: "quantize",
    datetime.date: "day fromisoformat isocalendar isoformat isoweekday month replace strftime "
    "weekday year",
    datetime.datetime: "combine date hour minute second strptime time",
    datetime.time: "fromisoformat hour isoformat minute second strftime",
    datetime.timedelta: "days seconds total_seconds",
    datetime.timezone: "utc",
    enum.Enum: "name value",
    Exception: "args",
}
CHANGING = {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "reverse"}
CHANGING |= {"setdefault", "sort", "update"}
METHODS = set(" ".join(MEMBERS.values()).split()).union(*MODULES.values())

LACKING: dict[type[ast.AST], str] = {  # what a plan lacks, and what to write in its place
    ast.FunctionDef: "a plan has no def. Write the calls where they are needed.",
    ast.ClassDef: "a plan has no class. Use a dict.",
    ast.With: "a plan has no with. Call the tools directly.",
    ast.Return: "a plan has no return. End it with final_answer(...).",
    ast.Match: "a plan has no match. Use if and elif.",
    ast.MatMult: "an address is text. Put it in quotes.",
}
KINDS = tuple(  # the kinds of node that the interpreter gives a meaning
    named(
        ast,
        "Expr Assign AnnAssign AugAssign Delete If For While Break Continue Pass Try ExceptHandler "
        "Raise Assert Import ImportFrom alias Constant Name Attribute Subscript Slice Starred "
        "List Tuple Set Dict ListComp SetComp DictComp GeneratorExp comprehension JoinedStr "
        "FormattedValue Call keyword Lambda arguments arg NamedExpr IfExp BoolOp boolop Compare "
        "cmpop UnaryOp Not USub UAdd BinOp Add Sub Mult Div FloorDiv Mod Pow BitAnd BitOr BitXor "
        "expr_context",
    ).values()
)


def has_member(kind: type, name: str) -> bool:
    return any(name in MEMBERS.get(base, "").split() for base in kind.__mro__)


def refusals(line: ast.stmt) -> Iterator[tuple[int, str]]:
    """Everything in a line that plans do not have: its line number, and what to write instead."""
    waiting: list[tuple[ast.AST, int, int]] = [(line, line.lineno, 0)]
    while waiting:
        node, number, depth = waiting.pop()
        number = node.lineno if isinstance(node, ast.stmt) else number
        if depth > MAX_DEPTH:
            yield number, f"this is nested more than {MAX_DEPTH} deep. Split it into several lines."
        elif why := refusal(node):
            yield number, why
        if depth <= MAX_DEPTH and isinstance(node, KINDS):
            waiting += [(part, number, depth + 1) for part in ast.iter_child_nodes(node)]


def refusal(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Attribute(attr="today" | "now" | "utcnow")):
            return 'a plan cannot read the clock. Write the date, such as "2026-03-01".'
        case ast.Call(ast.Attribute(attr="format")):
            return 'a plan has no .format(). Write an f-string: f"Order {order.id}".'
        case ast.Call(ast.Attribute(attr=name)) if name not in METHODS:
            return f"a plan has no .{name}(). If {name} is a tool, write nothing before its name."
        case ast.Attribute(attr=name) if name.startswith("_"):
            return f"a plan cannot use .{name}, or any other name that starts with _."
        case ast.Name(name) if name.startswith("__"):
            return f"a plan cannot use {name}."
        case ast.Attribute(ctx=ast.Store()):
            return 'a plan changes only the items of a list or a dict, as in row["paid"] = True.'
        case ast.Delete(targets) if not all(isinstance(each, ast.Subscript) for each in targets):
            return 'a plan deletes only the items of a list or a dict, as in del row["note"].'
        case ast.AnnAssign(_, annotation, value) if not value or holds(annotation, ast.Call):
            return "this line would do nothing with what follows its colon. Write = in its place."
        case ast.Lambda(given) if len([*ast.iter_child_nodes(given)]) > len(given.args):
            return "write a lambda with plain parameters, as in lambda item: item.amount."
        case ast.Lambda(_, body) if holds(body, ast.NamedExpr):
            return "a lambda cannot set a name. Write a loop."
        case ast.Constant(bytes() | complex()):
            return "a plan has no such value. Write a text or an ordinary number."
        case ast.Import(names) if any(each.name not in MODULES for each in names):
            return f"a plan can import only {', '.join(MODULES)}. The tools need no import."
        case ast.ImportFrom(str(module), names) if module in MODULES:
            if any(each.name not in MODULES[module] for each in names):
                return f"from {module}, a plan can import only {', '.join(MODULES[module])}."
        case _ if not isinstance(node, KINDS):
            return LACKING.get(
                type(node), "a plan lacks this part of Python. Write it another way."
            )
    return None


def holds(node: ast.AST, kind: type) -> bool:
    return any(isinstance(part, kind) for part in ast.walk(node))
