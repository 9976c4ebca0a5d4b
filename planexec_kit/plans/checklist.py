"""The checklist: are the steps clear, is the order defined, is each hand-off defined?"""

import ast
from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import EnumType
from functools import cached_property
from itertools import count
from types import GenericAlias, NoneType
from typing import Any, Literal, get_args, get_origin

from planexec_kit.errors import UsageError
from planexec_kit.plans.annotations import fields_of, fits, kind_of, options, part_type, type_name
from planexec_kit.plans.language import CHANGING, CONSTANTS, MODULES, has_member
from planexec_kit.plans.plan import (
    Code,
    Plan,
    Ref,
    Step,
    blocks_of,
    inputs_of,
    names_changed,
    own_names,
    root_of,
    tool_of,
    written,
)
from planexec_kit.plans.signature import Signature, by_name

Tools = Iterable[Signature] | Mapping[str, Signature]

QUESTIONS = {  # the checklist's three questions, in priority, and the problems that answer "no"
    "steps_clear": ("empty_plan", "unknown_tool", "duplicate_id", "vague_step", "always_true"),
    "order_defined": ("wrong_order", "may_be_unset"),
    "handoff_defined": ("unknown_reference", "bad_arguments", "type_mismatch", "unused_result"),
}
ADVICE = ("duplicate_id", "vague_step", "always_true", "unused_result")  # the others block the plan
IMPORTS = {name: f"import {name}" for name in MODULES} | {
    name: f"from {module} import {name}" for module in MODULES for name in MODULES[module]
}
IN_A_TEXT = " For a value that a text gives, write name = ...  # which value. You are shown it."
MANY = 50  # looking for a near miss is slow, and nobody reads thousands of them
UNSET = object()  # in place of the type of a name that may have no value


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a plan. `str(problem)` says how to fix it."""

    step: str | None
    kind: str
    message: str
    label: str = field(default="", compare=False, repr=False)  # of its step, or else of its line

    @property
    def blocking(self) -> bool:
        return self.kind not in ADVICE

    def stops(self, vague_ok: bool = False) -> bool:
        """Whether it stops an agent. A step with no tool does, unless the agent can do one."""
        return self.blocking or (self.kind == "vague_step" and not vague_ok)

    def __str__(self) -> str:
        return self.message


def check_plan(plan: Plan, tools: Tools, known: Mapping[str, Any] = {}) -> list[Problem]:
    """Every problem, line by line. Nothing is run. known: the types of names that exist already."""
    if not isinstance(plan, Plan):
        raise UsageError(f"check_plan needs a Plan, not a {type(plan).__name__}. Call parse_plan.")
    named = by_name(tools)
    return Rehearsal(plan.for_tools(named), named, known).problems()


def obstacles(plan: Plan, tools: Tools) -> list[Problem]:
    return [problem for problem in check_plan(plan, tools) if problem.stops()]


def next_fix(problems: Iterable[Problem]) -> str:
    """What to mend first: blocking problems before advice, each in the checklist's priority."""
    priority = [kind for kinds in QUESTIONS.values() for kind in kinds]
    first = min(problems, key=lambda p: (not p.blocking, priority.index(p.kind)), default=None)
    return str(first) if first else "ready"


