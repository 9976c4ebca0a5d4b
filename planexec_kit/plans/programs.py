"""Read branches, loops and calculations: the small part of Python that a plan may use.

Each tool call becomes a step on a line of its own, so that all else is free of side effects.
`if late and angry(text):` is read as `if late:`, `angry_result = angry(text)`, `if angry_result:`.
"""

import ast
import re
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, count, pairwise
from typing import Any

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import (
    FUNCTIONS,
    Argument,
    Comprehension,
    Operation,
    Ref,
    Template,
    is_name,
    join_text,
    new_name,
)
from planexec_kit.plans.blocks import Place, cut_block
from planexec_kit.plans.formats import unused
from planexec_kit.plans.lines import FORMAT, MAX_DEPTH, TEMPLATE, TOO_DEEP, split_lines
from planexec_kit.plans.notation import Reader, parse, refuse
from planexec_kit.plans.plan import UNNAMED, Plan, Report, Step, steps_in
from planexec_kit.plans.refusals import BAD_KEY, instead_of
from planexec_kit.plans.statements import Assign, For, If, Statement, every

REPORTS = ("report", "print")
BUILTINS = frozenset((*FUNCTIONS, *REPORTS))  # each means the tool of that name, if there is one
ARGUMENTS = {"len": (1, 1), "sorted": (1, 1), "sum": (1, 2), "round": (1, 2)}  # fewest and most
TAKE_A_KEY = ("min", "max", "sorted")
MAX_ARMS = 50  # of branches and loops inside each other, counting each elif
SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "negative",
}


def read_notation(text: str, builtins: Collection[str] = ()) -> Plan:
    """The plan that `str(plan)` wrote, given its `builtins`."""
    words = re.findall(r"\w+", text) if builtins else ()
    reader, lines, last = ProgramReader(words, builtins), split_lines(text), 0
    offsets = [0, *accumulate(len(line.text) + 1 for line in lines)]
    for line in lines:
        if line.number > last and line.text.strip():
            source, places, last = cut_block(line, lines, text, offsets)
            reader.read_block(source, places)
    return Plan(with_step_names(reader.steps))


def for_tools(plan: Plan, tools: Container[str]) -> Plan:
    """The plan in which `sum(...)` is a step if there is a tool of that name, and else Python's."""
    builtins = {name for name in BUILTINS if name not in tools}
    if builtins.isdisjoint(step.tool for step in plan.steps) and (
        builtins == BUILTINS or builtins.issuperset(plan.builtins)
    ):
        return plan
    unread = [words._replace(position=words.position and 0) for words in plan.unread]
    return Plan(read_notation(str(plan), builtins).body, unread)


def with_step_names(body: Sequence[Statement]) -> Sequence[Statement]:
    """A call with no name is named after its position among all the steps."""
    if not any(step.id == UNNAMED for step in steps_in(body)):
        return body
    taken, places = {line.id for line in every(body)}, count(1)

    def named(line: Statement) -> Statement:
        if type(line) is not Step:
            return line.with_blocks(*([named(inner) for inner in each] for each in line.blocks))
        place = next(places)
        return (
            replace(line, id=unused(f"step{place}", place, taken)) if line.id == UNNAMED else line
        )

    return [named(line) for line in body]


