import datetime
import enum
import json
import re
from collections import namedtuple
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Optional

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from planexec_kit.errors import UsageError
from planexec_kit.plans.checklist import QUESTIONS, check_plan, next_fix
from planexec_kit.plans.plan import Plan
from planexec_kit.plans.replies import parse_plan
from planexec_kit.runtime.tools import tool


@dataclass
class Ticket:
    text: str
    intents: list[str]


class Order(BaseModel):
    id: str
    total: float
    tickets: list[Ticket]


class Row(TypedDict):
    id: int


class Level(enum.Enum):
    LOW = 1


@tool
def load_tickets() -> list[Ticket]: ...
@tool
def count_intents(tickets: list[Ticket]) -> dict[str, int]: ...
@tool
def find_top(counts: dict[str, int], limit: int = 1) -> str: ...
@tool
def get_order(order_id: str) -> Order: ...
@tool(writes=False)
def guard() -> None: ...
@tool(writes=True)
def refund(amount: float) -> str: ...


TOOLS = [load_tickets, count_intents, find_top, get_order, guard, refund]
LOAD, ORDER = "tickets = load_tickets()\n", 'o = get_order("A")\n'
FAULTS = [
    ("a = load_ticket()", "unknown_tool", 'Did you mean "load_tickets"? The tools are: load_'),
    ("a = shrug()", "unknown_tool", "Remove the step, or use a real tool."),
    ("a = guard()\na = guard()", "duplicate_id", "a name of its own"),
    ("1. Think hard", "vague_step", "names no tool"),
    ("a = get_order(a)", "wrong_order", "uses its own result"),
    ("a = guard(_after=[b])\nb = guard()", "wrong_order", 'Move "b" above it'),
    ("tickets = guard()\na = count_intents(ticket)", "unknown_reference", 'mean "tickets"?'),
    ("a = get_order(A17)", "unknown_reference", "text in quotes"),
    ("a = guard(_after=[b])", "unknown_reference", 'uses "b"'),
    ("a = get_order()", "bad_arguments", 'its "order_id". Call it as get_order(order_id: str).'),
    ("a = input()", "bad_arguments", "input(question)"),
    ("a = guard(1)", "bad_arguments", "too many arguments"),
    ("a = guard(x=1)", "bad_arguments", '"x", which it does not take'),
    ('a = get_order("A", order_id="B")', "bad_arguments", '"order_id" twice'),
    ('a = refund("lots")', "type_mismatch", "needs float. Pass a value of that type"),
    (LOAD + "a = find_top(tickets)", "type_mismatch", "needs dict[str, int]."),
    (ORDER + "a = refund(o)", "type_mismatch", "Pass one field of it: o.total."),
    (ORDER + "a = refund(o.sum)", "type_mismatch", "Its fields are: id, total, tickets."),
    (ORDER + "a = refund(o.total.x)", "type_mismatch", "Use o.total itself."),
    (ORDER + 'a = refund(f"{o.total}")', "type_mismatch", "needs float"),
    (
        ORDER + "a = count_intents([t.text for t in o.tickets])",
        "type_mismatch",
        "needs list[Ticket]",
    ),
    (LOAD + "a = guard()", "unused_result", "no step uses"),
]


@pytest.mark.parametrize(("text", "kind", "hint"), FAULTS)
def test_a_fault_is_found_once_with_its_hint(text, kind, hint):
    [problem] = check_plan(parse_plan(text), TOOLS)
    assert problem.kind == kind
    assert hint in str(problem)
    assert str(problem).startswith(f'Step "{problem.step}"')
    assert problem.blocking == (kind not in ("duplicate_id", "vague_step", "unused_result"))


def test_the_table_covers_every_kind():
    [empty] = check_plan(Plan([]), TOOLS)
    elsewhere = {empty.kind, "may_be_unset", "always_true"}  # see test_checklist_programs.py
    assert elsewhere | {kind for _, kind, _ in FAULTS} == set().union(*QUESTIONS.values())


@pytest.mark.parametrize(
    "text",
    [
        LOAD + "c = count_intents(tickets)\ntop = find_top(c, limit=c['refund'])",
        ORDER + "guard()\nrefund(o.total)\nrefund(3)",
        ORDER + 'get_order(f"{o.id}-{o.tickets[0].intents[-1]}")',
        ORDER + "count_intents([o.tickets[0], {'text': o.id, 'intents': []}])",
        ORDER + "find_top({'a': o.total, 'b': 2})",
    ],
)
def test_a_right_plan_has_no_problem(text):
    assert check_plan(parse_plan(text), TOOLS) == []


