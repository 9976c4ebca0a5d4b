"""What the trace shows of a ReAct reply that was not taken as it was written."""

import pytest

from planexec_kit import Run, react
from planexec_kit.analysis import history
from planexec_kit.models import ScriptedModel
from planexec_kit.views import trace

FAULTY = 'Thought: Both at once.\nAction: count("lamp") and count("mug")'


def words(text):
    return " ".join(text.split())


def traced(tools, reply, then="Answer: Two.", writes="allow"):
    def model(messages):
        return then if messages[-1]["content"].startswith("Observation:") else reply

    run = Run("Count.", tools, model, writes=writes).go(react)
    return run, words(trace(run).text)


def test_an_unusable_reply_is_shown_whole_with_what_was_sent_back(tools):
    run, text = traced(tools, FAULTY)
    feedback = history.requests(run.events)["turn2"][-1]["content"].partition("FAILED: ")[2]
    assert words(FAULTY) in text
    assert words(f"Refuse the reply, and tell the model why [problem] {feedback}") in text


def test_the_last_unusable_reply_of_a_loop_is_shown_but_nothing_was_sent_back(tools):
    run = Run("Count.", tools, ScriptedModel({"Write the report": "No."}, FAULTY)).go(react)
    text = words(trace(run).text)
    assert (text.count(words(FAULTY)), text.count("tell the model why")) == (3, 2)


def test_a_call_that_fails_is_no_unusable_reply(tools):
    _, text = traced(tools, "Thought: Ship.\nAction: ship(0)")
    assert "Out of stock." in text
    assert "Action:" not in text
    assert "Refuse" not in text


@pytest.mark.parametrize("writes", ["allow", "ask"])
def test_further_actions_are_shown_as_ignored(tools, effects, writes):
    _, text = traced(tools, 'Action: tell("A")\nAction: ship(1)\nAction: ship(2)', writes=writes)
    assert "Takes only the first action [advice] Ignored: ship(1) ship(2)" in text
    assert "shipped" not in effects


@pytest.mark.parametrize("more", ["", "\nAction: None", "\nAction: Answer: Two."])
def test_one_action_gets_no_such_row(tools, more):
    _, text = traced(tools, f'Action: count("lamp"){more}')
    assert "step1 = count" in text
    assert "only the first" not in text


def test_a_changed_goal_loses_no_row(tools):
    rules = {"Goal: Again.": FAULTY, "FAILED": "Answer: No."}
    run = Run("Count.", tools, ScriptedModel(rules, "Answer: Two.")).go(react)
    text = words(trace(run.change_goal("Again.").go()).text)
    assert (run.answer, text.count(words(FAULTY)), text.count("tell the model why")) == (
        "No.",
        1,
        1,
    )