class ProgramReader(Reader):
    """Unlike `Reader`, it keeps each named value as a line of the plan."""

    def __init__(
        self, taken: Iterable[str] = (), builtins: Collection[str] = (), reuse_names: bool = False
    ) -> None:
        super().__init__(taken, builtins, reuse_names)
        self.places: Sequence[Place] = ()
        self.assigned: set[str] = set()
        self.arms = 0

    def read_block(self, source: str, places: Sequence[Place]) -> None:
        self.places = places
        with places[0][0].blamed():
            self.statement(parse(source))

    def block(self, nodes: Iterable[ast.stmt]) -> tuple[Statement, ...]:
        outer, self.steps = self.steps, []
        self.arms += 1
        if self.arms > MAX_ARMS:
            refuse(f"this is more than {MAX_ARMS} arms or loops deep. Let a tool choose.")
        for node in nodes:
            self.statement(node)
        self.arms -= 1
        inner, self.steps = self.steps, outer
        return tuple(inner)

    def statement(self, node: ast.stmt) -> None:
        if not hasattr(node, "lineno"):  # made below, for the line that is being read
            self.add_statement(node, "")
            return
        line, comment = self.places[node.lineno - 1]
        with line.blamed():
            self.add_statement(node, " ".join(comment.split()))

    def add_statement(self, node: ast.stmt, comment: str) -> None:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                self.assign(name, value, comment)
            case ast.AugAssign(target=ast.Name(id=name), op=ast.Add(), value=value):
                self.grow(name, "+=", value, comment)
            case ast.AugAssign(target=ast.Name(id=name), op=op, value=value):
                self.assign(name, ast.BinOp(ast.Name(name), op, value), comment)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(id=name), "append"), [value], [])):
                self.grow(name, "append", value, comment)
            case ast.Expr(value) if self.is_step(value):
                self.assign(UNNAMED, value, comment)
            case ast.Expr(ast.IfExp(test, yes, no)):
                self.add_statement(ast.If(test, [ast.Expr(yes)], [ast.Expr(no)]), comment)
            case ast.If(ast.BoolOp(ast.And(), [first, *rest]), body, []) if self.calls_a_tool(rest):
                inner = rest[0] if len(rest) == 1 else ast.BoolOp(ast.And(), rest)
                self.add_statement(ast.If(first, [ast.If(inner, body, [])], []), comment)
            case ast.If(test, yes_nodes, no_nodes):
                condition = self.argument(test)
                self.steps.append(
                    If(condition, self.block(yes_nodes), self.block(no_nodes), comment)
                )
            case ast.For(ast.Name(id=name), items, body, []):
                listed = self.argument(items)
                self.steps.append(For(self.sets(name), listed, self.block(body), comment))
            case ast.Pass() | ast.Expr(ast.Constant(None)):
                pass
            case _:
                refuse(instead_of(node))

    def sets(self, name: str) -> str:
        if not is_name(name):
            refuse(f"{name!r} cannot be a name. Choose another.")
        self.assigned.add(name)
        self.values.pop(name, None)
        return name

    def assign(self, name: str, node: ast.expr, comment: str = "") -> None:
        if self.is_step(node):
            self.add(name, node, comment)
            self.assigned.add(name)
            match self.steps[-1]:
                case Step(tool=tool) as step if tool in self.builtins:
                    self.steps[-1] = Report(name, tool, step.args, step.kwargs, comment)
        elif not self.calls_a_tool(skipped_at_times(node)):
            value = self.argument(node)
            self.steps.append(Assign(self.sets(name), "=", value, comment))
        elif any(isinstance(inner, ast.Name) and inner.id == name for inner in ast.walk(node)):
            is_list = isinstance(node, ast.ListComp)
            own = ast.Name(self.spell_out(new_name("value", self.taken), node))
            self.assign(name, ast.Subscript(own, ast.Slice()) if is_list else own, comment)
        else:
            self.spell_out(name, node)

    def grow(self, name: str, how: str, node: ast.expr, comment: str) -> None:
        value, target = self.argument(node), self.meaning(name)
        if not isinstance(target, Ref):
            refuse(f"{name!r} cannot be a name. Choose another.")
        self.steps.append(Assign(target.name, how, value, comment))

    def spell_out(self, name: str, node: ast.expr) -> str:
        """Write as branches or a loop a value whose calls are made only at times, or many times."""

        def setting(value: ast.expr) -> ast.stmt:
            return ast.Assign([ast.Name(name)], value)

        match node:
            case ast.IfExp(test, yes, no):
                self.statement(ast.If(test, [setting(yes)], [setting(no)]))
            case ast.BoolOp(op, [first, *rest]):
                self.statement(setting(first))
                so_far: ast.expr = ast.Name(name)
                goes_on = so_far if isinstance(op, ast.And) else ast.UnaryOp(ast.Not(), so_far)
                for value in rest:
                    self.statement(ast.If(goes_on, [setting(value)], []))
            case _:
                item, variable, items, tests = parts_of_comprehension(node)
                listed, hidden = self.argument(items), self.values.get(variable)
                self.statement(setting(ast.List([])))
                own = variable  # in Python it is the comprehension's alone
                if variable in self.assigned or variable == name:
                    self.taken.add(variable)
                    own = new_name(variable, self.taken)
                self.values[variable] = Ref(self.sets(own))
                body: ast.stmt = ast.Expr(
                    ast.Call(ast.Attribute(ast.Name(name), "append"), [item], [])
                )
                for test in reversed(tests):
                    body = ast.If(test, [body], [])
                self.steps.append(For(own, listed, self.block([body])))
                self.values[variable] = hidden or Ref(variable)
        return name

    def argument(self, node: ast.expr, depth: int = 0) -> Argument:
        def operation(operator: str, *operands: ast.expr | None) -> Operation:
            return Operation(operator, tuple(o and self.argument(o, depth + 1) for o in operands))

        if depth > MAX_DEPTH:
            refuse(TOO_DEEP)
        if self.calls_a_tool(skipped_at_times(node)):
            return self.meaning(self.spell_out(new_name("value", self.taken), node))
        match node:
            case ast.BinOp(
                ast.BinOp(ast.Constant(int(first)), ast.Sub(), ast.Constant()),
                ast.Sub(),
                ast.Constant(int(last)),
            ) if max(first, last) > 999:
                refuse("this looks like a date. Put it in quotes.")
            case ast.BinOp(left, op, right) if type(op) in SIGNS:
                return operation(SIGNS[type(op)], left, right)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
                return super().argument(node, depth)
            case ast.UnaryOp(sign, operand) if type(sign) in SIGNS:
                return operation(SIGNS[type(sign)], operand)
            case ast.BoolOp(word, [*first, last]):
                before = first[0] if len(first) == 1 else ast.BoolOp(word, first)
                return operation(SIGNS[type(word)], before, last)
            case ast.Compare(left, [comparison], [right]):
                if isinstance(comparison, ast.Is | ast.IsNot) and not is_singleton(right):
                    refuse('"is" goes only before None, True or False. Compare with ==.')
                return operation(SIGNS[type(comparison)], left, right)
            case ast.Compare(left, comparisons, rights) if not self.calls_a_tool(rights):
                pairs = zip(comparisons, pairwise([left, *rights]), strict=True)
                each: list[ast.expr] = [ast.Compare(a, [op], [b]) for op, (a, b) in pairs]
                if all(isinstance(r, ast.Name | ast.Attribute | ast.Constant) for r in rights[:-1]):
                    return self.argument(ast.BoolOp(ast.And(), each), depth)
            case ast.IfExp(test, yes, no):
                return operation("if", test, yes, no)
            case ast.ListComp() | ast.GeneratorExp():
                return self.comprehension(node, depth + 1)
            case ast.Subscript(holder, ast.Slice(lower, upper, step)):
                return operation("slice", holder, lower, upper, *([step] if step else []))
            case ast.Call(ast.Name(id=name), [value, form]) if name == FORMAT:
                return operation("format", value, form)
            case ast.Call(ast.Name(id=name), given, keywords) if self.is_function(name):
                fewest, most = ARGUMENTS.get(name, (1, len(given)))
                options = [k.value for k in keywords if (name, k.arg) == ("sorted", "reverse")]
                keys = [k.value for k in keywords if k.arg == "key" and name in TAKE_A_KEY]
                if fewest <= len(given) <= most and len(options) == len(keywords):
                    return operation(name, *given, *options)
                if len(given) == len(keys) == len(keywords) - len(options) == 1:
                    pairs_of = keyed(given[0], keys[0])
                    if self.calls_a_tool(keys):
                        return self.argument(by_first(name, pairs_of, keywords), depth + 1)
                    return operation(f"{name} by", pairs_of, *options)
            case ast.Call(ast.Name(id=name)) if name in self.builtins:
                hoisted = new_name(f"{name}_result", self.taken)
                self.assign(hoisted, node)
                return Ref(hoisted)
            case (
                ast.Name() | ast.Constant(str() | int() | float() | None) | ast.Call(ast.Name())
                | ast.Attribute() | ast.Subscript() | ast.List() | ast.Tuple() | ast.Dict()
            ):  # fmt: skip
                return super().argument(node, depth)
        raise PlanError(instead_of(node))

    def field(self, node: ast.Attribute | ast.Subscript, depth: int) -> Argument:
        holder = self.argument(node.value, depth + 1)
        if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
            refuse(f'"{node.attr}" starts with _, so it is not a field that a plan may read.')
        key = node.attr if isinstance(node, ast.Attribute) else self.argument(node.slice, depth + 1)
        if isinstance(holder, Ref) and isinstance(key, str | int):
            return Ref(holder.name, (*holder.path, key))
        return Operation("index", (holder, key))

    def template(self, pieces: list[ast.expr]) -> Template | str:
        parts: list[Argument] = []
        for node in pieces:
            part = self.argument(node)
            if isinstance(part, Operation) and part.operands[1:] == ("",):
                part = part.operands[0] if isinstance(part.operands[0], Ref) else part
            is_plain = isinstance(part, Ref) or isinstance(node, ast.Call | ast.Constant)
            parts.append(part if is_plain else Operation("format", (part, "")))
        return join_text(parts)

    def comprehension(self, node: ast.expr, depth: int) -> Comprehension:
        item, name, items, tests = parts_of_comprehension(node)
        listed, hidden = self.argument(items, depth), self.values.pop(name, None)
        all_tests = tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)
        test = self.argument(all_tests, depth) if tests else True
        found = Comprehension(self.argument(item, depth), name, listed, test)
        if hidden:
            self.values[name] = hidden
        return found

    def is_function(self, name: str) -> bool:
        return name in FUNCTIONS and name in self.builtins

    def is_step(self, node: ast.AST) -> bool:
        """Whether it is a call of a tool or of `report`, or the `...` of a step with no tool."""
        match node:
            case ast.Call(ast.Name(id=name)):
                return not (name in (TEMPLATE, FORMAT) or self.is_function(name))
            case ast.Call(ast.Constant(value)) | ast.Constant(value):
                return value is ...
        return False

    def calls_a_tool(self, nodes: Iterable[ast.expr]) -> bool:
        return any(self.is_step(inner) for node in nodes for inner in ast.walk(node))


