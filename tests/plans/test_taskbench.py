import runpy
from pathlib import Path

import pytest

from planexec_kit import check_plan

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "taskbench.py"))


def test_the_known_answers(shared):
    folder = shared / "data" / "taskbench"
    counts = [BENCHMARK["count_faults"](folder, model) for model in BENCHMARK["MODELS"]]
    assert [count["plans"] for count in counts] == [497, 489]
    assert sum(count["unknown_tool"] for count in counts) == 420


@pytest.mark.parametrize(
    ("arguments", "kinds"),
    [
        (["<node-0>", "make it blue"], []),
        (["a.jpg", {"name": "x", "value": "<Node_0>.output"}], []),
        (["<node-0>", "<node-0>"], ["type_mismatch"]),
        (["<node-0>"], ["bad_arguments"]),
        (["<node-1>", "make it blue"], ["wrong_order"]),
        (["<node-0>", "<node-2>"], ["unknown_reference"]),
    ],
)
def test_what_the_adapter_decides(arguments, kinds):
    make_tool = BENCHMARK["make_tool"]
    tools = {
        "Draw": make_tool("draw", {"input-type": ["text"], "output-type": ["image"]}),
        "Edit": make_tool("edit", {"input-type": ["text", "image"], "output-type": ["image"]}),
    }
    nodes = [{"task": "Draw", "arguments": ["a cat"]}, {"task": "Edit", "arguments": arguments}]
    plan = BENCHMARK["to_plan"](nodes, tools)
    assert [problem.kind for problem in check_plan(plan, tools) if problem.blocking] == kinds
