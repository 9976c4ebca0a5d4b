"""What a loop costs: to run, to store, to draw, to spread over workers, and to stop.

Run on a quiet machine: python benchmarks/speed_loops.py   (the Dask row needs the `dask` extra)
"""

import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import speed_kit as kit
from speed_workloads import FAN_STEPS, ROUNDS, race, timed

from planexec_kit import Run, ToolError, execute, parse_plan, plan_and_execute, tool
from planexec_kit.views import draw

SLOW_READ = 0.5  # seconds
CHAIN = 'done = ""\nitems = numbers({})\nfor number in items:\n    done = work(done, number)'
READS = f"items = numbers({FAN_STEPS})\nfor number in items:\n    slept = wait({SLOW_READ})"
SAVES = 'for number in numbers({}):\n    save(work("", number))'
ENDLESS = {
    "Three nested loops of 2,000": "for a in ns:\n for b in ns:\n  for c in ns:\n   pass",
    "A list that grows as it is gone through": "xs = [1]\nfor x in xs:\n xs.append(x)",
    "A text that doubles": 't = "ab"\nfor a in ns:\n t += t',
    "A number that is squared": "n = 7\nfor a in ns:\n n = n * n",
}


@tool
def numbers(count: int) -> list[int]:
    return list(range(count))


@tool(writes=True)
def save(text: str) -> None:
    pass


@tool
def last_step(works: bool) -> bool:
    if not works:
        raise ToolError("Try another way.")
    return works


def run(text: str, path: Path | None = None, **options: object) -> Run:
    return Run("Be timed", [numbers, *kit.TOOLS], path=path).go(
        execute, parse_plan(text), **options
    )


def made_calls(count: int, finished: Run) -> bool:
    calls = sum(event["event"] == "result" for event in finished.events)
    return finished.status == "done" and calls == count + 1


def loop(rounds: int) -> float:
    return timed(partial(run, CHAIN.format(rounds)), partial(made_calls, rounds))


def reads(executor: Executor | None = None) -> float:
    work = partial(run, READS, workers=FAN_STEPS, executor=executor)
    return timed(work, partial(made_calls, FAN_STEPS))


def paused(rounds: int) -> Run:
    return Run("Be timed", [numbers, save, *kit.TOOLS]).go(
        execute, parse_plan(SAVES.format(rounds))
    )


def preview(rounds: int) -> float:
    return timed(paused(rounds).preview, lambda ahead: len(ahead.writes) == rounds)


def approved(rounds: int) -> float:
    (waiting := paused(rounds)).preview()
    waiting.decide(waiting.pending.key, "approve_all")
    return timed(waiting.go, lambda finished: finished.status == "done")


def replan(rounds: int) -> float:
    """A loop of writes, a failure, and a scripted replan that lists the loop again."""
    plans = (f"{SAVES.format(rounds)}\nlast_step({works})" for works in (False, True))
    tools = [numbers, save, last_step, *kit.TOOLS]
    started = Run("Be timed", tools, lambda messages: next(plans, "Saved."), writes="allow")
    return timed(partial(started.go, plan_and_execute), lambda finished: finished.status == "done")


def endless(text: str) -> float:
    work = partial(run, f"ns = numbers(2000)\n{text}")
    return timed(work, lambda stopped: "past the limit" in stopped.reason)


def picture(finished: Run) -> str:
    return draw(finished)._repr_mimebundle_()["text/html"]


def drawing(finished: Run) -> float:
    return timed(partial(picture, finished), lambda html: "done" in html)


def journal_size(rounds: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        run(CHAIN.format(rounds), path := Path(folder, "run.jsonl"))
        return path.stat().st_size


def row(measure: str, first: float, second: float, unit: str) -> str:
    figures = (
        f"{figure:,.0f}" if figure >= 100 else f"{figure:#.3g}" for figure in (first, second)
    )
    return f"| {measure} | {f' {unit} | '.join(figures)} {unit} | {first / second:.2f}x |"


def on_dask() -> float:
    from distributed import Client, LocalCluster

    options = {"n_workers": 1, "threads_per_worker": FAN_STEPS, "host": "127.0.0.1"}
    hidden = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(**options, **hidden) as cluster, Client(cluster) as client:
        return race({"dask": partial(reads, client.get_executor())})["dask"].value


def report() -> Iterator[str]:
    yield "| Measure | This | Against | Ratio |\n|---|---|---|---|"
    trials = {"long": partial(loop, 10_000), "short": partial(loop, 1_000)}
    long, short, flat = race(trials | {"flat": partial(kit.chain, 10_000)}).values()
    yield row("10,000 rounds, against 10,000 flat steps", long.value, flat.value, "s")
    yield row("10,000 rounds, against 1,000", long.value, short.value, "s")
    yield row(
        "The same, their journals", journal_size(10_000) / 1e6, journal_size(1_000) / 1e6, "MB"
    )

    trials = {"long": partial(preview, 10_000), "short": partial(preview, 1_000)}
    long, short, real = race(trials | {"real": partial(approved, 10_000)}).values()
    yield row("A preview of 10,000 writes, against their run", long.value, real.value, "s")
    yield row("The same preview, against one of 1,000", long.value, short.value, "s")
    long, short = race({str(n): partial(replan, n) for n in (10_000, 1_000)}).values()
    yield row("10,000 writes and a replan, against 1,000", long.value, short.value, "s")

    runs = {rounds: run(CHAIN.format(rounds)) for rounds in (1_000, 3)}
    sizes = [len(picture(finished)) / 1000 for finished in runs.values()]
    many, few = race({str(n): partial(drawing, finished) for n, finished in runs.items()}).values()
    yield row("Drawing 1,000 rounds, against 3", many.value * 1000, few.value * 1000, "ms")
    yield row("The same, their pictures", *sizes, "KB")

    measure = f"{FAN_STEPS} slow reads in a loop on {{}}, against one"
    yield row(measure.format("threads"), race({"reads": reads})["reads"].value, SLOW_READ, "s")
    if find_spec("distributed"):
        yield row(measure.format("Dask"), on_dask(), SLOW_READ, "s")

    yield "\n| A plan that passes a bound | Stops in |\n|---|---|"
    for name, found in race({name: partial(endless, t) for name, t in ENDLESS.items()}).items():
        yield f"| {name} | {found.value:.2f} s |"
    yield f"\nMedians of up to {ROUNDS} runs."


if __name__ == "__main__":
    for line in report():
        print(line, flush=True)
