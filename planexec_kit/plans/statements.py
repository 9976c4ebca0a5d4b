"""The lines of a plan that call no tool: a value given a name, a branch and a loop."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from planexec_kit.plans.arguments import (
    Argument,
    Comprehension,
    Operation,
    Ref,
    Template,
    pieces_of,
    references,
    write_argument,
)

INDENT = "    "
PICKS = ("and", "or", "if", "min", "max", "min by", "max by")  # these give an operand or an item


class Statement:
    """What every line of a plan has. Most lines are a `Step`."""

    id: str  # the name that it sets
    description: str
    label: str  # tells it from every other line of its plan: "order", "order~2", "for~1"
    is_nested = False  # whether it stands in an arm or a loop

    @property
    def head(self) -> str:
        """Its line, without the comment."""
        raise NotImplementedError

    @property
    def inputs(self) -> list[Argument]:
        raise NotImplementedError

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The names that must have a value before it can start."""
        return tuple(dict.fromkeys(ref.name for ref in references(self.inputs)))

    @property
    def blocks(self) -> Sequence[Sequence["Statement"]]:
        return ()

    def with_blocks(self, *blocks: Sequence["Statement"]) -> Self:
        return self

    def __str__(self) -> str:
        colon = ":" if self.blocks else ""
        return self.head + colon + (f"  # {self.description}" if self.description else "")


@dataclass(frozen=True)
class Assign(Statement):
    """`total = 0`, `total += order.price` or `names.append(customer.name)`."""

    id: str
    how: str  # "=", "+=" or "append"
    value: Argument
    description: str = ""

    @property
    def head(self) -> str:
        value = write_argument(self.value)
        is_append = self.how == "append"
        return f"{self.id}.append({value})" if is_append else f"{self.id} {self.how} {value}"

    @property
    def inputs(self) -> list[Argument]:
        return [self.value] if self.how == "=" else [Ref(self.id), self.value]


@dataclass(frozen=True)
class If(Statement):
    """An `elif` is an `If` that stands alone in `otherwise`."""

    test: Argument
    then: tuple[Statement, ...]
    otherwise: tuple[Statement, ...] = ()
    description: str = ""
    id = "if"

    @property
    def head(self) -> str:
        return f"if {write_argument(self.test)}"

    @property
    def inputs(self) -> list[Argument]:
        return [self.test]

    @property
    def blocks(self) -> Sequence[Sequence[Statement]]:
        return self.then, self.otherwise

    def with_blocks(self, *blocks: Sequence[Statement]) -> Self:
        return replace(self, then=tuple(blocks[0]), otherwise=tuple(blocks[1]))

    def __str__(self) -> str:
        text = f"{super().__str__()}\n{indented(self.then)}"
        match self.otherwise:
            case ():
                return text
            case (If() as another,):
                return f"{text}\nel{another}"
        return f"{text}\nelse:\n{indented(self.otherwise)}"


@dataclass(frozen=True)
class For(Statement):
    """Each time through its body is a round."""

    id: str
    items: Argument
    body: tuple[Statement, ...]
    description: str = ""

    @property
    def head(self) -> str:
        return f"for {self.id} in {write_argument(self.items)}"

    @property
    def inputs(self) -> list[Argument]:
        return [self.items]

    @property
    def blocks(self) -> Sequence[Sequence[Statement]]:
        return (self.body,)

    def with_blocks(self, *blocks: Sequence[Statement]) -> Self:
        return replace(self, body=tuple(blocks[0]))

    def __str__(self) -> str:
        return f"{super().__str__()}\n{indented(self.body)}"


def indented(block: Sequence[Statement]) -> str:
    return INDENT + ("\n".join(map(str, block)) or "pass").replace("\n", f"\n{INDENT}")


def every(block: Iterable[Statement]) -> Iterator[Statement]:
    """The statements and all that are inside them, in written order."""
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from every(inner)


def names_set(line: Statement) -> set[str]:
    return {inner.id for inner in every([line]) if not isinstance(inner, If)}


def growing(block: Iterable[Statement]) -> set[str]:
    """The names that are appended or added to."""
    return {line.id for line in every(block) if isinstance(line, Assign) and line.how != "="}


def may_share_a_list(block: Sequence[Statement]) -> bool:
    """Whether a list may grow under one name while it is known under another, or looped over."""
    grown = growing(block)
    for line in every(block):
        if isinstance(line, For):
            in_use = held_by([line.items], itself=False) | (growing(line.body) & set(line.needs))
            if line.id in grown or in_use & grown:
                return True
        elif isinstance(line, Assign):
            takes_over = line.how == "=" and line.id in grown and not is_new(line.value)
            if takes_over or held_by([line.value]) & grown:
                return True
    return False


def is_new(value: Argument) -> bool:
    """Whether it is made on the spot, as `[]` and `a + b` are, and `order.items` is not."""
    return not isinstance(value, Ref) and getattr(value, "operator", "") not in (*PICKS, "index")


def held_by(values: Iterable[Argument], itself: bool = True) -> set[str]:
    """The names whose very values these may be or hold: `a` for `[a]`, but not for `len(a)`."""
    names = set()
    for value in values:
        if isinstance(value, Ref):
            names |= {value.name} if itself else set()
        elif isinstance(value, Comprehension):
            names |= held_by([value.item]) | held_by([value.items], itself=False)
        elif not isinstance(value, Template):
            names |= held_by(
                pieces_of(value), not isinstance(value, Operation) or value.operator in PICKS
            )
    return names
