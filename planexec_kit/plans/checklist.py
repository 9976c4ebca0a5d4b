"""The checklist: are the steps clear, is the order defined, is each hand-off defined?"""

import ast
from collections import ChainMap
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import EnumType
from functools import cached_property
from types import GenericAlias, NoneType
from typing import Any, Literal, get_args, get_origin

from planexec_kit.errors import UsageError
from planexec_kit.plans.annotations import fields_of, fits, kind_of, options, part_type, type_name
from planexec_kit.plans.language import AFTER, CHANGING, CONSTANTS, MODULES, has_member
from planexec_kit.plans.plan import Code, Plan, Ref, Step, names_changed, root_of, tool_of, written
from planexec_kit.plans.signature import Signature, by_name

Types = ChainMap[str, Any]  # a name -> the type of its value. Each arm and loop adds a layer.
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
MAX_HINTS = 50  # looking for a near miss is slow, and nobody reads thousands of them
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
        self.plan, self.tools, self.known = plan, tools, known
        self.found: dict[ast.stmt, list[Problem]] = {}
        self.used: set[str] = set()
        self.line: ast.stmt = ast.Pass()  # where it is now
        self.step: Step | None = None

    def problems(self) -> list[Problem]:
        plan = self.plan
        self.go_through(plan.tree, ChainMap(dict(self.known)))
        steps = {step.label: step for step in plan.steps}
        for self.line in plan.lines:
            if not (step := steps.get(plan.labels[self.line])):
                continue
            self.step, tool = step, self.tools.get(step.tool or "")
            if step.label != step.id and plan.is_straight:
                self.add("duplicate_id", "has the name of an earlier step. Give it its own.")
            is_used = step.id in self.used or step is plan.steps[-1]
            if tool and not (is_used or tool.writes or tool.returns is NoneType):
                self.add("unused_result", "gives a result that no step uses. Use or drop it.")
        empty = (
            []
            if steps
            else [Problem(None, "empty_plan", "The plan has no steps. Add a tool call.")]
        )
        return empty + [problem for line in plan.lines for problem in self.found.get(line, ())]

    def add(self, kind: str, fault: str) -> Any:
        """Note a problem. What is at fault could have any type, so that it is reported once."""
        if step := self.step:
            problem = Problem(step.id, kind, f'Step "{step.id}" {fault}', step.label)
        else:
            head, label = self.plan.head(self.line)[:80], self.plan.labels[self.line]
            problem = Problem(None, kind, f"`{head}` {fault}", label)
        if problem not in (found := self.found.setdefault(self.line, [])) and len(found) < 20:
            found.append(problem)
        return Any

    def go_through(self, block: list[ast.stmt], types: Types) -> bool:
        """Whether a run can come out at the block's end."""
        return all([self.statement(line, types) for line in block])

    def statement(self, line: ast.stmt, types: Types) -> bool:
        self.line = line
        match line:
            case ast.Assign(targets=targets, value=value):
                held = self.type_of(value, types)
                for target in targets:
                    self.assign(target, held, types)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.type_of(value, types), types)
            case ast.AugAssign(target, _, value):
                self.type_of(ast.Tuple([target, value]), types)
                self.assign(target, Any, types)
            case ast.If(test, body, otherwise):
                if fields := fields_of(held := self.type_of(test, types)):
                    if all(map(fields_of, options(held))) and not fits(held, dict):
                        hint = f"which is always true. Test a field: {', '.join(fields)}."
                        self.add("always_true", f"tests {self.plan.source(test)}, {hint}")
                return merge(self.arm(body, types) + self.arm(otherwise, types), types)
            case ast.For(target, items, body, otherwise):
                item = self.item_of(items, types)
                loosen(line, types)
                self.assign(target, item, inside := types.new_child())
                self.go_through(body, inside)
                self.after_loop(line, bool(otherwise), types)
            case ast.While(test, body, otherwise):
                loosen(line, types)
                self.type_of(test, types)
                self.arm(body, types)
                self.after_loop(line, bool(otherwise) or isinstance(test, ast.Constant), types)
            case ast.Try(body, handlers, otherwise, last):
                ends = self.arm(body + otherwise, types)
                loosen(line, types)
                for handler in handlers:
                    self.line = line
                    self.type_of(handler.type or ast.Tuple([]), types)
                    types[handler.name or ""] = Any
                    ends += self.arm(handler.body, types)
                return all([merge(ends, types), self.go_through(last, types)])
            case ast.ImportFrom(module, names) if module not in MODULES:
                if any(each.asname or each.name not in self.tools for each in names):
                    hint = f"The tools need no import, and the modules are: {', '.join(MODULES)}."
                    self.add("unknown_tool", f"imports what a plan lacks. Delete it. {hint}")
            case ast.Expr(value) if tool_of(value) == "final_answer":
                self.type_of(value, types)
                return value in self.plan.step_at
            case _:
                self.type_of(line, types)
        return not isinstance(line, ast.Break | ast.Continue | ast.Raise)

    def arm(self, block: list[ast.stmt], types: Types) -> list[Types]:
        """The types at its end, if a run can come out there."""
        inside = types.new_child()
        return [inside] if self.go_through(block, inside) else []

    def after_loop(self, loop: ast.For | ast.While, is_sure: bool, types: Types) -> None:
        """A `while True`, or a loop with an else, is trusted to have set its names."""
        self.arm(loop.orelse, types)
        types.update(dict.fromkeys(names_changed(loop) if is_sure else (), Any))

    def assign(self, target: ast.expr, held: Any, types: Types) -> None:
        if isinstance(target, ast.Name):
            types[target.id] = Any if held is NoneType else held
        else:
            self.type_of(target, types.new_child(dict.fromkeys(unpacked(target), Any)))
            types.update(dict.fromkeys(names_changed(target), Any))

    def type_of(self, node: ast.AST, types: Types) -> Any:
        """The type of an expression, with a problem noted for each fault in it."""
        if step := self.plan.step_at.get(node):
            outer, self.step = self.step, step
            result, self.step = self.call(step, types), outer
            return result
        match node:
            case ast.Name(id=name):
                self.used.add(name)
                held = types.get(name, UNSET)
                return self.missing(name, types) if held is UNSET else held
            case ast.Constant(value=value):
                return type(value)
            case ast.Call(ast.Attribute(owner, method), args, keywords):
                self.type_of(ast.Tuple([owner, *args, *(w.value for w in keywords)]), types)
                types.update(dict.fromkeys(root_of(owner) if method in CHANGING else (), Any))
                return Any
            case ast.Attribute(owner, key) | ast.Subscript(
                owner, ast.Constant(str() | int() as key), ast.Load()
            ):
                return self.part_of(node, owner, key, types)
            case ast.NamedExpr(target, value):
                self.assign(target, held := self.type_of(value, types), types)
                return held
            case ast.List(items):
                return GenericAlias(list, common([self.type_of(item, types) for item in items]))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                types.update(dict.fromkeys(names_changed(node), Any))
                inside = types.new_child()
                for loop in node.generators:
                    self.assign(loop.target, self.item_of(loop.iter, inside), inside)
                    self.type_of(ast.Tuple(loop.ifs), inside)
                item = (
                    ast.Tuple([node.key, node.value])
                    if isinstance(node, ast.DictComp)
                    else node.elt
                )
                held = self.type_of(item, inside)
                return GenericAlias(list, held) if isinstance(node, ast.ListComp) else Any
            case ast.Lambda(parameters, body):  # it may be called when other names exist
                own = {each.arg: Any for each in parameters.args}
                self.type_of(body, ChainMap(own, self.every_name))
                return Any
            case ast.Compare(
                left, [ast.Eq() | ast.NotEq()], [ast.Constant(str() | int() as value)]
            ):
                if hint := never_equal(self.plan.source(left), self.type_of(left, types), value):
                    self.add(
                        "type_mismatch", f"can never match in {self.plan.source(node)}. {hint}"
                    )
                return bool
        for part in list(ast.iter_child_nodes(node))[1 if tool_of(node) else 0 :]:
            self.type_of(part, types)
        return {ast.JoinedStr: str, ast.Dict: dict}.get(type(node), Any)

    @cached_property
    def every_name(self) -> dict[str, Any]:
        return dict.fromkeys(set(self.known).union(*map(names_changed, self.plan.tree)), Any)

    @cached_property
    def edits_dicts(self) -> bool:
        """If it does, a dict may hold anything, under whichever name it is reached."""
        nodes = (node for line in self.plan.tree for node in ast.walk(line))
        return any(
            getattr(node, "attr", "") in ("update", "setdefault")
            or (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store))
            for node in nodes
        )

    def missing(self, name: str, types: Types) -> Any:
        if name in self.plan.functions or name in CONSTANTS:
            return Any
        kind, hint = "may_be_unset" if name in types else "wrong_order", f'Move "{name}" above it.'
        if self.step and name == self.step.id and name not in types:
            return self.add(kind, "uses its own result. Give it an earlier step's result.")
        if not hasattr(self.line, "body") and name in names_changed(self.line):
            hint = f"Write {name} = {'[]' if isinstance(self.line, ast.Expr) else 0} first."
        elif name in types:
            types[name] = Any
            hint = f"Move this line there, or write {name} = None above the if or the for."
            return self.add(kind, f'uses "{name}", which only an arm or a loop sets. {hint}')
        if name in self.every_name:
            return self.add(kind, f'uses "{name}" before it exists. {hint}')
        if name in self.tools:
            fault = f"is a tool and no result. Give its call a name, as in result = {name}(...), and use result."
        else:
            hint = source_of(name, self.tools, types) if len(self.found) < MAX_HINTS else ""
            hint = hint or " Add a step that does, or write the value itself, text in quotes."
            fault = f"no earlier step produces.{hint}"
        return self.add("unknown_reference", f'uses "{name}", which {fault}')

    def part_of(self, node: ast.expr, owner: ast.expr, key: str | int, types: Types) -> Any:
        held = self.type_of(owner, types)
        kinds = [kind for kind in map(kind_of, options(held)) if kind]
        if any(issubclass(kind, Mapping) for kind in kinds) and self.edits_dicts:
            return Any
        with suppress(LookupError):
            return part_type(held, key)
        if any(has_member(k, key) if isinstance(key, str) else issubclass(k, str) for k in kinds):
            return Any
        whole, holder = self.plan.source(node), self.plan.source(owner)
        hint = f"Use {holder} itself."
        if fields := fields_of(held):
            hint = (
                f"Its fields are: {', '.join(fields)}.{where_to_find(str(key), fields, self.tools)}"
            )
        elif held is str and isinstance(owner, ast.Name):
            hint += " For a value that a text gives, write name = ...  # which value. You are then shown it."
        fault = f"uses {whole}, but {holder} ({type_name(held)}) has no {key!r}. {hint}"
        return self.add("type_mismatch", fault)

    def item_of(self, items: ast.expr, types: Types) -> Any:
        """What a loop through these is given."""
        held = self.type_of(items, types)
        if any(fits(held, kind) for kind in (dict, str)):
            return Any
        with suppress(LookupError):
            return part_type(held, 0)
        name = self.plan.source(items)
        lists = [f"{name}.{n}" for n, each in fields_of(held).items() if fits(each, list)]
        hint = f"Go through {' or '.join(lists)}." if lists else "Use it as it is, with no loop."
        return self.add("type_mismatch", f"needs a list, but {name} is {type_name(held)}. {hint}")

    def call(self, step: Step, types: Types) -> Any:
        """Is there such a tool, and does it get the arguments that it takes?"""
        node = step.node if isinstance(step.node, ast.Call) else ast.Call(step.node, [], [])
        args = [self.type_of(each, types) for each in node.args]
        kwargs = {word.arg or "": self.type_of(word.value, types) for word in node.keywords}
        kwargs.pop(AFTER, None)
        if step.tool is None:
            return self.add("vague_step", "names no tool. Say which tool does it, and with what.")
        if not (tool := self.tools.get(step.tool)):
            if step.tool == "input":
                return str
            hint = name_hint(step.tool, self.tools) if len(self.found) < MAX_HINTS else ""
            hint = hint or " Remove the step, or use a real tool."
            hint += f" The tools are: {', '.join(self.tools) or 'none'}."
            return self.add("unknown_tool", f'calls "{step.tool}", which is not a tool.{hint}')
        try:
            arguments = tool.bind(step.args, step.kwargs)
        except TypeError as error:
            self.add("bad_arguments", f"{error}. Call it as {tool.usage}.{filter_hint(step, tool)}")
            return tool.returns
        kwargs.update(zip(tool.parameters, args, strict=False))
        for name, given in arguments.items():
            held, wanted = kwargs[name], tool.parameters[name]
            if held is wanted or (
                tool.accepts(name, given) if is_literal(given) else fits(held, wanted)
            ):
                continue
            shown = written(given)[:60] + (
                f" ({type_name(held)})" if isinstance(given, Ref | Code) else ""
            )
            fault = f'passes {shown} as "{name}", but {tool.name} needs {tool.needs(name, given)}.'
            hint = better_argument(
                step, name, given, held, wanted, types if len(self.found) < MAX_HINTS else {}
            )
            self.add("type_mismatch", f"{fault} {hint}")
        return tool.returns


