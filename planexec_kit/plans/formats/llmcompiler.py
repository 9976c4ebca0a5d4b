"""LLMCompiler: numbered calls with no names, `$1` for a result, and `join()` to end."""

from dataclasses import replace

from planexec_kit.plans.formats.names import link
from planexec_kit.plans.plan import Step

END_OF_PLAN = "<END_OF_PLAN>"


def link_numbered_calls(steps: list[Step]) -> list[Step]:
    """Steps named `step1`, `step2`... with each `$1` in their texts turned into a reference."""
    if steps[-1].tool == "join" and not steps[-1].args and not steps[-1].kwargs:
        steps = steps[:-1]
    names = {step.id.removeprefix("step"): step.id for step in steps}
    return [
        replace(
            step,
            args=[link(value, names) for value in step.args],
            kwargs={name: link(value, names) for name, value in step.kwargs.items()},
        )
        for step in steps
    ]
