"""Reading and checking plans that branch, loop and calculate."""

import ast
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Literal

import pytest

import planexec_kit
from planexec_kit import Plan, PlanError, Run, check_plan, execute, parse_plan, tool


@dataclass
class Order:
    id: str
    total: float
    status: Literal["paid", "late"]
    notes: list[str]


@tool
def orders() -> list[Order]: ...
@tool
def get(order_id: str) -> Order: ...
@tool(writes=True)
def refund(amount: float) -> str: ...


TOOLS = [orders, get, refund]
LOOP, ONE = "for o in orders():\n    ", 'o = get("A")\n'


def test_each_call_is_a_step_in_every_arm_and_body():
    plan = parse_plan(
        f"{LOOP}if get(o.id).total > 1:\n        r = refund(1)\n    else:\n        r = refund(2)"
    )
    assert [step.label for step in plan.steps] == ["orders_result", "get_result", "r", "r~2"]
    assert check_plan(plan, TOOLS) == []
    assert parse_plan(str(plan)) == plan


def test_a_step_cannot_be_lifted_out_of_its_branch_by_accident():
    plan = parse_plan(f"{ONE}if o.total > 9:\n    refund(o.total)")
    assert Plan(plan.body) == plan
    with pytest.raises(PlanError, match="would lose it"):
        Plan(plan.steps)


def test_a_numbered_plan_keeps_its_blocks():
    listed = parse_plan('1. o = get("A")\n2. if o.total > 9:\n   3. refund(1)\n4. refund(2)')
    assert [step.is_nested for step in listed.steps] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "instead"),
    [
        (f"{ONE}while o.total:\n    refund(1)", "for item in items:"),
        ("def pay():\n    refund(1)", "Write the calls where they are needed"),
        (f"{LOOP}try:\n        refund(1)\n    except:\n        pass", "Just call the tool"),
        (f"{LOOP}refund(1)\n    break", "under an if"),
        (f"{LOOP}continue", "under an if"),
        (f"{LOOP}o.notes.sort()", "names = sorted(names)"),
        (f'{LOOP}refund(o.get("total"))', "record.field"),
        (f"{LOOP}o.total = 0", "names.append(value)"),
        ("for n, o in orders():\n    refund(1)", "with one name"),
        ("top = max(orders(), key=lambda a, b: a)", "key=lambda item: item.amount"),
        (f"{LOOP}refund(o.total ** 9)", "only with + - * /"),
        (f"{LOOP}refund(o.__class__)", "not a field"),
        (f"{LOOP}only if it is late\n    refund(1)", "Line 2"),
        (f"{LOOP}refund(1)\n  refund(2)", "Indent by four spaces"),
        (f"{ONE}else:\n    refund(1)", "Line it up below its if"),
    ],
)
def test_a_refusal_says_what_to_write_instead(text, instead):
    with pytest.raises(PlanError) as refusal:
        parse_plan(text)
    assert instead in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "kind", "hint"),
    [
        (f"{ONE}if o.total:\n    pass\nelse:\n    refnud(1)", "unknown_tool", 'mean "refund"'),
        (f"{LOOP}refund(o.sum)", "type_mismatch", "Its fields are: id, total"),
        (f"{LOOP}refund(o)", "type_mismatch", "o.total"),
        (f"{LOOP}for note in o.notes:\n        refund(note)", "type_mismatch", "needs float"),
        (f"{LOOP}refund()", "bad_arguments", "refund(amount: float)"),
        (f"{ONE}for x in o:\n    refund(1)", "type_mismatch", "Go through o.notes"),
        (f'{LOOP}if o.status == "overdue":\n        refund(1)', "type_mismatch", "'paid' | 'late'"),
        (f"{LOOP}if o > 3:\n        refund(1)", "type_mismatch", "Use one field: o.id, o.total"),
        (f"{LOOP}refund(get.total)", "unknown_reference", "result = get(...)"),
        (f"{LOOP}refund(o.total + o.id)", "type_mismatch", "values of one kind"),
        ("refund(sum([o.sum for o in orders()]))", "type_mismatch", "Its fields are"),
        (f"{ONE}if o.total:\n    r = refund(1)\nreport(r)", "may_be_unset", "r = None above"),
        (f"{LOOP}last = o.total\nrefund(last)", "may_be_unset", "last = None above"),
        (f"{LOOP}total += o.total", "wrong_order", "total = 0 first"),
        (f"{LOOP}ids.append(o.id)", "wrong_order", "ids = [] first"),
        (f"{ONE}refund(abs(o.total))", "unknown_tool", "max(value, -value)"),
        (f"{ONE}if o:\n    refund(1)", "always_true", "Test a field"),
        (f'{ONE}o = get("B")\nrefund(o.total * 2)', "duplicate_id", "a name of its own"),
    ],
)
def test_the_checklist_covers_every_arm_and_body(text, kind, hint):
    [problem] = check_plan(parse_plan(text), TOOLS)
    assert (problem.kind, problem.blocking) == (kind, kind != "always_true")
    assert hint in str(problem)


