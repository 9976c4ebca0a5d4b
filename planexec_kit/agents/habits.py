"""Habits that no prompt cured in a small model, and what they mean in the notation.

`cost = claim.flight_cost` only names a value, so the value is put wherever the name is used.
`item = get_order("A-1").item` is a call, and then such a name.
`if stock > 0: ...` cannot be settled before the results exist, so it becomes a step with no tool.
Nothing is evaluated, and no call is dropped or invented.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Argument, Ref, Template, references
from planexec_kit.plans.parsing import parse_plan
from planexec_kit.plans.plan import Step

NAMING = "_names"  # stands in as the tool of a line that only names a value
NAMES_A_VALUE = re.compile(
    r'^( *(?:\d+[.)] *)?\w+ *= *)((?:\w+[.\[]|[{\[]|f")[^#\n]*)', re.MULTILINE
)
FIELD_OF_A_CALL = re.compile(
    r"^( *(?:\d+[.)] *)?)(\w+) *= *(\w+\([^()\n]*\))((?:\.\w+)+) *(?:#.*)?$", re.MULTILINE
)
CONDITION = re.compile(
    r"^ *(?:\d+[.)] *[Ii]f |if |[^#\n]{1,200}\) if [^#\n]{1,200} else )", re.MULTILINE
)
LIST_MARKS = re.compile(r"^ *(?:\d+[.)] |```\w*)", re.MULTILINE)


def read_steps(text: str) -> list[Step]:
    """The steps in a planner's reply. An error speaks of the reply as the model wrote it."""
    condition = CONDITION.search(text)
    calls = text[: condition.start()] if condition else text
    calls = FIELD_OF_A_CALL.sub(r"\1\2_result = \3\n\1\2 = \2_result\4", calls)
    try:
        steps = fill_in_names(parse_plan(NAMES_A_VALUE.sub(rf"\1{NAMING}(\2) ", calls)).steps)
    except PlanError:
        return list(parse_plan(text).steps)
    if condition:
        steps.append(Step("choice", description=LIST_MARKS.sub("", text[condition.start() :])))
    return steps


def fill_in_names(steps: Sequence[Step]) -> list[Step]:
    named: dict[str, Argument] = {}
    calls = []
    for step in steps:
        args, kwargs = fill_in(list(step.args), named), fill_in(dict(step.kwargs), named)
        if step.tool != NAMING:
            named.pop(step.id, None)
            calls.append(replace(step, args=args, kwargs=kwargs))
        elif len(args) == 1 and any(references(args)) and not kwargs:
            named[step.id] = args[0]
        else:
            raise PlanError("A plan cannot state a value.")
    if not calls:
        raise PlanError("A plan needs a tool call.")
    return calls


def fill_in(argument: Argument, named: dict[str, Argument]) -> Argument:
    if isinstance(argument, Ref) and argument.name in named:
        value = named[argument.name]
        if not isinstance(value, Ref):  # copying lists into lists could grow without bound
            raise PlanError("Only a name for a field can be used again.")
        return Ref(value.name, (*value.path, *argument.path))
    if isinstance(argument, Template):
        return Template(tuple(fill_in(part, named) for part in argument.parts))
    if isinstance(argument, dict):
        return {key: fill_in(item, named) for key, item in argument.items()}
    if isinstance(argument, list):
        return [fill_in(item, named) for item in argument]
    return argument
