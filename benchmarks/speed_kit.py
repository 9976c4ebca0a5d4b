"""The workloads on the kit. Parsing is not timed; checking, validating and journalling are."""

from pathlib import Path

from speed_workloads import BRANCHES, FAN_SECONDS, FAN_STEPS, nap, result_of, timed

from planexec_kit import Plan, Ref, Run, Step, check_plan, execute, parse_plan, tool

READY = """
from planexec_kit import Run, execute, parse_plan, tool

@tool
def double(number: int) -> int:
    return 2 * number

assert Run("Double it", [double]).go(execute, parse_plan("x = double(1)")).answer == 2
"""


@tool
def work(previous: str, number: int) -> str:
    return result_of(number)


@tool
def wait(seconds: float) -> float:
    return nap(seconds)


TOOLS = [work, wait]


def chain_plan(length: int) -> Plan:
    """Each step is handed the result of the one before."""
    handed = ["", *(Ref(f"s{number}") for number in range(length - 1))]
    return Plan([Step(f"s{number}", "work", (handed[number], number)) for number in range(length)])


def run_plan(plan: Plan, path: Path | None = None, workers: int = 1) -> float:
    return timed(
        lambda: Run("Be timed", TOOLS, path=path).go(execute, plan, workers=workers),
        lambda run: run.status == "done" and len(run.context) == len(plan.steps),
    )


def chain(length: int, path: Path | None = None) -> float:
    return run_plan(chain_plan(length), path)


def resume(path: Path) -> float:
    """Open a finished run and replay it to its end, which must add nothing to the file."""
    size = path.stat().st_size
    return timed(
        lambda: Run.open(path, TOOLS).go(),
        lambda run: run.status == "done" and path.stat().st_size == size,
    )


def check(length: int) -> float:
    plan = chain_plan(length)
    return timed(lambda: check_plan(plan, TOOLS), lambda problems: not problems)


def uneven() -> float:
    lines, ends = [], []
    for branch, naps in BRANCHES.items():
        after = ""
        for number, seconds in enumerate(naps):
            lines.append(f"{branch}{number} = wait({seconds}, _after=[{after}])")
            after = f"{branch}{number}"
        ends.append(after)
    lines.append(f"joined = wait(0, _after=[{', '.join(ends)}])")
    return run_plan(parse_plan("\n".join(lines)), workers=len(BRANCHES))


def fan() -> float:
    steps = [Step(f"s{number}", "wait", [FAN_SECONDS]) for number in range(FAN_STEPS)]
    join = Step("joined", "wait", [0], after=[step.id for step in steps])
    return run_plan(Plan([*steps, join]), workers=FAN_STEPS)
