"""The order that writes add to a plan, beyond its hand-offs."""

from collections.abc import Container, Iterable

from planexec_kit.plans.plan import Step


def barriers(steps: Iterable[Step], writers: Container[str]) -> dict[str, list[str]]:
    """For each step, the steps it must wait for although it does not use their results.

    A write waits for every earlier step, and every later step waits for it. A step with no tool
    counts as a write, since anything may happen inside it. Waits that others imply are left out.
    """
    waits: dict[str, list[str]] = {}
    last_write: list[str] = []
    since_write: set[str] = set()
    loose_ends: dict[str, None] = {}  # steps that nothing waits for yet, in order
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
