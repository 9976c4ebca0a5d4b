"""A plan is a list of steps, perhaps in branches and loops. A step is one tool call."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument, functions_in, is_name, references, write_argument
from planexec_kit.plans.statements import Assign, For, If, Statement, every

AFTER = "_after"  # the keyword that lists steps to wait for
UNNAMED = "__unnamed__"  # the id of a call with no name, until its place in the plan is known


@dataclass(frozen=True)
class Step(Statement):
    """One line of a plan: `id = tool(*args, **kwargs)  # description`."""

    id: str  # also the name of the step's output
    tool: str | None = None  # None: the step is only a description
    args: Sequence[Argument] = ()
    kwargs: Mapping[str, Argument] = field(default_factory=dict)
    description: str = ""
    after: Sequence[str] = ()  # steps to wait for, though no argument uses them
    needs: tuple[str, ...] = field(init=False, repr=False)  # every step that this one waits for

    def __post_init__(self) -> None:
        tools = [] if self.tool is None else [self.tool]
        for name in (self.id, *tools, *self.kwargs, *self.after):
            if not is_name(name) or name == AFTER:
                raise PlanError(f"{name!r} cannot be a name. Use letters, digits and _.")
        if self.tool is None and (self.args or self.kwargs):
            raise PlanError(f'Step "{self.id}" has arguments but no tool. Name its tool.')
        # One spelling for each step, so that a plan written out and read back is equal.
        object.__setattr__(self, "args", tuple(self.args))
        object.__setattr__(self, "after", tuple(self.after))
        object.__setattr__(self, "description", " ".join(self.description.split()))
        object.__setattr__(self, "label", self.id)
        used = [ref.name for ref in references(self.inputs)]
        object.__setattr__(self, "needs", tuple(dict.fromkeys([*used, *self.after])))

    @cached_property
    def call(self) -> str:
        """The right-hand side, as written in the notation."""
        waits = ", ".join(self.after)
        if self.tool is None:
            return f"...({waits})" if waits else "..."
        parts = [write_argument(value) for value in self.args]
        parts += [f"{name}={write_argument(value)}" for name, value in self.kwargs.items()]
        if waits:
            parts.append(f"{AFTER}=[{waits}]")
        return f"{self.tool}({', '.join(parts)})"

    @property
    def head(self) -> str:
        return self.call if self.id == UNNAMED else f"{self.id} = {self.call}"

    @property
    def inputs(self) -> list[Argument]:
        return [*self.args, *self.kwargs.values()]


class Report(Step):
    """`report(...)` or `print(...)`: what the answer should use. It is no call, and no step."""


class Unread(NamedTuple):
    """Words that stood among the steps and are no part of one, such as "only if it is late"."""

    text: str
    line: int
    position: int | None  # how many steps come before them; None for a closing remark
    advice: str = "Write only name = tool(arguments) on each line, with any words after a #."


@dataclass(frozen=True, init=False)
class Plan:
    """`str(plan)` is the notation, which `parse_plan` reads back."""

    body: tuple[Statement, ...] = field(init=False, repr=False)  # its unindented lines
    steps: Sequence[Step] = field(compare=False)  # every call in written order, in every arm too
    unread: Sequence[Unread] = field(default=(), compare=False, repr=False)  # for the checklist

    def __init__(self, steps: Iterable[Statement], unread: Sequence[Unread] = ()) -> None:
        body = tuple(steps)
        if nested := next((line for line in body if line.is_nested), None):
            raise PlanError(
                f"`{nested.head}` stands in a branch or a loop, and would lose it here. "
                "Build the new plan from plan.body, not from plan.steps."
            )
        object.__setattr__(self, "body", labelled(body, Counter()))
        object.__setattr__(self, "steps", tuple(steps_in(self.body)))
        object.__setattr__(self, "unread", unread)

    @property
    def is_straight(self) -> bool:
        """Whether it has no branch and no loop."""
        return not any(line.blocks for line in self.body)

    @property
    def builtins(self) -> list[str]:
        """The names that it calls, such as `len`, and that do not mean a tool."""
        lines = list(every(self.body))
        reports = {line.tool or "" for line in lines if isinstance(line, Report)}
        return sorted(reports | functions_in([line.inputs for line in lines]))

    def __str__(self) -> str:
        return "\n".join(map(str, self.body))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from planexec_kit.views import draw  # lazily: plans work without the views

        return draw(self)._repr_mimebundle_()


def steps_in(block: Iterable[Statement]) -> list[Step]:
    return [s for s in every(block) if isinstance(s, Step) and not isinstance(s, Report)]


def has_vague_step(line: Statement) -> bool:
    """Whether it is or holds a step with no tool. Anything may happen inside one, a write too."""
    return any(step.tool is None for step in steps_in([line]))


def is_plain(block: Iterable[Statement]) -> bool:
    """Whether it has only calls and reports: no named value, no branch and no loop."""
    return all(isinstance(line, Step) for line in block)


def labelled(
    block: Iterable[Statement], seen: Counter[str], is_nested: bool = False
) -> tuple[Statement, ...]:
    """The statements, each with a label of its own. A second step named `slip` is "slip~2"."""
    found = []
    for line in block:
        kind = {Assign: "=", Report: "=", For: "for", If: "if"}.get(type(line))
        seen[kind or line.id] += 1
        number = seen[kind or line.id]
        label = f"{kind or line.id}~{number}" if kind or number > 1 else line.id
        if kind or is_nested or label != line.label:
            own = copy(line.with_blocks(*(labelled(each, seen, True) for each in line.blocks)))
            vars(own).update(label=label, is_nested=is_nested)
            found.append(own)
        else:
            found.append(line)
    return tuple(found)


def barriers(steps: Iterable[Step], writers: Container[str]) -> dict[str, list[str]]:
    """For each step, the steps it must wait for although it does not use their results.

    A write waits for every earlier step, and every later step waits for it. A step with no tool
    counts as a write, since anything may happen inside it. Waits that others imply are left out:
    in `a = read(); b = read(); c = write(a); d = read()`, `c` waits for `b`, and `d` for `c`.
    """
    waits: dict[str, list[str]] = {}
    last_write: list[str] = []
    since_write: set[str] = set()
    loose_ends: dict[str, None] = {}  # an ordered set of the steps that nothing waits for yet
    for step in steps:
        for need in step.needs:
            loose_ends.pop(need, None)
        follows_write = any(need in since_write for need in step.needs)
        if step.tool is None or step.tool in writers:
            waits[step.id] = list(loose_ends)
            last_write, since_write, loose_ends = [step.id], set(), {}
        else:
            waits[step.id] = [] if follows_write else last_write
            for name in waits[step.id]:
                loose_ends.pop(name, None)
        since_write.add(step.id)
        loose_ends[step.id] = None
    return waits