def skipped_at_times(node: ast.expr) -> Sequence[ast.expr]:
    """The parts of a value that Python does not work out exactly once."""
    match node:
        case ast.BoolOp(_, values):
            return values[1:]
        case ast.IfExp(_, yes, no):
            return yes, no
        case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]):
            return item, *loop.ifs
    return ()


def parts_of_comprehension(node: ast.expr) -> tuple[ast.expr, str, ast.expr, list[ast.expr]]:
    match node:
        case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]):
            if isinstance(loop.target, ast.Name) and is_name(loop.target.id) and not loop.is_async:
                return item, loop.target.id, loop.iter, loop.ifs
    raise PlanError(instead_of(node))


def keyed(items: ast.expr, key: ast.expr) -> ast.ListComp:
    """`key=lambda x: x.day`, as `[[x.day, x] for x in items]`."""
    match key:
        case ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], _, None, []), body):
            loop = ast.comprehension(ast.Name(name), items, [], 0)
            return ast.ListComp(ast.List([body, ast.Name(name)]), [loop])
    raise PlanError(BAD_KEY)


def by_first(function: str, pairs: ast.expr, keywords: list[ast.keyword]) -> ast.expr:
    """A key that calls a tool needs a loop of steps. So collect the pairs, then go by those."""
    first, second = (ast.parse(text, mode="eval").body for text in ("lambda p: p[0]", "p[1]"))
    others = [keyword for keyword in keywords if keyword.arg != "key"]
    call = ast.Call(ast.Name(function), [pairs], [ast.keyword("key", first), *others])
    if function == "sorted":
        return ast.ListComp(second, [ast.comprehension(ast.Name("p"), call, [], 0)])
    return ast.Subscript(call, ast.Constant(1))


def is_singleton(node: Any) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, bool | None)
