"""Python habits that no prompt cured in a small model, and what they mean in the notation.

- `cost = claim.flight_cost` only names a value, so the value is put wherever the name is used.
- A call inside another, or one with a field after it, becomes a step of its own.
- A name that is given to two different calls is numbered the second time.
- `print(...)` or `5. Report the total` is no step, since somebody else writes the report.
- `if stock > 0: ...` cannot be settled before the results exist, so it becomes a step with no tool.

Nothing is evaluated, and no tool call is dropped or invented.
"""

import ast
import re
from collections.abc import Container
from itertools import count
from typing import TypeGuard

from planexec_kit.errors import PlanError
from planexec_kit.plans.lines import MAX_BYTES
from planexec_kit.plans.notation import parse
from planexec_kit.plans.parsing import parse_plan
from planexec_kit.plans.plan import Step
from planexec_kit.plans.tokens import TEMPLATE, cut_statement

CHOICE = "choice"
CONDITION = re.compile(
    r"^ *(?:\d+[.)] *[Ii]f |if |(?:[^#\n]{1,200}\)|[\w.) ]{1,40}= *[\w.]+) if [^#\n]{1,200} else )",
    re.MULTILINE,
)
LIST_MARKS = re.compile(r"^ *(?:\d+[.)] |```\w*)", re.MULTILINE)
REPORT = re.compile(r"^ *\d+[.)] *[Rr]eport [^(=\n]*$", re.MULTILINE)
LINE = re.compile(r"^( *(?:\d+[.)] *)?)(\w+ *[=(].*)", re.MULTILINE)
DATA = (ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.List, ast.Tuple, ast.Dict)
LONGEST_VALUE = 300  # characters. Copying lists into lists could otherwise grow without bound.
LONGEST_REPLY = MAX_BYTES // 50  # anything longer is read as it stands


def read_steps(text: str, tools: Container[str] = ()) -> list[Step]:
    """The steps in a model's reply, or a PlanError that names the line."""
    if len(text) > LONGEST_REPLY:
        return list(parse_plan(text).steps)
    condition = CONDITION.search(text)
    calls = text[: condition.start()] if condition else text
    tidied = LINE.sub(Tidier(text, tools).line, REPORT.sub("", calls))
    try:
        steps = list(parse_plan(tidied).steps)
    except PlanError:
        if LINE.search(tidied):
            raise
        return list(parse_plan(text).steps)  # no call was left, so the whole reply is judged
    if condition:
        if steps[-1].id == CHOICE and steps[-1].tool is None:
            steps.pop()  # it only announced the `if`
        steps.append(Step(CHOICE, description=on_one_line(text[condition.start() :])))
    return steps


def on_one_line(branches: str) -> str:
    """The statements must stay apart, for a model will copy them."""
    lines = filter(None, map(str.strip, LIST_MARKS.sub("", branches).splitlines()))
    return "; ".join(lines).replace(":; ", ": ")


class Tidier(ast.NodeTransformer):
    """Rewrites a reply line by line. A line that shows none of the habits is left as it is."""

    def __init__(self, reply: str, tools: Container[str]) -> None:
        self.can_print = "print" in tools
        self.taken = set(re.findall(r"\w+", reply))
        self.meanings: dict[str, ast.expr] = {}  # what each name stands for by now
        self.inner: list[str] = []  # the calls taken out of the current line
        self.listed: dict[str, str] = {}  # name -> call, in the current unbroken list
        self.position = 0

    def line(self, match: re.Match[str]) -> str:
        mark, written = match.groups()
        if match.start() > self.position + 1 or mark.strip() in ("1.", "1)"):
            self.listed = {}  # this may be the plan written again, and must not run twice
        self.position = match.end()
        try:
            cut = cut_statement(written)
            [statement] = parse(cut.source)
            before = ast.unparse(statement)
        except (PlanError, ValueError):
            return match[0]
        if cut.end < len(written) or not all(map(is_plain, ast.walk(statement))):
            return match[0]
        self.inner = []
        rest = self.rewrite(statement)
        if rest is None or (rest == [before] and not self.inner):
            return match[0]
        steps = "; ".join([*self.inner, *rest])
        return steps and f"{mark}{steps}{f'  #{cut.comment}' * bool(cut.comment)}"

    def rewrite(self, statement: ast.stmt) -> list[str] | None:
        """What remains of a statement once its inner calls are out. None if it is no habit."""
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Name(id="print")) as call) if not self.can_print:
                self.arguments(call)
                return []
            case ast.Expr(value=call) if is_tool_call(call):
                return [ast.unparse(self.arguments(call))]
            case ast.Assign(targets=[ast.Name(id=name)], value=call) if is_tool_call(call):
                source = ast.unparse(self.arguments(call))
                own = name if self.listed.setdefault(name, source) == source else self.fresh(name)
                self.meanings[name] = ast.Name(own)
                return [f"{own} = {source}"]
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                value = self.visit(value)
                if can_be_named(value):
                    self.meanings[name] = value
                    return []
        return None

    def arguments(self, call: ast.Call) -> ast.Call:
        return ast.Call(call.func, [*map(self.visit, call.args)], [*map(self.visit, call.keywords)])

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.meanings.get(node.id, node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        call = self.arguments(node)
        if not is_tool_call(call):
            return call
        name = self.fresh(f"{ast.unparse(call.func)}_result")
        self.inner.append(f"{name} = {ast.unparse(call)}")
        return ast.Name(name)

    def fresh(self, name: str) -> str:
        name = next(n for i in count(1) if (n := f"{name}{i if i > 1 else ''}") not in self.taken)
        self.taken.add(name)
        return name


def is_tool_call(node: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and getattr(node.func, "id", TEMPLATE) != TEMPLATE


def can_be_named(value: ast.expr) -> bool:
    """An id, None or a part of a result. Figures that the model states are most likely made up."""
    if isinstance(value, ast.Constant) and not isinstance(value.value, str | None):
        return False
    named = any(isinstance(node, ast.Name) for node in ast.walk(value))
    return (named or isinstance(value, ast.Constant)) and len(ast.unparse(value)) <= LONGEST_VALUE


def is_plain(node: ast.AST) -> bool:
    """Whether it is data or a call by name. A call inside anything else might never be meant."""
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name)
    return isinstance(node, DATA) or not isinstance(node, ast.expr)
