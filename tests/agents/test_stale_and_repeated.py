"""When a finished step must run again, and when a write is a repeat. The models are scripted."""

import re

import pytest

from planexec_kit import Run, ToolError, hybrid, parse_plan, plan_and_execute, react, tool
from planexec_kit.models import ScriptedModel


class Bank:
    def __init__(self):
        self.funds, self.log = 100, []

        @tool
        def balance() -> int:
            self.log.append("balance")
            return self.funds

        @tool(writes=False)
        def require(amount: int) -> None:
            if self.funds < amount:
                raise ToolError("Too little money.")

        @tool
        def down() -> int:
            raise ToolError("It is down.")

        @tool(writes=True)
        def pay(amount: int) -> str:
            self.funds -= amount
            self.log.append(f"pay {amount}")
            return f"P-{len(self.log)}"

        @tool(writes=True)
        def send(text: str) -> None:
            self.log.append(f"send {text}")

        @tool(writes=True)
        def book(city: str) -> str:
            self.log.append(f"book {city}")
            return f"B-{len(self.log)}"

        @tool(writes=True)
        def cancel(what: str, why: str = "") -> None:
            self.log.append(f"cancel {what}")

        self.tools = [balance, require, down, pay, send, book, cancel]


def replanned(first, *later, path=None):
    """Each plan but the last fails at a call to `down`, which has no other purpose."""

    def model(messages):
        if "Write the report" in messages[-1]["content"]:
            return "Reported."
        if "Results so far" not in messages[-1]["content"]:
            return first
        is_first = messages[-2]["content"].count("down2 = ") == 0
        return later[0] if is_first else later[-1]

    bank = Bank()
    return Run("g", bank.tools, model, path, "allow").go(plan_and_execute), bank


@pytest.mark.parametrize(
    ("first", "second", "log"),
    [
        # A read is stale once a write has run, or is listed before it.
        (
            "b = balance()\ndown()",
            'pay(30)\nb = balance()\nsend(f"{b}")',
            "balance, pay 30, balance, send 70",
        ),
        (
            "b = balance()\npay(30)\ndown()",
            'b = balance()\nsend(f"{b}")',
            "balance, pay 30, balance, send 70",
        ),
        (
            "b = balance()\ndown()",
            'pay(b)\nb = balance()\nsend(f"{b}")',
            "balance, pay 100, balance, send 0",
        ),
        ("b = balance()\ndown()", 'b = balance()\nsend(f"{b}")', "balance, balance, send 100"),
        # A list that retells what happened runs none of it again.
        (
            "b = balance()\np = pay(b)\ndown()",
            'b = balance()\np = pay(b)\nsend("ok")',
            "balance, pay 100, send ok",
        ),
        (
            "p = pay(9)\ns = send(p)\ndown()",
            'p = pay(9)\ns = send(p)\nsend("ok")',
            "pay 9, send P-1, send ok",
        ),
        ("a = pay(5)\ndown()", "a = pay(5)\nb = pay(5)", "pay 5, pay 5"),
        ("a = pay(5)\ndown()", "again = pay(5)", "pay 5"),
        ('a = pay(5)\nsend("Paid")\ndown()', 'x = pay(5)\ny = send("Paid")', "pay 5, send Paid"),
    ],
)
def test_what_a_replan_runs(first, second, log, tmp_path):
    run, bank = replanned(first, second, path=tmp_path / "run.jsonl")
    assert (run.status, ", ".join(bank.log)) == ("done", log)
    again = Run.open(tmp_path / "run.jsonl", bank.tools).go()
    assert (again.status, again.context, ", ".join(bank.log)) == ("done", run.context, log)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("pay(5)\ndown()\npay(5)", "pay(5)"),
        ("a = pay(5)\ndown()\nb = pay(5)", "x = pay(5)\nbalance()\ny = pay(amount=5)"),
        ("pay(50)\ndown()\nleft = balance()\npay(left)", "left = balance()\npay(left)"),
    ],
)
def test_a_write_that_may_be_the_first_or_the_second_of_two_is_asked_about(first, second):
    run, bank = replanned(first, second)
    assert "may have been made already" in run.pending.question
    assert sum(line.startswith("pay") for line in bank.log) == 1


def test_a_repeat_that_was_never_reached_is_still_a_repeat():
    _, bank = replanned("a = pay(5)\ndown()", "down2 = down()\nagain = pay(5)", "again = pay(5)")
    assert bank.log == ["pay 5"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ok = require(60)\ndown()", "a = pay(61)\nok = require(60)\nb = pay(60)"),
        ("ok = require(60)\na = pay(61)\ndown()", "ok = require(60)\nb = pay(60)"),
    ],
)
def test_a_guard_that_passed_before_a_write_runs_again(first, second):
    run, bank = replanned(first, second)
    assert (bank.funds, run.status) == (39, "stopped")
    assert "Too little money" in run.reason


@pytest.mark.parametrize("cancel", ["cancel(trip)", 'cancel("everything")'])
@pytest.mark.parametrize(("answer", "bookings"), [("approve", 2), ("reject", 1)])
def test_a_booking_that_another_goal_cancelled_is_asked_about(cancel, answer, bookings):
    def model(messages):
        goal = re.findall("Goal: (.*)", str(messages).replace("\\n", "\n"))[-1]
        if "Write the report" in messages[-1]["content"] or "FAILED" in messages[-1]["content"]:
            return "DONE"
        return 'trip = book("Rome")' if goal == "Book" else cancel

    bank = Bank()
    run = Run("Book", bank.tools, model, writes="allow").go(plan_and_execute)
    run.change_goal("Cancel").go().change_goal("Book").go()
    assert "may have been made already" in run.pending.question
    run.decide(run.pending.key, answer).go()
    assert (bank.log.count("book Rome"), run.status == "done") == (bookings, answer == "approve")


@pytest.mark.parametrize("what", ['"B-1"', '"Rome"', '"B-1", "too dear"'])
def test_react_books_again_after_cancelling_and_a_later_repeat_gets_the_new_booking(what):
    moves = ['book("Rome")', f"cancel({what})", 'book("Rome")', 'last = book("Rome")']

    def model(messages):
        made = str(messages).rpartition("Goal:")[2].count("Observation")
        return f"Action: {moves[made]}" if made < len(moves) else "Answer: Booked."

    bank = Bank()
    run = Run("g", bank.tools, model, writes="allow").go(react)
    run.decide(run.pending.key, "approve").go()
    assert (run.status, bank.log.count("book Rome"), run.context["last"]) == ("done", 2, "B-3")


def test_a_guard_runs_again_after_a_step_with_no_tool():
    replan = "paid = ...  # Pay the fee\nok = require(80)\npay(80)"
    rules = {"Too little": "DONE", "Observation": "Answer: Paid.", "Do only": "Action: pay(30)"}
    bank, model = Bank(), ScriptedModel(rules | {"FAILED": replan})
    Run("g", bank.tools, model, writes="allow").go(hybrid, parse_plan("ok = require(80)\ndown()"))
    assert bank.log == ["pay 30"]


@pytest.mark.parametrize(("action", "why"), [("down()", "is down"), ("pay(“5”)", "could be read")])
def test_a_hybrid_step_in_which_every_call_failed_blocks(action, why):
    bank = Bank()
    model = ScriptedModel({"FAILED": "Answer: Sorry, it is down.", "Do only": f"Action: {action}"})
    plan = parse_plan("figure = ...  # Find the figure\nsend(figure)")
    run = Run("g", bank.tools, model, writes="allow").go(hybrid, plan, replan="never")
    assert (run.status, bank.log) == ("failed", [])
    assert why in run.reason
