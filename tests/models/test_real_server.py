"""Against a real model on a real llama.cpp server. docs/contributing.md says how to run it."""

import os

import pytest

from planexec_kit import Run, plan_and_execute, react, tool
from planexec_kit.errors import ModelError
from planexec_kit.models import LiveModel

ADDRESS = os.environ.get("LLAMA_CPP_TEST_URL")
ESSAY = [{"role": "user", "content": "Write an essay of 2,000 words on the history of tea."}]

pytestmark = pytest.mark.skipif(
    not ADDRESS, reason="needs a llama.cpp server: set LLAMA_CPP_TEST_URL to its address"
)


@tool
def price(item: str) -> int:
    """Look up the price of an item, such as "kettle"."""
    return {"kettle": 37}[item.lower()]


def model(max_tokens=200, **options):
    return LiveModel("any", ADDRESS, max_tokens=max_tokens, **options)


@pytest.mark.parametrize(
    ("agent", "options"),
    [(plan_and_execute, {}), (react, {"native": True})],
    ids=["plan", "native"],
)
def test_an_agent_finds_what_only_its_tool_knows(agent, options):
    run = Run("Look up the price of the kettle.", [price], model()).go(agent, **options)
    assert run.status == "done", run.reason
    assert 37 in run.context.values()
    assert "37" in str(run.answer)


def test_the_server_takes_back_a_call_with_broken_arguments():
    call = {"id": "a", "type": "function", "function": {"name": "price", "arguments": '{"item'}}
    talk = [
        {"role": "user", "content": "Look up the price of the kettle."},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "FAILED: The arguments are not JSON."},
    ]
    reply = model(20)(talk, tools=[{"type": "function", "function": price.schema}])
    assert reply.text or reply.tool_calls


def test_a_slow_reply_is_waited_for_and_its_limit_cuts_it_off():
    reply = model(150)(ESSAY)
    assert (reply.cut_off, reply.completion_tokens) == (True, 150)


def test_a_reply_that_is_too_slow_is_an_error_and_the_server_can_still_be_used():
    with pytest.raises(ModelError, match="did not answer in time"):
        model(150, timeout=0.2, retries=0)(ESSAY)
    model().check()
