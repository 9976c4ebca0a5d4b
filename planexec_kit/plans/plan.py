"""A plan is a list of steps. A step is one tool call, named after its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument, is_name, references
from planexec_kit.plans.writing import AFTER, write_call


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
        return write_call(self.tool, self.args, self.kwargs, self.after)

    def __str__(self) -> str:
        return f"{self.id} = {self.call}" + (f"  # {self.description}" if self.description else "")


@dataclass(frozen=True)
class Plan:
    """Steps in written order. `str(plan)` is the notation, which `parse_plan` reads back."""

    steps: Sequence[Step]

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", tuple(self.steps))

    def __str__(self) -> str:
        return "\n".join(map(str, self.steps))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from planexec_kit.views import draw  # lazily: plans work without the views

        return draw(self)._repr_mimebundle_()
