"""ReAct through the API's tool calls. Every model here is scripted."""

import json

import pytest

from planexec_kit import Reply, Run, ToolError, react, tool
from planexec_kit.analysis.history import requests
from planexec_kit.analysis.metrics import measure


class Desk:
    def __init__(self):
        self.paid = []
        self.tools = [self.price, self.pay]

    @tool
    def price(self, item: str) -> int:
        """Look up a price."""
        if item != "kettle":
            raise ToolError(f"There is no {item}.")
        return 35

    @tool(writes=True)
    def pay(self, amount: int) -> str:
        self.paid.append(amount)
        return "paid"


def call(name, arguments, **fields):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"function": {"name": name, "arguments": text}} | fields


def saying(*turns):
    def model(messages, tools=()):
        model.tools = tools
        turn = turns[sum(message["role"] == "assistant" for message in messages)]
        return Reply("", tool_calls=turn) if isinstance(turn, list) else turn

    return model


def results(run):
    last = [*requests(run.events).values()][-1]
    return [message["content"] for message in last if message["role"] == "tool"]


KETTLE = call("price", {"item": "kettle"}, id="a")


def test_each_parallel_call_is_answered_under_its_id():
    desk, model = Desk(), saying([KETTLE, call("price", {"item": "cup"}, id="b")], "35.")
    run = Run("Price", desk.tools, model).go(react, native=True)
    assert (run.status, run.answer, measure(run.events).tool_calls) == ("done", "35.", 2)
    assert model.tools[0] == {"type": "function", "function": desk.price.schema}
    assert requests(run.events)["turn2"][-2:] == [
        {"role": "tool", "tool_call_id": "a", "content": "35"},
        {"role": "tool", "tool_call_id": "b", "content": "FAILED: There is no cup."},
    ]


def test_parallel_writes_each_wait_for_a_person_and_survive_a_restart(tmp_path):
    desk, path = Desk(), tmp_path / "run.jsonl"
    model = saying([call("pay", {"amount": n}) for n in (1, 2, 3)], "Paid.")
    Run("Pay", desk.tools, model, path).go(react, native=True)
    for answer in ("approve", "reject", "approve"):
        run = Run.open(path, desk.tools, model=model)
        run.decide(run.pending.key, answer).go()
    assert (run.status, desk.paid, measure(run.events).model_calls) == ("done", [1, 3], 2)


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        (call("pay", '{"amount": '), "not a JSON object"),
        (call("pay", "[1]"), "not a JSON object"),
        (call("pay", '{"amount": NaN}'), "not a JSON object"),
        (call("pay", {"amount": "lots"}), "needs int"),
        (call("pay", {"sum": 1}), "does not take"),
        (call("pay(1); x", {}), "FAILED"),
    ],
)
def test_a_wrong_call_goes_back_to_the_model(wrong, told):
    desk = Desk()
    run = Run("Pay", desk.tools, saying([wrong], "No."), writes="allow").go(react, native=True)
    assert (run.status, desk.paid) == ("done", [])
    assert told in results(run)[0]


def test_a_write_is_not_made_twice_in_a_reply_or_in_the_next():
    desk, pay = Desk(), call("pay", {"amount": 1})
    Run(
        "Pay",
        desk.tools,
        saying([pay, call("pay", {"amount": "1"})], [pay], "Paid."),
        writes="allow",
    ).go(react, native=True)
    assert desk.paid == [1]


@pytest.mark.parametrize(
    "first",
    [
        Reply("", tool_calls=[call("pay", {"amount": 1})], cut_off=True),
        "pay(1)",
        '{"name": "pay", "arguments": {"amount": 1}}',
        '<tool_call>{"name": "pay", ',
        '<tool_call>{"name": "pay", "arguments": {"amount": 1}, "only_if": "due"}</tool_call>',
        "",
    ],
)
def test_a_reply_that_is_no_whole_call_is_neither_run_nor_the_answer(first):
    desk = Desk()
    run = Run("Pay", desk.tools, saying(first, "I cannot."), writes="allow").go(react, native=True)
    assert (run.answer, desk.paid) == ("I cannot.", [])


def test_a_call_that_the_server_left_in_its_tags_is_made():
    call = json.dumps({"name": "price", "arguments": {"item": "kettle"}})
    tagged = f"<tool_call>\n{call}\n</tool_call>"
    assert results(Run("Price", Desk().tools, saying(tagged, "35.")).go(react, native=True)) == [
        "35"
    ]


def test_a_loop_is_stopped():
    model = saying([KETTLE], [KETTLE], [KETTLE])
    run = Run("Price", Desk().tools, model, roles={"writer": lambda _: "35."})
    assert "No progress" in run.go(react, native=True).reason


def test_a_goal_changed_between_two_calls_leaves_none_unanswered():
    desk, model = Desk(), saying([KETTLE, call("pay", {"amount": 35})], "-", "Left unpaid.")
    run = Run("Pay", desk.tools, model).go(react, native=True)
    run.change_goal("Do not pay").go()
    assert (run.answer, desk.paid) == ("Left unpaid.", [])
    assert results(run) == ["35", "NOT RUN: the goal changed."]


def test_a_model_that_takes_no_tools_fails_with_the_cause():
    run = Run("Price", Desk().tools, lambda messages: "35.").go(react, native=True)
    assert "argument 'tools'" in run.reason
