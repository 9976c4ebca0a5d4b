"""Write a call in the notation. The same text comes out on every version of Python."""

import json
from collections.abc import Mapping, Sequence

from planexec_kit.plans.arguments import Argument, Ref, Template

AFTER = "_after"  # the keyword that lists steps to wait for


def write_call(
    tool: str | None,
    args: Sequence[Argument],
    kwargs: Mapping[str, Argument],
    after: Sequence[str] = (),
) -> str:
    if tool is None:
        return f"...({', '.join(after)})" if after else "..."
    parts = [write_argument(value) for value in args]
    parts += [f"{name}={write_argument(value)}" for name, value in kwargs.items()]
    if after:
        parts.append(f"{AFTER}=[{', '.join(after)}]")
    return f"{tool}({', '.join(parts)})"


def write_argument(argument: Argument) -> str:
    if isinstance(argument, str):
        return quote(argument)
    if isinstance(argument, Template):
        return write_template(argument)
    if isinstance(argument, list | tuple):
        return f"[{', '.join(map(write_argument, argument))}]"
    if isinstance(argument, dict):
        pairs = (f"{write_argument(key)}: {write_argument(item)}" for key, item in argument.items())
        return "{" + ", ".join(pairs) + "}"
    return repr(argument)


def quote(text: str) -> str:
    """A string literal on one line, in double quotes."""
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in quoted)


def write_template(template: Template) -> str:
    pieces = [
        f"{{{part}}}"
        if isinstance(part, Ref)
        else quote(part)[1:-1].replace("{", "{{").replace("}", "}}")
        for part in template.parts
    ]
    return f'f"{"".join(pieces)}"'
