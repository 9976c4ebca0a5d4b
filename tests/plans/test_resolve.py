import re
from collections import Counter, namedtuple
from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from planexec_kit.errors import PlanError
from planexec_kit.plans.arguments import Ref
from planexec_kit.plans.evaluator import resolve
from planexec_kit.plans.parsing import parse_plan
from planexec_kit.plans.plan import Step


@dataclass
class Item:
    name: str
    _cost: int = 1


class Order(BaseModel):
    id: int
    items: list[Item]


CONTEXT = {
    "n": 3,
    "order": Order(id=7, items=[Item("pen")]),
    "row": {"Exchange Rate": 1.5, "items": "data"},
    "point": namedtuple("Point", "x y")(1, 2),
    "counts": Counter(a=1),
    "echo": "{n} $n #E1",
}


def argument(text):
    return parse_plan(f"f({text})").steps[0].args[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("n", 3),
        ("'n'", "n"),
        ("order.items[-1].name", "pen"),
        ("order['id']", 7),
        ("row['Exchange Rate']", 1.5),
        ("row.items", "data"),
        ("[point.x, point[1]]", [1, 2]),
        ("{'k': [n, {'j': order.id}]}", {"k": [3, {"j": 7}]}),
        ("f'{n} of {order.id}: {echo}'", "3 of 7: {n} $n #E1"),
        ("echo", "{n} $n #E1"),
    ],
)
def test_references_are_filled_in_and_the_plan_is_unchanged(text, value):
    given = argument(text)
    assert resolve(given, CONTEXT) == value
    assert given == argument(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gone", 'no result named "gone"'),
        ("order.model_dump", "Its fields are: id, items."),
        ("order.items[0]['_cost']", "Its fields are: name."),
        ("order.items[1]", "It is a list of 1."),
        ("order.items.append", "It is a list of 1."),
        ("echo.upper", "use it whole"),
        ("counts.b", "counts has no 'b'"),
    ],
)
def test_only_data_can_be_reached(text, message):
    with pytest.raises(LookupError, match=re.escape(message)):
        resolve(argument(text), CONTEXT)


def test_needs_lists_each_name_once_in_written_order():
    [step] = parse_plan("f({'k': [b, a.x]}, text=f'{c} {b}', _after=[d])").steps
    assert step.needs == ("b", "a", "c", "d")


@pytest.mark.parametrize(
    "fields", [("a b", "f"), ("if", "f"), ("null", "f"), ("a", ""), ("a", None, [Ref("b")])]
)
def test_a_step_that_could_not_be_written_is_refused(fields):
    with pytest.raises(PlanError):
        Step(*fields)
