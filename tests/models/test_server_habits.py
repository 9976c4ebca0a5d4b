"""What well-known servers do, played by a stand-in."""

import json

import pytest

from planexec_kit import Run, plan_and_execute, react, tool
from planexec_kit.errors import ModelError
from planexec_kit.models import LiveModel, RecordedModel

HELLO = [{"role": "user", "content": "hello"}]
PRICE = {"id": "a", "type": "function", "function": {"name": "price", "arguments": '{"n": 2}'}}


@tool
def price(n: int) -> int:
    return 35 * n


def in_turn(server, *answers):
    server.answer = lambda _: answers[min(len(server.requests), len(answers)) - 1]
    return LiveModel("tiny", server.url)


def calls(*tool_calls):
    message = {"content": None, "tool_calls": tool_calls}
    return 200, {"choices": [{"message": message, "finish_reason": "tool_calls"}]}


def test_a_rate_limit_inside_status_200_is_retried_and_then_named(server):
    limited = 200, {"error": {"code": 429, "message": "Slow down"}}
    assert in_turn(server, limited, limited, server.says("ok"))(HELLO).text == "ok"
    with pytest.raises(ModelError, match=r"429.*Slow down"):
        in_turn(server, limited)(HELLO)


TOO_MANY = [
    (400, "'max_tokens' is too large: 16384. This model's maximum context length is 4096 tokens"),
    (
        400,
        "The maximum context length is 4096 tokens (12 in the messages, 16384 in the completion)",
    ),
    (402, "This needs more credits, or fewer max_tokens. You asked for 16384 tokens"),
    (413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 16400"),
]


@pytest.mark.parametrize(("status", "message"), TOO_MANY)
def test_a_reply_limit_that_is_too_high_gives_way(server, status, message):
    def answer(request):
        limit = request.get("max_tokens", 0 if status == 400 else 10**5)
        limit = max(limit, request.get("max_completion_tokens", 0))
        return (status, {"error": {"message": message}}) if limit > 3000 else server.says("ok")

    server.answer = answer
    model = LiveModel("tiny", server.url)
    assert model(HELLO).text == "ok"
    before = len(server.requests)
    model(HELLO)
    assert len(server.requests) == before + 1


@pytest.mark.parametrize(("status", "message"), TOO_MANY)
def test_a_request_that_is_always_too_large_names_the_setting(server, status, message):
    with pytest.raises(ModelError, match="PLANEXEC_MAX_TOKENS"):
        in_turn(server, (status, {"error": {"message": message}})).check()


def test_the_check_leaves_a_reasoning_model_room_to_think(server):
    used_up = 400, {"error": {"message": "Could not finish: the output limit was reached."}}
    server.answer = lambda request: used_up if request["max_tokens"] < 500 else server.says("OK")
    LiveModel("tiny", server.url).check()
    assert len(server.requests) == 1


@pytest.mark.parametrize("native", [False, True])
def test_an_empty_reply_is_not_sent_back_empty(server, native):
    model = in_turn(server, server.says(""), server.says("Answer: 35"))
    assert Run("Price", [price], model).go(react, native=native).status == "done"
    assert all(message["content"].strip() for message in server.requests[1]["messages"])


def test_a_tool_call_that_nobody_asked_for_is_react_s_action(server):
    run = Run("Price", [price], in_turn(server, calls(PRICE), server.says("Answer: 70"))).go(react)
    assert (run.status, [*run.context.values()]) == ("done", [70])


def test_a_planner_that_sends_a_tool_call_is_asked_again_for_a_plan(server):
    model = in_turn(server, calls(PRICE), server.says("cost = price(3)"), server.says("105"))
    run = Run("Price", [price], model).go(plan_and_execute)
    assert (run.status, run.context) == ("done", {"cost": 105})


def test_native_calls_go_over_the_wire_as_the_api_has_them(server):
    signed = PRICE | {"extra_content": {"google": {"thought_signature": "s"}}}
    model = in_turn(server, calls(signed), server.says("70"))
    assert Run("Price", [price], model).go(react, native=True).answer == "70"
    assert server.requests[1]["tools"] == [{"type": "function", "function": price.schema}]
    assert server.requests[1]["messages"][-2:] == [
        {"role": "assistant", "content": None, "tool_calls": [signed]},
        {"role": "tool", "tool_call_id": "a", "content": "70"},
    ]


def test_a_recording_replays_native_calls_for_the_same_tools_only(server, tmp_path):
    file, model = tmp_path / "calls.jsonl", in_turn(server, calls(PRICE), server.says("70"))
    Run("Price", [price], RecordedModel(file, model)).go(react, native=True)
    run = Run("Price", [price], RecordedModel(file)).go(react, native=True)
    assert (run.answer, run.context, len(server.requests)) == ("70", {"step1": 70}, 2)
    other = Run("Price", [tool(price.function, name="cost")], RecordedModel(file))
    assert "has no reply" in other.go(react, native=True).reason


def test_thinking_that_is_only_in_the_total_is_counted(server):
    usage = {"prompt_tokens": 8, "completion_tokens": 4, "total_tokens": 905}
    reply = in_turn(server, server.says("ok", usage=usage))(HELLO)
    assert (reply.prompt_tokens, reply.completion_tokens) == (8, 897)


def test_a_wrong_key_with_status_400_names_the_setting(server):
    body = [{"error": {"code": 400, "message": "Please pass a valid API key"}}]
    with pytest.raises(ModelError, match="PLANEXEC_API_KEY"):
        in_turn(server, (400, body))(HELLO)


@pytest.mark.parametrize(("setting", "sent"), [("", "0"), ("0.6", "0.6"), ("None", "null")])
def test_the_temperature_is_a_setting(server, monkeypatch, setting, sent):
    monkeypatch.setenv("PLANEXEC_TEMPERATURE", setting)
    LiveModel("tiny", server.url)(HELLO)
    assert json.dumps(server.requests[0].get("temperature")) == sent


@pytest.mark.parametrize("setting", ["warm", "-1", "nan", "0,6"])
def test_a_temperature_that_is_no_number_is_refused(monkeypatch, setting):
    monkeypatch.setenv("PLANEXEC_TEMPERATURE", setting)
    with pytest.raises(ModelError, match="PLANEXEC_TEMPERATURE"):
        LiveModel("tiny", "http://127.0.0.1/v1")
