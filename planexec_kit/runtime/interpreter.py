"""The one walk: go through a plan's tree as Python would. Nothing is passed to `eval`.

The walk knows nothing of journals, permission or threads. For a step it uses one function,
`call`. What that does makes the walk a real run, a replay or a look ahead.
"""

import ast
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, MappingView, Set
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from itertools import count, islice
from typing import Any

from planexec_kit.plans.annotations import record_fields
from planexec_kit.plans.language import AFTER, CONSTANTS, FUNCTIONS, REPORTS, has_member
from planexec_kit.plans.plan import Context, Plan, Step, imported
from planexec_kit.runtime.bounds import MAX_CALLS, PLAIN, Budget, TooMuch, length_of

Rounds = tuple[int, ...]  # which time round it is, in each loop that a line stands in
CallTool = Callable[[Step, Rounds, list[Any], Context], Any]  # raises ToolError if it did nothing

OPERATORS: dict[type, str] = {  # each is a function of the `operator` module
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor",
    ast.USub: "neg", ast.UAdd: "pos", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le",
    ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip
IN_PLACE = "i"  # as in `operator.iadd`, which is +=
NOTHING_NEW = {ast.Name, ast.Attribute, ast.Subscript, ast.Constant}
ISO = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")


@dataclass(slots=True)
class Scope:
    names: Context
    rounds: Rounds = ()
    outer: "Scope | None" = None  # a comprehension or a lambda has names of its own


class Unknown(partial[Any]):
    """In place of a result that is not there. It may be given a name, and any use calls it."""


class Jump(BaseException):
    """Leaves some lines early. Only an `Exception` can be caught by a plan."""


class Break(Jump): ...


class Continue(Jump): ...


class Finished(Jump): ...


class Interpreter:
    """`do` gives each kind of line its meaning, and `work_out` each kind of expression."""

    def __init__(self, plan: Plan, call: CallTool) -> None:
        self.plan, self.call, self.budget, self.calls = plan, call, Budget(), 0
        self.reports: list[tuple[ast.Call, Any]] = []
        self.last: Any = None  # the last value that a line worked out
        self.caught: Exception = RuntimeError("There is no error to raise again.")

    def do_all(self, lines: Iterable[ast.stmt], scope: Scope) -> None:
        for line in lines:
            self.budget.spend(1)
            self.do(line, scope)

    def do(self, line: ast.stmt, scope: Scope) -> None:
        match line:
            case ast.Assign():
                result = self.work_out(line.value, scope)
                for target in line.targets:
                    self.last = self.assign(target, result, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.last = self.assign(target, self.work_out(value, scope), scope)
            case ast.Expr(value):
                result = self.work_out(value, scope)
                if result is not None or value in self.plan.step_at:
                    self.last = result
            case ast.AugAssign(ast.Subscript() as target, sign, value):
                owner, key = self.owner_and_key(target, scope)
                old = self.item(owner, key)
                self.last = owner[key] = self.operate(sign, old, self.value(value, scope), IN_PLACE)
            case ast.AugAssign(target, sign, value):
                new = self.operate(
                    sign, self.value(target, scope), self.value(value, scope), IN_PLACE
                )
                self.last = self.assign(target, new, scope)
            case ast.If(test, body, otherwise):
                self.do_all(body if self.value(test, scope) else otherwise, scope)
            case ast.For() | ast.While():
                self.loop(line, scope)
            case ast.Try():
                self.try_and_finally(line, scope)
            case ast.Break():
                raise Break
            case ast.Continue():
                raise Continue
            case ast.Raise(error, cause):
                raised = self.value(error, scope) if error else self.caught
                raise raised from (self.value(cause, scope) if cause else None)
            case ast.Assert(test, words) if not self.value(test, scope):
                raise AssertionError(*([self.value(words, scope)] if words else []))
            case ast.Delete(targets):
                for item in (each for each in targets if isinstance(each, ast.Subscript)):
                    self.budget.apply(operator.delitem, *self.owner_and_key(item, scope))
            case ast.Import() | ast.ImportFrom():
                scope.names |= deepcopy(self.budget.weighed(imported([line])))

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> Any:
        if isinstance(target, ast.Name):  # only a name can hold an `Unknown`
            self.budget.keep(value, in_place_of=scope.names.get(target.id))
            scope.names[target.id] = value
            return value
        value = known(value)
        match target:
            case ast.Subscript():
                owner, key = self.owner_and_key(target, scope)
                self.budget.keep(value)
                if type(key) is slice:
                    value = self.budget.apply(list, value)
                    self.budget.keep(owner)
                owner[key] = value
            case ast.Tuple(targets) | ast.List(targets):
                for each, item in zip(targets, self.unpacked(value, targets), strict=True):
                    self.assign(each, item, scope)
            case ast.Starred(rest):
                self.assign(rest, value, scope)
        return value

    def unpacked(self, value: Any, targets: list[ast.expr]) -> list[Any]:
        """An item for each target, and a list of the rest for one with a star."""
        stars = [at for at, each in enumerate(targets) if isinstance(each, ast.Starred)]
        most = None if stars else len(targets) + 1  # no further, since a generator may make calls
        items = list(islice(self.budget.counted(self.budget.apply(iter, value)), most))
        if stars and len(items) >= len(targets) - 1:
            rest = slice(stars[0], stars[0] + len(items) - len(targets) + 1)
            items[rest] = [items[rest]]
        if len(items) != len(targets):
            raise ValueError(f"there are not {len(targets)} values to unpack")
        return items

    def owner_and_key(self, node: ast.Subscript, scope: Scope) -> tuple[Any, Any]:
        """The `rows` and the `key` of `rows[key]`."""
        return self.value(node.value, scope), self.budget.weighed(self.value(node.slice, scope))

    def loop(self, line: ast.For | ast.While, scope: Scope) -> None:
        items = self.items_of(line, scope) if isinstance(line, ast.For) else count()
        for number, item in enumerate(items, 1):
            inner = Scope(scope.names, (*scope.rounds, number))
            if isinstance(line, ast.For):
                self.assign(line.target, item, inner)
            elif not self.value(line.test, inner):
                break
            try:
                self.do_all(line.body, inner)
            except Continue:
                continue
            except Break:
                return
        self.do_all(line.orelse, scope)

    def items_of(self, loop: ast.For | ast.comprehension, scope: Scope) -> Iterator[Any]:
        items: Iterator[Any] = self.budget.apply(iter, self.value(loop.iter, scope))
        return items

    def try_and_finally(self, line: ast.Try, scope: Scope) -> None:
        try:
            self.try_and_except(line, scope)
        except (Exception, Jump):  # but not a pause, a limit or a person's no
            self.do_all(line.finalbody, scope)
            raise
        self.do_all(line.finalbody, scope)

    def try_and_except(self, line: ast.Try, scope: Scope) -> None:
        try:
            self.do_all(line.body, scope)
        except Exception as error:
            self.budget.weigh(error.with_traceback(None))  # the plan may keep it
            for handler in line.handlers:
                if handler.type is None or isinstance(error, self.value(handler.type, scope)):
                    outer, self.caught = self.caught, error
                    scope.names |= {handler.name: error} if handler.name else {}
                    try:
                        self.do_all(handler.body, scope)
                        return
                    finally:
                        self.caught = outer
                        scope.names.pop(handler.name or "", None)
            raise
        self.do_all(line.orelse, scope)

    # Expressions. `budget.apply(f, x)` is `f(x)`, with its cost counted: see bounds.py.

    def value(self, node: ast.expr, scope: Scope) -> Any:
        """A value that is about to be used, so it must be known."""
        return known(self.work_out(node, scope))

    def work_out(self, node: ast.expr, scope: Scope) -> Any:
        """A value, or an `Unknown`."""
        self.budget.spend(1)
        if step := self.plan.step_at.get(node):
            return self.take_step(step, node, scope)
        match node:
            case ast.Name():
                return look_up(node.id, scope)
            case ast.Constant():
                return node.value
            case ast.Attribute(owner, name):
                return member(self.value(owner, scope), name)
            case ast.Subscript():
                return self.item(*self.owner_and_key(node, scope))
            case ast.BinOp(left, sign, right):
                return self.operate(sign, self.value(left, scope), self.value(right, scope))
            case ast.Compare(first, signs, others):
                left = self.value(first, scope)
                for comparison, other in zip(signs, others, strict=True):
                    right = self.value(other, scope)
                    if not self.compare(comparison, left, right):
                        return False
                    left = right
                return True
            case ast.Call():
                return self.call_function(node, scope)
            case ast.BoolOp(joint, operands):
                for operand in operands:
                    if bool(result := self.value(operand, scope)) == isinstance(joint, ast.Or):
                        break
                return result
            case ast.UnaryOp(ast.Not(), operand):
                return not self.value(operand, scope)
            case ast.UnaryOp(unary, operand):
                function = getattr(operator, OPERATORS[type(unary)])
                return self.budget.apply(function, self.value(operand, scope))
            case ast.IfExp(test, yes, no):
                return self.value(yes if self.value(test, scope) else no, scope)
            case ast.JoinedStr(pieces):
                return self.budget.apply("".join, self.elements(pieces, scope))
            case ast.FormattedValue(inner, conversion, layout):
                value = self.value(inner, scope)
                if convert := {ord("r"): repr, ord("s"): str, ord("a"): ascii}.get(conversion):
                    value = self.budget.apply(convert, value)
                return self.budget.apply(format, value, self.value(layout, scope) if layout else "")
            case ast.List(items):
                return self.budget.weighed(self.elements(items, scope))
            case ast.Tuple(items):
                return tuple(self.budget.weighed(self.elements(items, scope)))
            case ast.Set(items):
                return self.budget.apply(set, self.elements(items, scope))
            case ast.Dict(keys, values):
                made: dict[Any, Any] = {}
                for key, item in zip(keys, values, strict=True):
                    more = (
                        [self.elements([key, item], scope)] if key else {**self.value(item, scope)}
                    )
                    made.update(self.budget.weighed(more))
                return made
            case ast.ListComp(item, loops):
                return self.budget.weighed(self.collect(item, self.scopes_of(loops, scope)))
            case ast.SetComp(item, loops):
                return self.budget.apply(
                    set, known(self.collect(item, self.scopes_of(loops, scope)))
                )
            case ast.DictComp(key, item, loops):
                pairs = self.collect(ast.Tuple([key, item]), self.scopes_of(loops, scope))
                return self.budget.apply(dict, pairs)
            case ast.GeneratorExp(item, loops):
                return (self.value(item, inner) for inner in self.scopes_of(loops, scope))
            case ast.Slice(start, stop, stride):
                return slice(*[end and self.value(end, scope) for end in (start, stop, stride)])
            case ast.Lambda(parameters, body):
                names, times = [each.arg for each in parameters.args], count(1)
                return lambda *args: self.value(
                    body,
                    Scope(dict(zip(names, args, strict=True)), (*scope.rounds, next(times)), scope),
                )
            case ast.NamedExpr(target, named):
                value = self.value(named, scope)
                while scope.outer:
                    scope = scope.outer
                return self.assign(target, value, scope)
        raise AssertionError(f"The language lets in {type(node).__name__}, which has no meaning.")

    def take_step(self, step: Step, node: ast.expr, scope: Scope) -> Any:
        """A step: work out its arguments, and hand it to `call`."""
        if not isinstance(node, ast.Call):  # only three dots
            return self.call(step, scope.rounds, [], {})
        args, kwargs = self.arguments(node, scope)
        kwargs.pop(AFTER, None)
        self.count_call((*args, *kwargs.values()))
        return self.call(step, scope.rounds, args, kwargs)

    def count_call(self, arguments: Iterable[Any]) -> None:
        self.calls += 1
        if self.calls > MAX_CALLS:
            raise TooMuch("The plan goes", MAX_CALLS, "tool calls")
        for value in arguments:
            if type(value) not in PLAIN:
                self.budget.weigh(value)  # it is about to be checked and copied

    def call_function(self, node: ast.Call, scope: Scope) -> Any:
        match node.func:
            case ast.Name(name) if name in REPORTS:
                return self.report(node, name, *self.arguments(node, scope))
            case ast.Attribute(owner, name):
                function = member(self.value(owner, scope), name, is_called=True)
            case other:
                function = self.value(other, scope)
        args, kwargs = self.arguments(node, scope)
        return self.budget.apply(function, *args, **kwargs)

    def report(self, node: ast.Call, name: str, args: list[Any], kwargs: Context) -> None:
        values = [*args, kwargs] if kwargs and name != "print" else args  # not end= or sep=
        values = [str(each) if isinstance(each, Exception) else each for each in values]
        values = [self.budget.apply(list, v) if isinstance(v, MappingView) else v for v in values]
        if not self.budget.weigh(values):
            raise TypeError(f"{name} takes only data. Put list(...) round a generator")
        if values:
            self.reports.append((node, deepcopy(values[0] if len(values) == 1 else values)))
        if name == "final_answer":
            raise Finished

    def arguments(self, node: ast.Call, scope: Scope) -> tuple[list[Any], Context]:
        args = self.elements(node.args, scope)
        kwargs: Context = {}
        for word in node.keywords:
            value = self.value(word.value, scope)
            kwargs |= {word.arg: value} if word.arg else self.budget.weighed(value)
        return args, kwargs

    def elements(self, nodes: Iterable[ast.expr], scope: Scope) -> list[Any]:
        """The values in a list or between a call's brackets."""
        values = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += self.budget.apply(list, self.value(node.value, scope))
            else:
                values.append(self.element(node, scope))
        return values

    def collect(self, item: ast.expr, scopes: Iterator[Scope]) -> list[Any]:
        return [self.element(item, scope) for scope in scopes]

    def element(self, node: ast.expr, scope: Scope) -> Any:
        """A value that something else may keep, so one that is new counts by its size."""
        value = self.value(node, scope)
        if type(node) not in NOTHING_NEW:
            self.budget.keep(value)
        return value

    def scopes_of(self, loops: list[ast.comprehension], outer: Scope) -> Iterator[Scope]:
        """A scope for each item that a comprehension keeps. Its first list is read at once."""
        names = Context()

        def rounds(place: int, items: Iterator[Any], before: Rounds) -> Iterator[Scope]:
            for number, item in enumerate(items, 1):
                scope = Scope(names, (*before, number), outer)
                self.assign(loops[place].target, item, scope)
                if not all(self.element(test, scope) for test in loops[place].ifs):
                    continue
                if inner := loops[place + 1 :]:
                    yield from rounds(place + 1, self.items_of(inner[0], scope), scope.rounds)
                else:
                    yield scope

        return rounds(0, self.items_of(loops[0], outer), outer.rounds)

    def item(self, owner: Any, key: Any) -> Any:
        if type(key) is str and (fields := fields_of(owner)) is not owner and key in fields:
            return fields[key]
        value = owner[key]
        self.budget.keep(value if type(key) is slice else None)
        return value

    def operate(self, sign: ast.operator, left: Any, right: Any, in_place: str = "") -> Any:
        name = OPERATORS[type(sign)]
        if {type(left), type(right)} == {Decimal, float}:
            raise TypeError('a Decimal and a float do not mix. Write Decimal("1.21") for 1.21')
        function = getattr(operator, in_place + name.strip("_") if in_place else name)
        return self.budget.apply(function, left, right)

    def compare(self, sign: ast.cmpop, left: Any, right: Any) -> Any:
        match sign:
            case ast.Is() | ast.IsNot():
                return (left is right) == isinstance(sign, ast.Is)
            case ast.In() | ast.NotIn():
                return self.contains(right, left) == isinstance(sign, ast.In)
        self.budget.weigh(min(left, right, key=length_of))  # it ends where the shorter one does
        return getattr(operator, OPERATORS[type(sign)])(*as_dates(left, right))

    def contains(self, items: Any, item: Any) -> bool:
        """`item in items`. It agrees with ==, so dates among texts are compared one by one."""
        is_dated = isinstance(item, date | time) or (type(item) is str and ISO.match(item))
        is_indexed = isinstance(items, Set | dict) and not is_dated
        if isinstance(items, Collection):
            self.budget.search(() if is_indexed else items, item)
        if is_dated and isinstance(items, Collection) and type(items) is not str:
            kinds = set(map(type, frozenset(items) if isinstance(items, set) else items))
            items = items if kinds <= {type(item)} else iter(items)
        if isinstance(items, Iterator):
            return any(self.compare(ast.Eq(), each, item) for each in self.budget.counted(items))
        return item in items


def known(value: Any) -> Any:
    return value() if type(value) is Unknown else value


def look_up(name: str, scope: Scope | None) -> Any:
    while scope:
        if name in scope.names:
            return scope.names[name]
        scope = scope.outer
    if name not in FUNCTIONS and name not in CONSTANTS:
        raise NameError(f'no line has set "{name}"')
    return FUNCTIONS.get(name) or CONSTANTS[name]


def fields_of(value: Any) -> Any:
    """A dict's items or a record's fields. `row.id` and `row["id"]` are the same for both."""
    if isinstance(value, dict):
        return value
    return {name: getattr(value, name) for name in record_fields(value.__class__) or ()}


def member(owner: Any, name: str, is_called: bool = False) -> Any:
    """What a dot reaches: a field, or a method that the language lists."""
    fields, kind = fields_of(owner), owner if isinstance(owner, type) else type(owner)
    if name in fields and not (is_called and has_member(dict, name)):
        return fields[name]
    if has_member(kind, name):
        return getattr(owner, name)
    if fields and is_called and name in ("get", "items", "keys", "values"):
        return getattr(fields, name)
    listed = f". Its fields are: {', '.join(map(str, list(fields)[:20]))}" if fields else ""
    raise AttributeError(f'this {kind.__name__} has no "{name}"{listed}')


def as_dates(left: Any, right: Any) -> tuple[Any, Any]:
    """A plan writes a date as text, so beside a date, "2026-03-01" is one."""
    if isinstance(left, str) and isinstance(right, date | time):
        return as_dates(right, left)[::-1]
    if isinstance(left, date | time) and isinstance(right, str):
        if isinstance(left, datetime) and len(right) <= len("2026-03-01"):
            left = left.date()  # a text with no hour means the whole day
        with suppress(ValueError):
            right = left.fromisoformat(right)
    return left, right