def kinds(given, wanted, argument="a"):
    def make() -> given: ...
    def take(value: wanted) -> None: ...

    plan = parse_plan(f"a = make()\ntake({argument})")
    return [
        p.kind
        for p in check_plan(plan, [tool(make, writes=False), tool(take, writes=False)])
        if p.blocking
    ]


@pytest.mark.parametrize(
    ("given", "wanted", "argument"),
    [
        (int, float, "a"),
        (Any, Order, "a.x[0]"),
        (Order, Any, "a"),
        (str, Optional[str], "a"),  # noqa: UP045
        (Order | None, str, "a.id"),
        (None, int | None, "a"),
        (int | str, str, "a"),
        (Order | Row, int, "a.id"),
        (Literal["x"], str, "a"),
        (str, Literal["x", "y"], "a"),
        (str, Literal["x", "y"], "'y'"),
        (int, Annotated[int, Field(gt=0)], "a"),
        (list[int], Sequence[float], "a"),
        (tuple[str, ...], list[str], "a"),
        (list, list[Ticket], "a"),
        (list[Row], int, "a[0]['id']"),
        (Row, dict[str, Any], "a"),
        (dict[str, Any], Row, "a"),
        (dict[str, Any], Ticket, "a"),
        (str, Ticket, "{'text': a, 'intents': [a]}"),
        (str, list[str] | None, "[a, 'b']"),
        (str, datetime.date, "a"),
        (str, Path, "a"),
        (int, Level, "a"),
        (namedtuple("Point", "x y"), int, "a.x"),
    ],
)
def test_no_false_alarm(given, wanted, argument):
    assert kinds(given, wanted, argument) == []


@pytest.mark.parametrize(
    ("given", "wanted", "argument"),
    [
        (str, int, "a"),
        (str | None, int | None, "a"),
        (None, str, "a"),
        (list[Ticket], dict[str, int], "a"),
        (list[Ticket], list[str], "a"),
        (dict[str, str], dict[str, int], "a"),
        (str, list[str], "a"),
        (Ticket, Order, "a"),
        (Ticket, Row, "a"),
        (Row, str, "a.id"),
        (Row, int, "a.name"),
        (list[Ticket], str, "a.text"),
        (str, Literal["x", "y"], "'z'"),
        (int, Annotated[int, Field(gt=0)], "0"),
    ],
)
def test_a_real_mismatch_is_caught(given, wanted, argument):
    assert kinds(given, wanted, argument) == ["type_mismatch"]


def test_next_fix_puts_blocking_problems_first():
    problems = check_plan(parse_plan("a = ...\nb = get_order(z)\nc = nope(b)"), TOOLS)
    assert next_fix(problems).startswith('Step "c" calls "nope"')
    assert next_fix([]) == "ready"


def test_every_problem_of_a_long_plan_is_reported():
    plan = parse_plan("\n".join(f"s{n} = nope(missing{n})" for n in range(1_000)))
    assert len(check_plan(plan, TOOLS)) == 2_000


def test_wrong_inputs_say_what_to_do():
    with pytest.raises(UsageError, match="parse_plan"):
        check_plan("a = guard()", TOOLS)
    with pytest.raises(UsageError, match="Put @tool"):
        check_plan(parse_plan("a = guard()"), [len])


def test_no_nestful_plan_has_an_undefined_name(shared):
    samples = json.loads((shared / "data/nestful/executable-data.json").read_text(encoding="utf-8"))
    plans = []
    for sample in samples:
        steps = [
            {"id": call.get("label", "result"), "tool": call["name"], "args": call["arguments"]}
            for call in sample["output"]
        ]
        # NESTFUL writes $var1.any field$. Only the name matters here.
        plans.append(parse_plan(re.sub(r'\$(var\d+)[^$"]*\$', r"${\1}", json.dumps(steps))))
        assert set(re.findall(r"\$(var\d+)", json.dumps(steps))) == {
            name for step in plans[-1].steps for name in step.needs
        }
    assert len(plans) == 85
    assert sum(step.tool != "var_result" for plan in plans for step in plan.steps) == 233
    assert {p.kind for plan in plans for p in check_plan(plan, [])} == {"unknown_tool"}
