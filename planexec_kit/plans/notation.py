"""Read a plan of plain calls. It looks like Python and is parsed with `ast`, and never evaluated.

What this refuses may still be read by programs.py, which adds branches, loops and calculations.
"""

import ast
import sys
import warnings
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NoReturn

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import (
    Argument,
    Ref,
    Template,
    join_text,
    new_name,
    references,
    write_argument,
)
from planexec_kit.plans.lines import (
    BAD_BRACES,
    FORMAT,
    INCOMPLETE,
    MAX_BYTES,
    MAX_DEPTH,
    SHAPE,
    TEMPLATE,
    TOO_DEEP,
    cut_statement,
)
from planexec_kit.plans.plan import AFTER, UNNAMED, Step
from planexec_kit.plans.statements import Statement

JSON_WORDS = {"true": True, "false": False, "null": None}
NO_STATEMENTS = f"a plan has no if, loop or other statement, only tool calls. {SHAPE}"
NOT_A_CALL = f"this is not a tool call, and a plan cannot state or compute values. {SHAPE}"
NOT_AN_ARGUMENT = (
    "an argument is a value, an earlier name or its field. It cannot calculate. Put text in quotes."
)


def refuse(cause: str) -> NoReturn:
    raise PlanError(cause)


def parse(source: str) -> ast.stmt:
    """One statement from `cut_statement`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # such as the one for "\\d"
            [statement] = ast.parse(source).body
    except (SyntaxError, ValueError):
        refuse(INCOMPLETE)
    except (RecursionError, MemoryError):
        refuse(TOO_DEEP)
    return statement


class Reader:
    """Turns statements into steps, one for each tool call. A name means what it would in Python.

    taken: names that a step must not be given unasked.
    builtins: names such as `len` that do not mean a tool.
    reuse_names: a name given to a second call is numbered. If not, the checklist reports it.
    """

    def __init__(
        self, taken: Iterable[str] = (), builtins: Collection[str] = (), reuse_names: bool = False
    ) -> None:
        self.taken, self.builtins, self.reuse_names = set(taken), builtins, reuse_names
        self.steps: list[Statement] = []
        self.calls: dict[str, set[str]] = {}  # name -> the calls that it has been given to
        self.values: dict[str, Argument] = {}  # name -> what it stands for, if not its own step
        self.used: set[str] = set()  # which of those have been used
        self.copied = 0  # characters. Copying lists into lists could otherwise fill the memory.

    def read(self, source: str, description: str) -> str | None:
        """Add the statement's steps. If it only names a value, return that name."""
        statement = parse(source)
        called = {getattr(n.func, "id", "") for n in ast.walk(statement) if isinstance(n, ast.Call)}
        if FORMAT in called or not called.isdisjoint(self.builtins):
            refuse(NOT_AN_ARGUMENT)
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                if not is_step(value):
                    count, self.values[name] = len(self.steps), self.named_value(value)
                    match self.steps[count:]:
                        case [*_, Step() as last]:  # as in `item = get_order("A").item`
                            self.steps[-1] = replace(last, description=description)
                    self.used.discard(name)
                    return name
                self.add(name, value, description)
            case ast.Expr(value=value) if is_step(value):
                self.add(UNNAMED, value, description)
            case ast.Assign():
                refuse("a step has exactly one plain name on the left of =.")
            case ast.Expr() | ast.AugAssign():
                refuse(NOT_A_CALL)
            case _:
                refuse(NO_STATEMENTS)
        return None

    def add(self, name: str, node: ast.expr, description: str = "", depth: int = 0) -> Ref:
        """Add the step for one call, after the steps for any calls inside it."""
        copied = self.copied
        match node:
            case ast.Call(func=ast.Name(id=tool), args=given, keywords=keywords):
                args = [self.argument(item, depth) for item in given]
                kwargs = {k.arg: self.argument(k.value, depth) for k in keywords if k.arg}
                if len(kwargs) < len(keywords):
                    refuse("name each argument once, and do not use **.")
                after = plain_names(kwargs.pop(AFTER, []))
                step = Step(name, tool, args, kwargs, description, after)
            case ast.Call(func=ast.Constant(value=dots), args=given, keywords=[]) if dots is ...:
                after = plain_names([self.argument(item) for item in given])
                step = Step(name, description=description, after=after)
            case ast.Call():
                refuse("a step calls a tool by its plain name, never a method.")
            case _:
                step = Step(name, description=description)
        if self.copied > copied:
            self.check_depth(step)
        self.values.pop(name, None)
        if self.reuse_names and name != UNNAMED:
            # The very same line twice is more likely a stutter, so that one stays a duplicate.
            earlier = self.calls.setdefault(name, set())
            if earlier and step.call not in earlier:
                own = new_name(name, self.taken)
                step = replace(step, id=own)
                self.values[name] = Ref(own)
            earlier.add(step.call)
        self.steps.append(step)
        return Ref(step.id)

    def check_depth(self, step: Step) -> None:
        """Values that were put in may nest too deeply. Reading the step back refuses that."""
        if type(self) is Reader:  # a program is read back as a whole
            Reader().read(cut_statement(step.call).source, "")

    def named_value(self, node: ast.expr) -> Argument:
        """A text, None or something made of results. A figure of a model's own may be made up."""
        if isinstance(node, ast.IfExp | ast.ListComp | ast.DictComp):
            refuse(NO_STATEMENTS)
        if isinstance(node, ast.BinOp | ast.BoolOp | ast.Compare | ast.UnaryOp):
            refuse(NOT_A_CALL)
        value = self.argument(node)
        if not (references(value) or isinstance(value, str | None)):
            refuse(NOT_A_CALL)
        return value

    def argument(self, node: ast.expr, depth: int = 0) -> Argument:
        if depth > MAX_DEPTH:
            refuse(TOO_DEEP)
        match node:
            case ast.Name(id=name):
                return self.meaning(name)
            case ast.Constant(value=str() | bool() | None as value):
                return value
            case ast.Constant(value=int() | float() as number):
                if number > sys.float_info.max:
                    refuse("a number is too large.")
                return number
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float())):
                return -self.argument(node.operand, depth)
            case ast.Attribute() | ast.Subscript():
                return self.field(node, depth)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self.argument(item, depth + 1) for item in items]
            case ast.Dict(keys=keys, values=values):
                pairs = zip(keys, values, strict=True)
                entries = {self.key(key): self.argument(item, depth + 1) for key, item in pairs}
                if len(entries) < len(keys):
                    refuse("a dict has the same key twice.")
                return entries
            case ast.Call(func=ast.Name(id=name), args=pieces) if name == TEMPLATE:
                return self.template(pieces)
            case ast.Call():
                name = new_name(f"{getattr(node.func, 'id', '')}_result", self.taken)
                return self.add(name, node, depth=depth + 1)
            case _:
                refuse(NOT_AN_ARGUMENT)

    def meaning(self, name: str) -> Argument:
        if name not in self.values:
            return JSON_WORDS[name] if name in JSON_WORDS else Ref(name)
        self.used.add(name)
        written = write_argument(self.values[name])
        self.copied += len(written)
        if self.copied > MAX_BYTES or written.count("[") + written.count("{") > 10 * MAX_DEPTH:
            refuse("the values that this names are too large. Pass results straight to the tools.")
        return self.values[name]

    def field(self, node: ast.Attribute | ast.Subscript, depth: int) -> Argument:
        holder = self.argument(node.value, depth + 1)
        if not isinstance(holder, Ref):
            refuse("only an earlier step's result has fields.")
        if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
            refuse(f'"{node.attr}" starts with _, so it is not a field that a plan may read.')
        key = node.attr if isinstance(node, ast.Attribute) else self.key(node.slice)
        return Ref(holder.name, (*holder.path, key))

    def key(self, node: ast.expr | None) -> str | int:
        key = self.argument(node) if isinstance(node, ast.Constant | ast.UnaryOp) else None
        if not isinstance(key, str | int):
            refuse("a key or an index is a quoted text or a whole number.")
        return key

    def template(self, pieces: list[ast.expr]) -> Template | str:
        parts: list[Argument] = []
        for piece in map(self.argument, pieces):
            parts += piece.parts if isinstance(piece, Template) else [piece]
        if not all(isinstance(part, str | Ref) for part in parts):
            refuse(BAD_BRACES)
        return join_text(parts)


def is_step(node: ast.expr) -> bool:
    """Whether it is a call, or the `...` of a step with no tool."""
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", None) != TEMPLATE
    return isinstance(node, ast.Constant) and node.value is ...


def plain_names(refs: Argument) -> list[str]:
    if not isinstance(refs, list) or not all(isinstance(r, Ref) and not r.path for r in refs):
        refuse("list the steps to wait for by their plain names.")
    return [ref.name for ref in refs]