class Rehearsal:
    """Goes through a plan as a run would, but holds the type of each value in place of it."""

    def __init__(self, plan: Plan, tools: Mapping[str, Signature], known: Mapping[str, Any]):
        self.plan, self.tools = plan, tools
        self.types: MutableMapping[str, Any] = dict(known)
        self.found: dict[ast.stmt, list[Problem]] = {}
        self.used: set[str] = set()
        self.hints = count()
        self.has_edited = False  # after `row["late"] = True`, any dict may hold anything
        self.line: ast.stmt = ast.Pass()  # where it is now
        self.step: Step | None = None

    def problems(self) -> list[Problem]:
        plan, steps = self.plan, {step.label: step for step in self.plan.steps}
        self.go_through(plan.tree)
        for line in plan.lines:
            step = steps.get(plan.labels[line])
            self.line, self.step = line, step
            if step and step.label != step.id and plan.is_straight:
                self.add("duplicate_id", "has an earlier step's name. Give it a name of its own.")
            if step and step.id not in self.used and step is not plan.steps[-1]:
                tool = self.tools.get(step.tool or "")
                if tool and not tool.writes and tool.returns is not NoneType:
                    self.add("unused_result", "gives a result that no step uses. Use or drop it.")
        found = [problem for line in plan.lines for problem in self.found.get(line, ())]
        empty = Problem(None, "empty_plan", "The plan has no steps. Add a tool call.")
        return found if steps else [empty, *found]

    def add(self, kind: str, fault: str) -> Any:
        """Note a problem. What is at fault could have any type, so that no other follows."""
        if step := self.step:
            problem = Problem(step.id, kind, f'Step "{step.id}" {fault}', step.label)
        else:
            head, label = self.plan.head(self.line)[:80], self.plan.labels[self.line]
            problem = Problem(None, kind, f"`{head}` {fault}", label)
        if problem not in (found := self.found.setdefault(self.line, [])) and len(found) < MANY:
            found.append(problem)
        return Any

    def go_through(self, block: list[ast.stmt]) -> bool:
        """Whether a run can come out at the block's end."""
        passes = [self.statement(line) for line in block]
        return all(passes)

    def statement(self, line: ast.stmt) -> bool:
        self.line = line
        match line:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                held = self.type_of(value)
                for target in line.targets if isinstance(line, ast.Assign) else [line.target]:
                    self.assign(target, held)
            case ast.AugAssign(ast.Name(name), _, value):
                self.look_at(ast.Name(name, ast.Load()), value, line.target)
            case ast.If(test):
                fields = fields_of(held := self.type_of(test))
                if fields and all(map(fields_of, options(held))) and not fits(held, dict):
                    hint = f"which is always true. Test a field: {', '.join(fields)}."
                    self.add("always_true", f"tests {self.plan.source(test)}, {hint}")
                return self.either_way(line, [line.body, line.orelse])
            case ast.For(target, items):
                self.either_way(line, [line.body, line.orelse], (target, self.item_of(items)))
            case ast.While(test):
                is_endless = isinstance(test, ast.Constant)
                self.type_of(test)
                self.either_way(line, [line.body] if is_endless else [line.body, line.orelse])
            case ast.Try(body, handlers, otherwise, last):
                self.look_at(*(handler.type for handler in handlers if handler.type))
                self.types.update({handler.name: Any for handler in handlers if handler.name})
                passes = self.either_way(line, [body + otherwise, *(h.body for h in handlers)])
                return self.go_through(last) and passes
            case ast.ImportFrom(module, names) if module not in MODULES:
                if any(each.asname or each.name not in self.tools for each in names):
                    hint = f"The tools need no import, and the modules are: {', '.join(MODULES)}."
                    self.add("unknown_tool", f"imports what a plan lacks. Delete it. {hint}")
            case ast.Expr(value):
                self.type_of(value)
                return value in self.plan.step_at or tool_of(value) != "final_answer"
            case _:
                self.type_of(line)
        return not isinstance(line, ast.Break | ast.Continue | ast.Raise)

    def either_way(self, line: ast.stmt, arms: list[list[ast.stmt]], item: Any = None) -> bool:
        """A name that the arms change can have any type. It is set if each way out has set it."""
        changed, ends = sorted(names_changed(line)), []
        before = {n: UNSET if self.types.get(n, UNSET) is UNSET else Any for n in changed}
        for arm in arms:
            self.types.update(before)
            is_round = arm is arms[0] and isinstance(line, ast.For | ast.While)  # no way out
            if is_round and item:
                self.assign(*item)
            if self.go_through(arm) and not is_round:
                ends.append({name for name in changed if self.types[name] is UNSET})
        self.types.update(dict.fromkeys(changed, Any) | dict.fromkeys(set().union(*ends), UNSET))
        return bool(ends)

    def assign(self, target: ast.expr, held: Any) -> None:
        if isinstance(target, ast.Name):
            self.types[target.id] = held
        else:
            self.type_of(target)

    def look_at(self, *nodes: ast.AST) -> None:
        for node in nodes:
            self.type_of(node)

    def type_of(self, node: ast.AST) -> Any:
        """The type of an expression, with a problem noted for each fault in it."""
        if step := self.plan.step_at.get(node):
            outer, self.step = self.step, step
            held, self.step = self.call(step), outer
            return held
        match node:
            case ast.Name() if type(node.ctx) is ast.Load:
                self.used.add(node.id)
                held = self.types.get(node.id, UNSET)
                return self.missing(node.id) if held is UNSET else held
            case ast.Constant():
                return (
                    Any if node.value is None else type(node.value)
                )  # `best = None` is only a start
            case ast.Name():
                self.assign(node, Any)
            case ast.Call(ast.Attribute(owner, method)):
                self.look_at(owner, *node.args, *node.keywords)
                self.has_edited |= method in ("update", "setdefault")
                self.types.update(dict.fromkeys(root_of(owner) if method in CHANGING else (), Any))
            case ast.Subscript(owner, index, ast.Store()):
                self.look_at(owner, index)
                self.has_edited = True
                self.types.update(dict.fromkeys(root_of(owner), Any))
            case ast.Attribute(owner, key) | ast.Subscript(owner, ast.Constant(key)):
                return self.part_of(node, owner, key)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                self.types.update(dict.fromkeys(names_changed(node), Any))
                around, self.types = self.types, ChainMap({}, self.types)
                for loop in node.generators:
                    self.assign(loop.target, self.item_of(loop.iter))
                    self.look_at(*loop.ifs)
                made = [self.type_of(p) for p in inputs_of(node) if isinstance(p, ast.expr)]
                self.types = around
                return GenericAlias(list, made[0]) if isinstance(node, ast.ListComp) else Any
            case ast.Lambda():  # it is called later, when other names may exist
                around, own = self.types, dict.fromkeys(own_names(node), Any)
                self.types = ChainMap(own, self.written, around)
                self.type_of(node.body)
                self.types = around
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [ast.Constant(str(text))]):
                if hint := never_equal(self.type_of(left), text):
                    test = self.plan.source(node)
                    self.add("type_mismatch", f"can never match in {test}. {hint}")
            case _:
                self.look_at(*inputs_of(node))
        return str if isinstance(node, ast.JoinedStr) else Any

    @cached_property
    def written(self) -> dict[str, Any]:
        """Every name that the plan sets, wherever it does."""
        nodes = (node for line in self.plan.tree for node in ast.walk(line))
        given = {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
        return {n: Any for line in self.plan.tree for n in names_changed(line) if n in given}

    def missing(self, name: str) -> Any:
        if name in self.plan.functions or name in CONSTANTS:
            return Any
        kind = "may_be_unset" if name in self.types else "wrong_order"
        if not self.step and not blocks_of(self.line) and name in names_changed(self.line):
            start = "[]" if isinstance(self.line, ast.Expr) else "0"
            fault = f" before it exists. Write {name} = {start} first."
        elif name in self.types:
            self.types[name] = Any
            hint = f"Move this line there, or write {name} = None above the if or the for."
            fault = f", which only an arm or a loop sets. {hint}"
        elif self.step and name == self.step.id:
            return self.add(kind, "uses its own result. Give it an earlier step's result.")
        elif name in self.written:
            fault = f' before it exists. Move "{name}" above it.'
        elif name in self.tools:
            hint = f"Give its call a name, as in result = {name}(...), and use result."
            kind, fault = "unknown_reference", f", which is a tool and no result. {hint}"
        else:
            hint = self.hint(name, self.types)
            hint = hint or " Add a step that does, or write the value itself, text in quotes."
            kind, fault = "unknown_reference", f", which no earlier step produces.{hint}"
        return self.add(kind, f'uses "{name}"{fault}')

    def hint(self, name: str, among: Mapping[str, Any]) -> str:
        """For an unknown name: a record with such a field, an import, or a name like it."""
        recent = list(among)[:-200:-1] if next(self.hints) < MANY else []
        if owners := [each for each in recent if name in fields_of(among[each])]:
            return f" Did you mean {owners[0]}.{name}?"
        return f" Write {IMPORTS[name]} first." if name in IMPORTS else did_you_mean(name, recent)

    def part_of(self, node: ast.expr, owner: ast.expr, key: Any) -> Any:
        held = self.type_of(owner)
        kinds = [kind for kind in map(kind_of, options(held)) if kind]
        if self.has_edited and fits(held, dict):
            return Any
        with suppress(LookupError):
            return part_type(held, key)
        if any(has_member(k, key) if isinstance(key, str) else issubclass(k, str) for k in kinds):
            return Any
        whole, holder = self.plan.source(node), self.plan.source(owner)
        hint = f"Use {holder} itself.{IN_A_TEXT if held is str else ''}"
        if fields := fields_of(held):
            elsewhere = where_to_find(str(key), self.tools) or did_you_mean(str(key), fields)
            hint = f"Its fields are: {', '.join(fields)}.{elsewhere}"
        fault = f"uses {whole}, but {holder} ({type_name(held)}) has no {key!r}. {hint}"
        return self.add("type_mismatch", fault)

    def item_of(self, items: ast.expr) -> Any:
        """What a loop through these is given."""
        held = self.type_of(items)
        if fits(held, dict | str):
            return Any
        with suppress(LookupError):
            return part_type(held, 0)
        name = self.plan.source(items)
        lists = [f"{name}.{n}" for n, each in fields_of(held).items() if fits(each, list)]
        hint = f"Go through {' or '.join(lists)}." if lists else "Use it as it is, with no loop."
        return self.add("type_mismatch", f"needs a list, but {name} is {type_name(held)}. {hint}")

    def call(self, step: Step) -> Any:
        """Is there such a tool, and does it get the arguments that it takes?"""
        args = [self.type_of(each) for each in getattr(step.node, "args", ())]
        types = {word.arg: self.type_of(word.value) for word in getattr(step.node, "keywords", ())}
        if step.tool is None:
            return self.add("vague_step", "names no tool. Say which tool does it, and with what.")
        if not (tool := self.tools.get(step.tool)):
            if step.tool == "input":
                is_right = (len(args), *step.kwargs) in [(1,), (0, "question")]
                return str if is_right else self.add("bad_arguments", "must call input(question).")
            hint = self.hint(step.tool, self.tools) or " Remove the step, or use a real tool."
            hint += f" The tools are: {', '.join(self.tools) or 'none'}."
            return self.add("unknown_tool", f'calls "{step.tool}", which is not a tool.{hint}')
        try:
            arguments = tool.bind(step.args, step.kwargs)
        except TypeError as error:
            self.add("bad_arguments", f"{error}. Call it as {tool.usage}.{filter_hint(step, tool)}")
            return tool.returns
        types.update(zip(tool.parameters, args, strict=False))
        for name, given in arguments.items():
            held, wanted = types[name], tool.parameters[name]
            if held is wanted:
                continue
            if not (tool.accepts(name, given) if is_literal(given) else fits(held, wanted)):
                self.add("type_mismatch", wrong_argument(step, tool, name, held))
        return tool.returns


def is_literal(given: Any) -> bool:
    if isinstance(given, list | dict):
        return all(map(is_literal, given.values() if isinstance(given, dict) else given))
    return not isinstance(given, Ref | Code)


# Hints. A small model repairs its plan from their words.


def wrong_argument(step: Step, tool: Signature, name: str, held: Any) -> str:
    given = tool.bind(step.args, step.kwargs)[name]
    shown = written(given)[:60] + ("" if is_literal(given) else f" ({type_name(held)})")
    hint = "Pass a value of that type, or the name of a step that produces one."
    if fields := [n for n, part in fields_of(held).items() if fits(part, tool.parameters[name])]:
        parts = [f"{given}.{each}" for each in ([name] if name in fields else fields)]
        args = [Code(parts[0]) if each is given else each for each in step.args]
        kwargs = {key: Code(parts[0]) if key == name else each for key, each in step.kwargs.items()}
        mended = replace(step, args=args, kwargs=kwargs).call
        hint = f"Pass one field of it: {' or '.join(parts)}."
        hint += f" For example, change {step.call} to {mended}."
    return f'passes {shown} as "{name}", but {tool.name} needs {tool.needs(name, given)}. {hint}'


def never_equal(held: Any, text: str) -> str:
    """`order == "paid"` is no error in Python. It is only never true."""
    if isinstance(held, EnumType) and not issubclass(held, str):
        return "Use its .value."
    if isinstance(held, EnumType) or get_origin(held) is Literal:
        choices = list(get_args(held) or held)
        return "" if text in choices else f"Use one of {', '.join(map(written, choices))}."
    if fits(str, held) or fits(held, str):
        return ""
    fields = ", ".join(fields_of(held))
    return (
        f"Use one field: {fields}."
        if fields
        else f"It is {type_name(held)}, which never equals a text."
    )


def filter_hint(step: Step, tool: Signature) -> str:
    """A model often hands a tool the test that it should make on each item of the result."""
    if not (name := next((name for name in step.kwargs if name not in tool.parameters), None)):
        return ""
    is_a_field = any(name in fields_of(item) for item in get_args(tool.returns))
    test = f", and test item.{name} with an if in a loop" if is_a_field else ""
    return f" Delete {name}={written(step.kwargs[name])[:60]}{test}."


def where_to_find(key: str, tools: Mapping[str, Signature]) -> str:
    """For a field that was looked for in the wrong record."""
    calls = [
        f"{tool.name}({', '.join(name for name in tool.parameters if name not in tool.defaults)})"
        for tool in tools.values()
        if not tool.writes and key in (*fields_of(tool.returns), type_name(tool.returns).lower())
    ]
    return f" For the {key}, call {' or '.join(calls)}." if calls else ""


def did_you_mean(name: str, names: Iterable[str]) -> str:
    names = list(names)
    matches = get_close_matches(name[:100], names, n=1, cutoff=0.75)
    matches = matches or [longer for longer in names if longer.startswith(f"{name}_")]
    return f' Did you mean "{matches[0]}"?' if matches else ""
