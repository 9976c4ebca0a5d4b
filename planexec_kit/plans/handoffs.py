"""Check a step's arguments against its tool's annotations."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from planexec_kit.plans.annotations import fields_of, fits, options, part_type, type_name
from planexec_kit.plans.arguments import Argument, Ref, Template, references
from planexec_kit.plans.plan import Step
from planexec_kit.plans.signature import Signature
from planexec_kit.plans.writing import write_argument

Types = dict[str, Any]  # step id -> the type of its result
RECENT = 19  # how many results back a hint looks


def handoff_faults(step: Step, tool: Signature, produced: Types) -> Iterator[tuple[str, str]]:
    """Does the tool get the arguments that it takes, each of the right type?"""
    try:
        arguments = tool.bind(step.args, step.kwargs)
    except TypeError as error:
        yield "bad_arguments", f"{error}. Call it as {tool.usage}."
        return
    for name, argument in arguments.items():
        wanted = tool.parameters[name]
        if (
            isinstance(argument, Ref)
            and not argument.path
            and produced.get(argument.name) == wanted
        ):
            continue  # the usual hand-off, settled without a search
        try:
            types = [type_of(ref, produced) for ref in references(argument)]
        except LookupError as error:
            yield "type_mismatch", str(error)
            continue
        if could_fit(argument, wanted, produced) if types else tool.accepts(name, argument):
            continue
        given = write_argument(argument)[:60]
        if isinstance(argument, Ref):
            given += f" ({type_name(types[0])})"
        hint = better_argument(argument, name, wanted, produced)
        yield (
            "type_mismatch",
            f'passes {given} as "{name}", but {tool.name} needs {type_name(wanted)}. {hint}',
        )


def type_of(ref: Ref, produced: Types) -> Any:
    """The type of what a reference names, or a LookupError if it names a missing field."""
    annotation = produced.get(ref.name, Any)
    for depth, key in enumerate(ref.path):
        try:
            annotation = part_type(annotation, key)
        except LookupError:
            holder = Ref(ref.name, ref.path[:depth])
            fields = ", ".join(fields_of(annotation))
            hint = f"Its fields are: {fields}." if fields else f"Use {holder} itself."
            raise LookupError(
                f"uses {ref}, but {holder} ({type_name(annotation)}) has no {key!r}. {hint}"
            ) from None
    return annotation


def could_fit(argument: Argument, wanted: Any, produced: Types) -> bool:
    if isinstance(argument, Ref):
        return fits(type_of(argument, produced), wanted)
    if isinstance(argument, Template):
        return fits(str, wanted)
    if not isinstance(argument, list | dict):
        return True  # a literal beside references is validated when the step runs
    parts = list(argument.items() if isinstance(argument, dict) else enumerate(argument))
    return any(
        all(could_fit(item, part_or_any(option, key), produced) for key, item in parts)
        for option in options(wanted)
        if fits(type(argument), option)
    )


def part_or_any(annotation: Any, key: str | int) -> Any:
    try:
        return part_type(annotation, key)
    except LookupError:
        return Any


def better_argument(argument: Argument, parameter: str, wanted: Any, produced: Types) -> str:
    """A hint: the fields of the result given, or a recent result, that have the wanted type."""
    if not isinstance(argument, Ref):
        return "Pass a value of that type, or the name of a step that produces one."
    fields = fields_of(type_of(argument, produced))
    names = [name for name, annotation in fields.items() if fits(annotation, wanted)]
    if names:
        choices = [f"{argument}.{name}" for name in ([parameter] if parameter in names else names)]
        return f"Pass one field of it: {' or '.join(choices)}."
    for name in islice(reversed(produced), RECENT):
        if produced[name] == wanted:
            return f'Did you mean "{name}"?'
    return "Add a step that produces that type."


def source_of(name: str, tools: Mapping[str, Signature], produced: Types) -> str:
    """A hint for a missing name: a recent result with that field, or a tool that returns one."""
    for earlier in islice(reversed(produced), RECENT):
        if name in fields_of(produced[earlier]):
            return f" Did you mean {earlier}.{name}?"
    for tool in tools.values():
        if not tool.writes and type_name(tool.returns).lower() == name:
            return f" Add a step above it: {name} = {tool.name}(...)."
    return ""
