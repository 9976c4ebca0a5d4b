"""Only what is known to be whole is trusted, and an error holds the server's own words."""

import json
import time

import pytest

from planexec_kit import Run, plan_and_execute, react, tool
from planexec_kit.errors import ModelError
from planexec_kit.models import LiveModel

HELLO = [{"role": "user", "content": "hello"}]
KEY = "sk-made/up+0123456789abcdef"


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @tool(writes=True)
    def pay(amount: int) -> str:
        paid.append(amount)
        return "paid"

    return pay


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", (seconds := []).append)
    return seconds


def error_of(model):
    with pytest.raises(ModelError) as caught:
        model(HELLO)
    return str(caught.value)


@pytest.mark.parametrize(
    "ending", ["abort", "repetition", "content_filter: RECITATION", "error", "new", "", None, 7]
)
def test_half_a_plan_is_not_run_whatever_ended_it(server, pay, paid, ending):
    server.answer = lambda _: server.says("x = pay(5)", ending)
    run = Run("Pay, then file", [pay], LiveModel("tiny", server.url), writes="allow")
    assert (run.go(plan_and_execute).status, paid) == ("failed", [])


@pytest.mark.parametrize("ending", ["stop", "STOP", "tool_calls", "eos", "eos_token", "end_turn"])
def test_the_endings_that_mean_whole(server, ending):
    server.answer = lambda _: server.says("ok", ending)
    assert not LiveModel("tiny", server.url)(HELLO).cut_off


@pytest.mark.parametrize("rest", [{}, {"message": None}])
def test_a_filtered_choice_with_no_message_is_cut_off(server, rest):
    server.answer = lambda _: (200, {"choices": [{"finish_reason": "content_filter"} | rest]})
    reply = LiveModel("tiny", server.url)(HELLO)
    assert (reply.text, reply.cut_off) == ("", True)


def calling(arguments, **fields):
    call = {"id": "a", "type": "function", "function": {"name": "pay", "arguments": arguments}}
    message = {"content": None, "tool_calls": [call]} | fields
    return 200, {"choices": [{"message": message, "finish_reason": "tool_calls"}]}


def turns_in(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


@pytest.mark.parametrize("broken", ['{"amount": 5', "[5]", '{"amount": NaN}', "amount=5"])
def test_broken_arguments_do_not_spoil_later_requests(server, pay, paid, broken):
    def answer(request):
        turns = turns_in(request)
        if any(turn["tool_calls"][0]["function"]["arguments"] == broken for turn in turns):
            return 400, {"error": "Failed to parse tool call arguments as JSON"}
        return [calling(broken), calling('{"amount": 5}'), server.says("Done.")][len(turns)]

    server.answer = answer
    run = Run("Pay", [pay], LiveModel("tiny", server.url), writes="allow").go(react, native=True)
    assert (run.status, paid) == ("done", [5])
    assert "FAILED" in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "thinking", [{"reasoning_content": "I must pay."}, {"reasoning_details": [{"data": "x"}]}]
)
def test_thinking_goes_back_with_its_calls_even_after_a_restart(server, pay, tmp_path, thinking):
    asked = calling('{"amount": 5}', **thinking)
    server.answer = lambda request: server.says("Done.") if turns_in(request) else asked
    path = tmp_path / "run.jsonl"
    Run("Pay", [pay], LiveModel("tiny", server.url), path=path).go(react, native=True)
    run = Run.open(path, [pay], model=LiveModel("tiny", server.url))
    assert run.decide(run.pending.key, "approve").go().status == "done"
    assert turns_in(server.requests[1]) == [
        {"role": "assistant"} | asked[1]["choices"][0]["message"]
    ]


def test_a_server_that_wants_thinking_on_every_turn_gets_it(server, pay, paid):
    def answer(request):
        turns = turns_in(request)
        if not all("reasoning_content" in turn for turn in turns):
            return 400, {"error": "The `reasoning_content` must be passed back to the API."}
        asked = calling('{"amount": 5}', reasoning_content="I must pay.")
        return [server.says("", "length"), asked, server.says("Done.")][len(turns)]

    server.answer = answer
    run = Run("Pay", [pay], LiveModel("tiny", server.url), writes="allow").go(react, native=True)
    assert (run.status, paid) == ("done", [5])


@pytest.mark.parametrize("status", [429, 200])
def test_a_delay_in_the_body_is_waited_for(server, waits, status):
    error = {"code": 429, "message": "Quota of tokens", "details": [{"retryDelay": "37s"}]}
    answers = iter([(status, {"error": error}), server.says("ok")])
    server.answer, server.reply_headers = lambda _: next(answers), {}
    assert LiveModel("tiny", server.url)(HELLO).text == "ok"
    assert sum(waits) == pytest.approx(37, abs=1)
    assert server.requests[0] == server.requests[1]


def test_a_request_that_is_too_large_for_the_rate_limit_is_not_sent_again(server, waits):
    large = 429, {"error": {"message": "Request too large on tokens per min (TPM): Limit 10000"}}
    server.answer = lambda request: large if request["max_tokens"] > 10_000 else server.says("ok")
    assert LiveModel("tiny", server.url)(HELLO).text == "ok"
    assert ([each["max_tokens"] for each in server.requests], waits) == ([16_384, 4_096], [])


@pytest.mark.parametrize("status", [200, 400, 401, 402, 403, 404, 405, 418, 429, 500])
@pytest.mark.parametrize("form", ["{}", '{{"error": {{"message": "{}"}}}}', "<h1>{}</h1>"])
def test_the_server_s_own_words_are_in_every_error(server, status, form):
    words = "This model is only supported in v1/responses"
    body = form.format(words)
    server.answer = lambda _: (status, json.loads(body) if body[0] == "{" else body)
    message = error_of(LiveModel("tiny", server.url, retries=0))
    assert words in message
    assert "has no model" not in message


@pytest.mark.parametrize("echo", [KEY, KEY[:-3], KEY[5:], f"{KEY[:8]}****{KEY[-4:]}"])
def test_no_part_of_a_key_is_among_those_words(server, echo):
    server.answer = lambda _: (401, {"error": {"message": f"The key {echo} has expired"}})
    assert "(The key [key] has expired)" in error_of(LiveModel("tiny", server.url, KEY))


def test_nor_is_a_key_in_the_address(server):
    server.answer = lambda _: (404, f"Cannot POST {server.paths[-1]}")
    message = error_of(LiveModel("tiny", f"{server.url}/gw0123456789abcdef"))
    assert "Cannot POST" in message
    assert "0123456789" not in message
