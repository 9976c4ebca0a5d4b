"""Read the notation. It looks like Python and is parsed with `ast`, and never evaluated."""

import ast
import sys
import warnings
from typing import NoReturn

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument, Ref, Template, join_text
from planexec_kit.plans.lines import MAX_DEPTH, SHAPE, TOO_DEEP, Line
from planexec_kit.plans.plan import Plan, Step
from planexec_kit.plans.tokens import BAD_BRACES, INCOMPLETE, TEMPLATE, cut_statement
from planexec_kit.plans.writing import AFTER

JSON_WORDS = {"true": True, "false": False, "null": None}
NO_STATEMENTS = f"a plan has no if, loop or other statement, only tool calls. {SHAPE}"
NOT_A_CALL = f"this is not a tool call, and a plan cannot state or compute values. {SHAPE}"
NOT_AN_ARGUMENT = (
    "an argument is a value, an earlier name or its field. It cannot calculate. Put text in quotes."
)


def refuse(cause: str) -> NoReturn:
    raise PlanError(cause)


def read_notation(text: str) -> Plan:
    """The plan that `str(plan)` wrote: one step a line, and nothing else."""
    steps = []
    for number, written in enumerate(text.split("\n"), start=1):
        try:
            cut = cut_statement(written)
            if cut.source:
                steps.append(read_step(cut.source, cut.comment, f"step{number}"))
        except PlanError as error:
            raise Line(number, written).error(str(error)) from None
    return Plan(steps)


def read_step(source: str, description: str, spare_name: str) -> Step:
    """The step in a statement from `cut_statement`. A call with no name gets the spare one."""
    match parse(source):
        case [ast.Assign(targets=[ast.Name(id=name)], value=value)]:
            return read_call(name, value, description)
        case [ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)]:
            return read_call(name, value, description)
        case [ast.Expr(value=ast.Call() as value)]:
            return read_call(spare_name, value, description)
        case [ast.Assign()]:
            refuse("a step has exactly one plain name on the left of =.")
        case [ast.Expr() | ast.AugAssign()]:
            refuse(NOT_A_CALL)
        case _:
            refuse(NO_STATEMENTS)


def parse(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as the one for "\\d"
            return ast.parse(source).body
    except (SyntaxError, ValueError):
        refuse(INCOMPLETE)
    except (RecursionError, MemoryError):
        refuse(TOO_DEEP)


def read_call(name: str, node: ast.expr, description: str) -> Step:
    match node:
        case ast.Call(func=ast.Name(id=tool), args=args, keywords=keywords) if tool != TEMPLATE:
            kwargs = read_keywords(keywords)
            after = read_names(kwargs.pop(AFTER, []))
            return Step(name, tool, list(map(read_argument, args)), kwargs, description, after)
        case ast.Constant(value=constant) if constant is ...:
            return Step(name, description=description)
        case ast.Call(func=ast.Constant(value=constant), args=args, keywords=[]) if constant is ...:
            after = read_names(list(map(read_argument, args)))
            return Step(name, description=description, after=after)
        case ast.Call(func=ast.Attribute() | ast.Subscript() | ast.Call()):
            refuse("a step calls a tool by its plain name, never a method.")
        case ast.IfExp() | ast.ListComp() | ast.DictComp():
            refuse(NO_STATEMENTS)
        case _:
            refuse(NOT_A_CALL)


def read_keywords(keywords: list[ast.keyword]) -> dict[str, Argument]:
    kwargs = {word.arg: read_argument(word.value) for word in keywords if word.arg}
    if len(kwargs) < len(keywords):
        refuse("name each argument once, and do not use **.")
    return kwargs


def read_names(refs: Argument) -> list[str]:
    if not isinstance(refs, list) or not all(isinstance(r, Ref) and not r.path for r in refs):
        refuse("list the steps to wait for by their plain names.")
    return [ref.name for ref in refs]


def read_argument(node: ast.expr, depth: int = 0) -> Argument:
    if depth > MAX_DEPTH:
        refuse(TOO_DEEP)
    match node:
        case ast.Name(id=name):
            return JSON_WORDS[name] if name in JSON_WORDS else Ref(name)
        case ast.Constant(value=str() | bool() | None as value):
            return value
        case ast.Constant(value=int() | float() as number):
            if number > sys.float_info.max:
                refuse("a number is too large.")
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float())):
            return -read_argument(node.operand, depth)
        case ast.Attribute() | ast.Subscript():
            return read_field(node, depth)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [read_argument(item, depth + 1) for item in items]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            entries = {read_key(key): read_argument(item, depth + 1) for key, item in pairs}
            if len(entries) < len(keys):
                refuse("a dict has the same key twice.")
            return entries
        case ast.Call(func=ast.Name(id=name), args=pieces) if name == TEMPLATE:
            return read_template(pieces)
        case ast.Call():
            refuse("a call inside a call is not allowed. Give each call its own line and name.")
        case _:
            refuse(NOT_AN_ARGUMENT)


def read_field(node: ast.Attribute | ast.Subscript, depth: int) -> Ref:
    holder = read_argument(node.value, depth + 1)
    if not isinstance(holder, Ref):
        refuse("only an earlier step's result has fields.")
    if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
        refuse(f'"{node.attr}" starts with _, so it is not a field that a plan may read.')
    key = node.attr if isinstance(node, ast.Attribute) else read_key(node.slice)
    return Ref(holder.name, (*holder.path, key))


def read_key(node: ast.expr | None) -> str | int:
    key = read_argument(node) if isinstance(node, ast.Constant | ast.UnaryOp) else None
    if not isinstance(key, str | int):
        refuse("a key or an index is a quoted text or a whole number.")
    return key


def read_template(pieces: list[ast.expr]) -> Template | str:
    parts = list(map(read_argument, pieces))
    if not all(isinstance(part, str | Ref) for part in parts):
        refuse(BAD_BRACES)
    return join_text(parts)