def test_no_source_file_that_reads_or_runs_a_plan_evaluates_anything():
    package = Path(planexec_kit.__file__).parent
    files = [
        file for part in ("plans", "runtime", "agents") for file in package.glob(f"{part}/**/*.py")
    ]
    trees = [ast.parse(file.read_text(encoding="utf-8")) for file in files]
    names = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    assert "resolve" in names
    assert names.isdisjoint({"eval", "exec", "compile", "__import__"})


def fenced(*pieces):
    return "\n".join(f"```python\n{piece}\n```" for piece in pieces)


LATE = 'found = orders()\nfor o in found:\n    if o.status == "late":\n        get(o.id)\n'


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (fenced(LATE + "    refund(o.total)", LATE + "        refund(o.total)"), "second plan"),
        (fenced(LATE) + "\n    refund(found[0].total)", "cut off from its if or for"),
        (fenced(LATE, "    refund(found[0].total)"), "cut off from its if or for"),
        (LATE + "    else if o.total:\n        refund(1)", "Line 5 .*elif test:"),
        (LATE + "    else\n        refund(1)", "Line 5 .*else:"),
        (LATE.replace("==", "="), "Line 3 .*Compare with =="),
    ],
)
def test_a_slip_that_leaves_the_arms_in_doubt_is_refused(text, says):
    with pytest.raises(PlanError, match=says):
        parse_plan(text)


def test_a_loop_in_a_second_fence_carries_the_plan_on():
    assert parse_plan(fenced(*LATE.split("\n", 1))) == parse_plan(LATE)


class Tier(StrEnum):
    GOLD = "gold"


@pytest.mark.parametrize(("word", "kinds"), [("gold", []), ("Gold", ["type_mismatch"])])
def test_a_text_that_no_member_of_an_enum_has_can_never_match(word, kinds):
    @tool
    def tier() -> Tier: ...

    plan = parse_plan(f'if tier() == "{word}":\n    refund(1)')
    assert [problem.kind for problem in check_plan(plan, [tier, refund])] == kinds


@dataclass
class Visit:
    day: date
    at: datetime


@tool
def visit() -> Visit:
    return Visit(date(2026, 5, 31), datetime(2026, 5, 31, 14, 30))


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ('v.day == "2026-05-31"', True),
        ('"2026-06-01" > v.day', True),
        ('"2026-05-01" <= v.day < "2026-05-31"', False),
        ('v.at <= "2026-05-31"', True),
        ('v.at > "2026-05-31"', False),
        ('v.at > "2026-05-31T14:00"', True),
    ],
)
def test_text_beside_a_date_is_a_date(test, holds):
    plan = parse_plan(f"v = visit()\nreport({test})")
    assert Run("Compare", [visit]).go(execute, plan).answer is holds


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ('v = visit()\nreport(v.day == "31 May")', "Write a date as text"),
        ("report(date(2026, 5, 31))", "Write a date as text"),
        ("v = visit()\nreport(v.total)", "For the total, call get(order_id)."),
        (f"{ONE}report(o.note)", 'Did you mean "notes"?'),
        ("said = refund(1)\nreport(said.number)", "write name = ..."),
        ("report(orders(total=5))", "Delete total=5, and test item.total with an if"),
        (f"{ONE}refund(o)", "change refund(o) to refund(o.total)"),
        ("report(max(orders(), key=lambda o: o.price))", "has no 'price'"),
        ("report(max(orders(), key=lambda o: o.total).price)", "has no 'price'"),
    ],
)
def test_a_problem_says_what_to_write(text, hint):
    [problem] = [p for p in check_plan(parse_plan(text), [*TOOLS, visit]) if p.blocking]
    assert hint in str(problem)
