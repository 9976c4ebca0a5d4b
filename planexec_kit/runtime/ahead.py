"""A look ahead: the same walk, where `call` may answer LATER. It only guesses.

A wrong guess costs a wasted read or a question, and never a write.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

from planexec_kit.plans.plan import Context, Plan, every, names_changed, nodes_of, tool_of
from planexec_kit.runtime.bounds import TooMuch
from planexec_kit.runtime.interpreter import Break, CallTool, Continue, Interpreter, Jump, Scope, Unknown


class NotKnownYet(BaseException):
    """A value depends on a call that has not been made."""


class SeenEnough(BaseException):
    """Ends a look ahead."""


def not_known_yet() -> Any:
    raise NotKnownYet


LATER = Unknown(not_known_yet)


class Ahead(Interpreter):
    """passing: told of each line that cannot be worked out yet, before the walk goes past it."""

    def __init__(
        self, plan: Plan, call: CallTool, passing: Callable[["Ahead", ast.stmt, Scope], None]
    ) -> None:
        super().__init__(plan, call)
        self.passing, self.gaps = passing, 0
        self.loops: list[ast.stmt] = []

    def look(self, lines: Iterable[ast.stmt], names: Context) -> None:
        with suppress(Exception, Jump, SeenEnough, NotKnownYet, TooMuch):
            self.run(lines, Scope(deepcopy(names)))

    def do(self, line: ast.stmt, scope: Scope) -> None:
        try:
            super().do(line, scope)
        except NotKnownYet:
            self.passing(self, line, scope)
            jumps = {type(each) for each in every([line])} & {ast.Break, ast.Continue}
            is_leaving = jumps and not isinstance(line, ast.For | ast.While)
            changed = names_changed(self.loops[-1] if is_leaving and self.loops else line)
            scope.names |= dict.fromkeys(changed, LATER)
            if is_leaving and self.loops:
                raise (Break if ast.Break in jumps else Continue) from None

    def loop(self, line: ast.For | ast.While, scope: Scope) -> None:
        self.loops.append(line)
        try:
            super().loop(line, scope)
        finally:
            self.loops.pop()

    # One item that is not known must not hide the calls in the next.

    def work_out(self, node: ast.expr, scope: Scope) -> Any:
        if isinstance(node, ast.GeneratorExp):
            return iter(self.collect(node.elt, self.each(node.generators, scope)))
        return super().work_out(node, scope)

    def part(self, node: ast.expr, scope: Scope) -> Any:
        try:
            return super().part(node, scope)
        except NotKnownYet:
            self.gaps += 1
            return None

    def parts(self, nodes: Iterable[ast.expr], scope: Scope) -> list[Any]:
        return self.whole(self.gaps, super().parts(nodes, scope))

    def collect(self, item: ast.expr, scopes: Iterator[Scope]) -> list[Any]:
        return self.whole(self.gaps, super().collect(item, scopes))

    def whole(self, gaps_before: int, values: list[Any]) -> list[Any]:
        if self.gaps > gaps_before:
            raise NotKnownYet
        return values


def may_end(line: ast.stmt) -> bool:
    """Whether the plan may end in this line, so that what follows is never come to."""
    lines = list(every([line]))
    calls = {tool_of(node) for each in lines for node in nodes_of(each)}
    return "final_answer" in calls or any(isinstance(each, ast.Raise | ast.Assert) for each in lines)
