import contextlib
import json

import pytest

from planexec_kit.errors import PlanError
from planexec_kit.plans.lines import MAX_BYTES, MAX_DEPTH, MAX_STEPS
from planexec_kit.plans.parsing import parse_plan

FORMATS = {
    "notation": lambda numbers: "\n".join(f"s{n} = f({n})" for n in numbers),
    "list": lambda numbers: "\n".join(f"{n}. Do it" for n in numbers),
    "llmcompiler": lambda numbers: "\n".join(f"{n}. f()" for n in numbers),
    "rewoo": lambda numbers: "\n".join(f"#E{n} = F[x]" for n in numbers),
    "json": lambda numbers: json.dumps([{"id": n, "tool": "f"} for n in numbers]),
}


@pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)
def test_the_limit_on_steps(write):
    assert len(parse_plan(write(range(1, MAX_STEPS + 1))).steps) == MAX_STEPS
    with pytest.raises(PlanError, match="more than 10,000 steps"):
        parse_plan(write(range(1, MAX_STEPS + 2)))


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
    plan = parse_plan(write(MAX_DEPTH))
    assert parse_plan(str(plan)) == plan
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(PlanError, match="more than 20 deep"):
            parse_plan(write(depth))


@pytest.mark.parametrize(
    "link", ["1+", "-", "not ", "b[0]", "b()", "lambda x, y: ", "1 if b else "]
)
def test_a_long_chain_is_refused_without_a_crash(link):
    with pytest.raises(PlanError, match="Line 1"):
        parse_plan("a = f(" + link * 20_000 + "1)")


@pytest.mark.parametrize("start", ["", "a = f(", "1. ", "#E1 = F[", '["'])
@pytest.mark.parametrize("unit", ["`", "`a[", " ", "${", "<think>\n", ". ", "f'{", "a, ", "\\'''"])
def test_repetitive_text_ends_in_a_plan_or_a_refusal(start, unit):
    with contextlib.suppress(PlanError):
        assert parse_plan(start + unit * 10_000).steps
