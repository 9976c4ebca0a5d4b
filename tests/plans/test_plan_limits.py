import ast
import contextlib
import json
from pathlib import Path

import pytest

import planexec_kit
from planexec_kit.errors import PlanError
from planexec_kit.plans.replies import MAX_BYTES, parse_plan

FORMATS = {
    "notation": lambda numbers: "\n".join(f"s{n} = f({n})" for n in numbers),
    "list": lambda numbers: "\n".join(f"{n}. Do it" for n in numbers),
    "llmcompiler": lambda numbers: "\n".join(f"{n}. f($1)" for n in numbers),
    "rewoo": lambda numbers: "\n".join(f"#E{n} = F[x]" for n in numbers),
    "json": lambda numbers: json.dumps([{"id": n, "tool": "f"} for n in numbers]),
}


@pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)
def test_the_limit_on_steps(write, monkeypatch):
    monkeypatch.setattr("planexec_kit.plans.plan.MAX_STEPS", 100)
    assert len(parse_plan(write(range(1, 101))).steps) == 100
    with pytest.raises(PlanError, match="100 steps"):
        parse_plan(write(range(1, 102)))


def test_the_limit_on_size_counts_bytes():
    assert parse_plan("f() #".ljust(MAX_BYTES, "x")).steps
    with pytest.raises(PlanError, match="1 MB"):
        parse_plan("f() #" + "é" * (MAX_BYTES // 2))


NESTINGS = {
    "lists": lambda depth: "a = f(" + "[" * depth + "1" + "]" * depth + ")",
    "fields": lambda depth: "a = f(b" + ".c" * depth + ")",
    "json": lambda depth: (
        '{"steps": [{"tool": "f", "args": [' + "[" * depth + "1" + "]" * depth + "]}]}"
    ),
    "rewoo": lambda depth: "#E1 = F[#E2" + ".c" * depth + "]",
}


@pytest.mark.parametrize("write", NESTINGS.values(), ids=NESTINGS)
def test_the_limit_on_depth(write):
    plan = parse_plan(write(90))
    assert parse_plan(str(plan)) == plan
    for depth in (101, 400, 900, 100_000):
        with pytest.raises(PlanError, match=r"nested|not valid"):
            parse_plan(write(depth))


@pytest.mark.parametrize(
    "link", ["1+", "-", "not ", "b[0]", "b()", "lambda x, y: ", "1 if b else "]
)
def test_a_long_chain_is_refused_without_a_crash(link):
    with pytest.raises(PlanError, match=r"Line 1|nested"):
        parse_plan("a = f(" + link * 20_000 + "1)")


@pytest.mark.parametrize("start", ["", "a = f(", "1. ", "1. f($1, ", "#E1 = F[", "Plan:", '["'])
@pytest.mark.parametrize(
    "unit", ["`", "```a\n", "\n", "1", "`a[", " ", "${", "<think>\n", ". ", "f'{", "a, ", "\\'''"]
)
def test_repetitive_text_ends_in_a_plan_or_a_refusal(start, unit):
    with contextlib.suppress(PlanError):
        assert parse_plan(start + unit * 10_000).steps


def test_no_source_file_that_reads_or_runs_a_plan_evaluates_anything():
    package = Path(planexec_kit.__file__).parent
    files = [f for part in ("plans", "runtime", "agents") for f in package.glob(f"{part}/**/*.py")]
    trees = [ast.parse(file.read_text(encoding="utf-8")) for file in files]
    names = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    assert "isinstance" in names
    assert names.isdisjoint({"eval", "exec", "__import__"})
