"""How often real models' plans have each fault: `check_plan` over TaskBench predictions.

Run: python benchmarks/taskbench.py [FOLDER]   (default: ../shared/data/taskbench)

The plans are CodeLlama-13B's and Mistral-7B's, from GNN4TaskPlan (Wu et al., 2024). The tools are
TaskBench's 23 Hugging Face tasks. Neither was written for this kit, so an adapter decides:

- A tool's name must match exactly, and every input that it declares is required.
- An argument that mentions `<node-N>`, however spelt or wrapped, is the result of node N, counted
  from 0. Anything else is a literal, which fits any input. Only hand-offs can have a wrong type.
- Inputs have types but no names, so arguments are put in whichever order fits best.
- `task_steps` and `task_links` are ignored: the edges come from the arguments alone.
"""

import argparse
import inspect
import json
import re
from collections import Counter
from dataclasses import make_dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

from planexec_kit import Plan, Ref, Step, check_plan, tool
from planexec_kit.plans.formats import identifiers
from planexec_kit.runtime.tools import Tool

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "taskbench"
MODELS = ("CodeLlama-13b", "mistral-7b")
MEDIA = {kind: make_dataclass(kind.title(), []) for kind in ("text", "image", "audio", "video")}
NODE = re.compile(r"node[-_](\d+)", re.IGNORECASE)
ROWS = {
    "plans": "Plans",
    "unknown_tool": "`unknown_tool`: names a tool that doesn't exist",
    "bad_arguments": "`bad_arguments`: too many or too few arguments",
    "wrong_order": "`wrong_order`: uses its own or a later result",
    "wrong_order_either_way": "The same, even if each plan may count its nodes from 0 or from 1",
    "type_mismatch": "`type_mismatch`: hands over the wrong kind of result",
    "unknown_reference": "`unknown_reference`: uses a step that doesn't exist",
    "blocked": "At least one of these, so the plan would not run",
    "blocked_either_way": "The same, even if each plan may count its nodes from 0 or from 1",
    "unused_result": "`unused_result` (advice only)",
}


def make_tool(name: str, declared: dict[str, Any]) -> Tool:
    """A tool with the declared inputs and output. It is only checked against, never called."""

    def function() -> None: ...

    inputs = {f"input{n}": MEDIA[kind] | str for n, kind in enumerate(declared["input-type"])}
    output = MEDIA[declared["output-type"][0]] if declared["output-type"] else Any
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(key, kind, annotation=hint) for key, hint in inputs.items()]
    function.__name__ = name
    function.__signature__ = inspect.Signature(parameters, return_annotation=output)
    return tool(function, writes=False)


def load_tools(folder: Path) -> dict[str, Tool]:
    """The tools, under the names that TaskBench gives them."""
    nodes = json.loads((folder / "huggingface_tool_desc.json").read_text(encoding="utf-8"))["nodes"]
    names = identifiers(node["id"] for node in nodes)
    return {node["id"]: make_tool(names[node["id"]], node) for node in nodes}


def to_plan(nodes: list[dict[str, Any]], tools: dict[str, Tool], first: int = 0) -> Plan:
    known = {f"node{n}": tools.get(node["task"]) for n, node in enumerate(nodes, start=first)}
    steps = []
    for (name, called), node in zip(known.items(), nodes, strict=True):
        args = [to_argument(argument) for argument in node.get("arguments", [])]
        if called and len(args) == len(called.parameters):
            args = best_order(args, called, known)
        steps.append(Step(name, called.name if called else "no_such_tool", args))
    return Plan(steps)


def to_argument(argument: Any) -> Ref | str:
    mention = NODE.search(json.dumps(argument))
    return Ref(f"node{int(mention[1])}") if mention else str(argument)


def best_order(args: list[Any], called: Tool, known: dict[str, Tool | None]) -> list[Any]:
    def matches(order: tuple[Any, ...]) -> int:
        sources = [known.get(arg.name) if isinstance(arg, Ref) else None for arg in order]
        pairs = zip(sources, called.parameters.values(), strict=True)
        return sum(source.returns in wanted.__args__ for source, wanted in pairs if source)

    return list(max(permutations(args), key=matches))


def count_faults(folder: Path, model: str) -> Counter[str]:
    """For each kind of fault, how many of the model's plans have it at least once."""
    tools = load_tools(folder)
    counts: Counter[str] = Counter()
    with (folder / f"huggingface_{model}.jsonl").open(encoding="utf-8") as lines:
        for nodes in (json.loads(line)["task_nodes"] for line in lines):
            from_0, from_1 = (check_plan(to_plan(nodes, tools, first), tools) for first in (0, 1))
            counts.update({"plans", *(problem.kind for problem in from_0)})
            counts["wrong_order_either_way"] += all(
                any(problem.kind == "wrong_order" for problem in found)
                for found in (from_0, from_1)
            )
            if any(problem.blocking for problem in from_0):
                counts["blocked"] += 1
                counts["blocked_either_way"] += any(problem.blocking for problem in from_1)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=DATA)
    folder = parser.parse_args().folder
    try:
        columns = [count_faults(folder, model) for model in MODELS]
    except FileNotFoundError as error:
        parser.error(
            f"{error.filename} is missing. Name the folder that holds the TaskBench files."
        )
    columns.append(sum(columns, Counter()))
    print(f"| Plans with the fault | {' | '.join(MODELS)} | Both |\n|---|--:|--:|--:|")
    for key, label in ROWS.items():
        shares = ["" if key == "plans" else f" ({c[key] / c['plans']:.0%})" for c in columns]
        cells = [f"{c[key]}{share}" for c, share in zip(columns, shares, strict=True)]
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
