"""The kit's speed, beside LangGraph's and beside bare Python's, as Markdown tables.

Run on a quiet machine: python benchmarks/speed.py   (needs the `bench` extra)

Times are wall-clock medians. Tools do nothing or sleep, and no model is asked. On disk both sides
sync every step: the kit to its journal, and LangGraph to SQLite with durability="sync".
"""

import argparse
import gc
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

if not find_spec("langgraph"):
    sys.exit('This needs LangGraph. Install it with: pip install -e ".[bench]"')

import speed_floor as floor
import speed_kit as kit
import speed_langgraph as langgraph
from speed_workloads import CRITICAL_PATH, FAN_SECONDS, FAN_STEPS, ROUNDS, Median, Trial, race

Figures = Mapping[str, Median]  # "kit", "default" and "floor"; any other is a tuned LangGraph

STOPWATCH = "import time; clock = time.perf_counter()\n{}\nprint(time.perf_counter() - clock)"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(*cells: str) -> str:
    return f"{row(*cells)}\n{'|---' * len(cells)}|"


def verdict(reached: bool) -> str:
    return "yes" if reached else "**no**"


def figure(found: Median, unit: str, scale: float = 1) -> str:
    number = found.value * scale
    digits = f"{number:,.0f}" if number >= 100 else f"{number:#.3g}"
    return digits + unit + (f" [{found.runs}]" if 0 < found.runs < ROUNDS else "")


def versus(
    measure: str, found: Figures, unit: str, scale: float, target: str, reached: bool
) -> str:
    cells = {name: figure(each, unit, scale) for name, each in found.items()}
    tuned = [name for name in found if name not in ("kit", "default", "floor")]
    ratios = [found["kit"].value / found["default"].value]
    ratios += [found["kit"].value / min(found[name].value for name in tuned)] if tuned else []
    return row(
        measure,
        cells["kit"],
        cells["default"],
        "; ".join(f"{cells[name]} ({name})" for name in tuned),
        cells["floor"],
        "; ".join(f"{ratio:.2g}" for ratio in ratios),
        target,
        verdict(reached),
    )


def within(found: Figures, share: float) -> bool:
    return found["kit"].value <= share * found["default"].value


def in_memory(steps: int) -> str:
    found = race(
        {
            "kit": partial(kit.chain, steps),
            "default": partial(langgraph.chain, langgraph.graph_chain, steps),
            "`@task`": partial(langgraph.chain, langgraph.task_chain, steps),
            "floor": partial(floor.chain, steps),
        }
    )
    measure = f"A step in memory, of {steps:,}, checks included"
    return versus(measure, found, " ms", 1000 / steps, "1/5 of default", within(found, 1 / 5))


def on_disk(steps: int, folder: Path) -> Iterator[str]:
    sizes: dict[str, Median] = {}

    def on_a_new_file(name: str, chain: Callable[[int, Path], float]) -> float:
        with tempfile.TemporaryDirectory(dir=folder) as own:
            seconds = chain(steps, Path(own, "store"))
            sizes[name] = Median(sum(file.stat().st_size for file in Path(own).iterdir()), 0)
        return seconds

    chains = {
        "kit": kit.chain,
        "default": partial(langgraph.chain, langgraph.graph_chain),
        "`DeltaChannel`": partial(langgraph.chain, langgraph.delta_chain),
        "`@task`": partial(langgraph.chain, langgraph.task_chain),
        "floor": floor.synced_chain,
    }
    found = race({name: partial(on_a_new_file, name, chain) for name, chain in chains.items()})
    measure = f"A step synced to disk, of {steps:,}"
    yield versus(measure, found, " ms", 1000 / steps, "1/5 of default", within(found, 1 / 5))
    measure, small = f"Disk, {steps:,} results of 200 bytes", sizes["kit"].value < 1000 * steps
    yield versus(measure, sizes, " MB", 1e-6, f"under {steps / 1000:g} MB", small)


def side_by_side() -> Iterator[str]:
    trials: dict[str, Trial] = {"kit": kit.uneven, "default": langgraph.uneven}
    found = race(trials | {"by hand": langgraph.uneven_by_hand, "floor": floor.uneven})
    measure, close = "Uneven DAG, over its critical path", found["kit"].value / CRITICAL_PATH
    yield versus(measure, found, "x", 1 / CRITICAL_PATH, "1.05x", close <= 1.05)

    tuned = partial(langgraph.fan, FAN_STEPS)
    trials = {"kit": kit.fan, "default": langgraph.fan, "`max_concurrency=100`": tuned}
    found = race(trials | {"floor": floor.fan})
    measure, close = "100 independent 50 ms steps, over one", found["kit"].value / FAN_SECONDS
    yield versus(measure, found, "x", 1 / FAN_SECONDS, "2x", close <= 2)


def in_a_new_process(code: str) -> float:
    # With no cached bytecode, this would time the compiler.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-c", STOPWATCH.format(code)]
    return float(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def importing() -> str:
    scripts = {"kit": kit.READY, "default": langgraph.READY, "floor": floor.READY}
    for code in scripts.values():
        in_a_new_process(code)
    found = race({name: partial(in_a_new_process, code) for name, code in scripts.items()})
    measure = "Import, then run one step (floor: pydantic)"
    return versus(measure, found, " s", 1, "1/4 of default", within(found, 1 / 4))


def growth(steps: int, folder: Path) -> Iterator[str]:
    paths = {length: folder / f"{length}.jsonl" for length in (steps, 10 * steps)}
    for length, path in paths.items():
        kit.chain(length, path)
    works: dict[str, Callable[[int], float]] = {
        "Run, in memory": kit.chain,
        "Resume from the file": lambda length: kit.resume(paths[length]),
        "Check": kit.check,
    }
    for name, work in works.items():
        short, long = race({str(length): partial(work, length) for length in paths}).values()
        times = [figure(each, " ms", 1000) for each in (short, long)]
        ratio = long.value / short.value
        yield row(name, *times, f"{ratio:.1f}x", "15x", verdict(ratio <= 15))


def machine() -> str:
    cpu, listing = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    for line in listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []:
        if line.startswith("model name"):
            cpu = line.partition(":")[2].strip()
    packages = ("pydantic", "langgraph", "langgraph-checkpoint-sqlite")
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    return (
        f"{os.cpu_count()} cores of {cpu}, {platform.system()}, "
        f"Python {platform.python_version()}, {versions}."
    )


def report(steps: int, folder: Path) -> Iterator[str]:
    contestants = ("Kit", "LangGraph, default", "LangGraph, tuned", "Bare floor")
    yield heading("Measure", *contestants, "Kit over default; best tuned", "Target", "Reached")
    yield in_memory(steps)
    yield from on_disk(steps, folder)
    yield from side_by_side()
    yield importing()
    lengths = (f"{steps:,} steps", f"{10 * steps:,} steps")
    yield "\n" + heading("The kit's growth", *lengths, "Ratio", "Target", "Reached")
    yield from growth(steps, folder)
    yield f"\nMedians of {ROUNDS} runs, or of the number in square brackets. {machine()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000, help="the length of a chain")
    parser.add_argument("--folder", type=Path, default=".", help="on the disk to be measured")
    args = parser.parse_args()
    if args.steps < 1 or not args.folder.is_dir():
        parser.error("--steps must be 1 or more, and --folder must exist.")
    kit.chain(2)  # each side pays for its lazy imports before the clock starts
    langgraph.chain(langgraph.graph_chain, 2)
    gc.freeze()  # or each collection would search the other side's modules
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        for line in report(args.steps, Path(folder)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