def unpacked(target: ast.expr) -> set[str]:
    names = (node for node in ast.walk(target) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def loosen(line: ast.stmt, types: Types) -> None:
    """A loop or a try can stop anywhere, so little is known of the names that it changes."""
    for name in names_changed(line):
        types[name] = UNSET if types.get(name, UNSET) is UNSET else Any


def merge(ends: list[Types], types: Types) -> bool:
    """Keep what holds at the end of every arm. Whether there is any such end."""
    for name in sorted({name for end in ends for name in end.maps[0]}):
        found = [end.get(name, UNSET) for end in ends]
        types[name] = UNSET if UNSET in found else common(found)
    return bool(ends)


def common(found: list[Any]) -> Any:
    return found[0] if found and found.count(found[0]) == len(found) else Any


def is_literal(given: Any) -> bool:
    if isinstance(given, list | dict):
        return all(map(is_literal, given.values() if isinstance(given, dict) else given))
    return not isinstance(given, Ref | Code)


# Hints. A small model repairs its plan from their words.


def never_equal(name: str, held: Any, value: str | int) -> str:
    """`order == "paid"` is no error in Python. It is only never true."""
    if isinstance(held, EnumType) and not issubclass(held, str | int):
        return "Use its .value."
    if isinstance(held, EnumType) or get_origin(held) is Literal:
        choices = [getattr(choice, "value", choice) for choice in get_args(held) or held]
        return "" if value in choices else f"Use one of {', '.join(map(written, choices))}."
    if fits(type(value), held) or fits(held, type(value)):
        return ""
    fields = ", ".join(f"{name}.{each}" for each in fields_of(held))
    return f"Use one field: {fields}." if fields else f"{name} is {type_name(held)}."


def better_argument(
    step: Step, name: str, given: Any, held: Any, wanted: Any, types: Mapping[str, Any]
) -> str:
    """One field of the record that was passed, or else a result of the wanted type."""
    if not isinstance(given, Ref):
        return "Pass a value of that type, or the name of a step that produces one."
    if fields := [each for each, part in fields_of(held).items() if fits(part, wanted)]:
        refs = [
            Ref(given.name, (*given.path, each)) for each in ([name] if name in fields else fields)
        ]
        args = [refs[0] if each is given else each for each in step.args]
        kwargs = {key: refs[0] if each is given else each for key, each in step.kwargs.items()}
        example = (
            f"For example, change {step.call} to {Step(step.id, step.tool, args, kwargs).call}."
        )
        return f"Pass one field of it: {' or '.join(map(str, refs))}. {example}"
    others = [other for other in types if types[other] == wanted]
    return f'Did you mean "{others[-1]}"?' if others else "Add a step that produces that type."


def filter_hint(step: Step, tool: Signature) -> str:
    """A model often hands a tool the test that it should make on each item of the result."""
    for name in (name for name in step.kwargs if name not in tool.parameters):
        is_a_field = any(name in fields_of(item) for item in get_args(tool.returns))
        test = f", and test item.{name} with an if in a loop" if is_a_field else ""
        return f" Delete {name}={written(step.kwargs[name])[:60]}{test}."
    return ""


def where_to_find(key: str, fields: Iterable[str], tools: Mapping[str, Signature]) -> str:
    """For a field that was looked for in the wrong record."""
    calls = [
        f"{tool.name}({', '.join(name for name in tool.parameters if name not in tool.defaults)})"
        for tool in tools.values()
        if not tool.writes and key in (*fields_of(tool.returns), type_name(tool.returns).lower())
    ]
    return f" For the {key}, call {' or '.join(calls)}." if calls else did_you_mean(key, fields)


def source_of(name: str, tools: Mapping[str, Signature], types: Types) -> str:
    """For a missing name: a recent result with that field, or a tool that returns one."""
    recent = list(types)[:-200:-1]
    for earlier in recent:
        if name in fields_of(types[earlier]):
            return f" Did you mean {earlier}.{name}?"
    for tool in tools.values():
        if not tool.writes and type_name(tool.returns).lower() == name:
            return f" Add a step above it: {name} = {tool.name}(...)."
    return name_hint(name, recent)


def name_hint(name: str, names: Iterable[str]) -> str:
    return f" Write {IMPORTS[name]} first." if name in IMPORTS else did_you_mean(name, names)


def did_you_mean(name: str, names: Iterable[str]) -> str:
    names = list(names)
    matches = get_close_matches(name[:100], names, n=1, cutoff=0.75)
    matches = matches or [longer for longer in names if longer.startswith(f"{name}_")]
    return f' Did you mean "{matches[0]}"?' if matches else ""
