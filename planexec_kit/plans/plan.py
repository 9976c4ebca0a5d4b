"""A plan is a list of steps. A step is one tool call, named after its result."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument, is_name, references, write_argument

AFTER = "_after"  # the keyword that lists steps to wait for


@dataclass(frozen=True)
class Step:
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
        used = [ref.name for ref in references([*self.args, *self.kwargs.values()])]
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
    def uses(self) -> set[str]:
        """The steps whose results are in its arguments."""
        return {ref.name for ref in references([*self.args, *self.kwargs.values()])}

    def __str__(self) -> str:
        return f"{self.id} = {self.call}" + (f"  # {self.description}" if self.description else "")


class Unread(NamedTuple):
    """Words that stood among the steps and are no part of one, such as "only if it is late"."""

    text: str
    line: int
    position: int | None  # how many steps come before them; None for a closing remark
    advice: str = "Write only name = tool(arguments) on each line, with any words after a #."


@dataclass(frozen=True)
class Plan:
    """Steps in written order. `str(plan)` is the notation, which `parse_plan` reads back."""

    steps: Sequence[Step]
    unread: Sequence[Unread] = field(default=(), compare=False, repr=False)  # for the checklist

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", tuple(self.steps))

    def __str__(self) -> str:
        return "\n".join(map(str, self.steps))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from planexec_kit.views import draw  # lazily: plans work without the views

        return draw(self)._repr_mimebundle_()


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
