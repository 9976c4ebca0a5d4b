"""A result is seen whole, or the cut is plain to model and user. Every model here is scripted."""

import pytest
from till import findings

from planexec_kit import (
    Limits,
    Reply,
    Run,
    hybrid,
    plan_and_execute,
    react,
    rewoo,
    todo_agent,
    tool,
    with_review,
)
from planexec_kit.analysis.history import requests
from planexec_kit.models import ScriptedModel

DOCUMENT = "Nothing of note is in this sentence. " * 140 + "The door code is 7741."


@tool
def read() -> str:
    return DOCUMENT


@tool
def invoices() -> list[dict]:
    return [{"id": n, "customer": f"customer {n}", "days_late": n} for n in range(1, 41)]


@tool(writes=True)
def send() -> str:
    return "sent"


def calling(*calls):
    """It makes these calls, as a plan or turn by turn, and then answers."""

    def model(messages):
        last = messages[-1]["content"]
        if "Write the report" in last:
            return "Done."
        if "Thought" not in messages[0]["content"]:
            return "\n".join(f"x{n} = {call}" for n, call in enumerate(calls))
        said = [message["content"] for message in messages]
        to_do = [call for call in calls if f"Action: {call}" not in said]
        return f"Action: {to_do[0]}" if to_do else "Answer: Done."

    return model


def last_request(run):
    return "\n".join(message["content"] for message in [*requests(run.events).values()][-1])


AGENTS = [plan_and_execute, rewoo, hybrid, react, todo_agent]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_document_and_forty_invoices_are_seen_whole(agent):
    run = Run("Look", [read, invoices], calling("read()", "invoices()")).go(agent)
    assert DOCUMENT in last_request(run)
    assert '"customer 40"' in last_request(run)
    assert (run.reason, findings(run)) == ("The work is finished.", [])


@pytest.mark.parametrize("agent", AGENTS)
def test_a_cut_is_told_to_the_model_the_run_and_the_card(agent):
    run = Run("Look", [invoices], calling("invoices()"), limits=Limits(result_chars=400)).go(agent)
    assert '"customer 8"' not in last_request(run)
    assert "a list of 40 items with the fields id, customer, days_late" in last_request(run)
    [finding] = findings(run)
    for told in (run.reason, finding, run._repr_mimebundle_()["text/html"]):
        assert "only the first 7 of the 40 items" in told


@pytest.mark.parametrize("reported", ["text", "text, 7741 + 1", "text[-5:], text"])
def test_a_long_result_that_is_reported_is_shown_once(reported):
    model = ScriptedModel(
        {"Write the report": "Done."}, default=f"text = read()\nreport({reported})"
    )
    request = last_request(Run("Look", [read], model).go(plan_and_execute))
    assert request.count(DOCUMENT) == 1
    assert "(all of text, above)" in request
    assert ("7742" in request) == ("+ 1" in reported)


def test_a_long_value_that_no_tool_gave_is_reported_whole():
    model = ScriptedModel({"Write the report": "Done."}, default="text = read()\nreport(text[1:])")
    assert last_request(Run("Look", [read], model).go(plan_and_execute)).count(DOCUMENT[1:]) == 2


def test_a_reviewer_sees_the_results_whole():
    model, roles = calling("read()"), {"reviewer": lambda messages: "PASS"}
    run = Run("Look", [read], model, roles=roles).go(with_review, rewoo)
    assert "The door code is 7741." in last_request(run)


def test_no_budget_cuts_nothing():
    @tool
    def read() -> str:
        return DOCUMENT * 5

    for budget, is_whole in ((Limits().result_chars, False), (None, True)):
        run = Run("Look", [read], calling("read()"), limits=Limits(result_chars=budget)).go(rewoo)
        assert (DOCUMENT * 5 in last_request(run)) == is_whole


def test_a_paused_run_goes_on_with_a_larger_budget(tmp_path):
    path, model = tmp_path / "run.jsonl", calling("read()", "send()")
    run = Run("Look", [read, send], model, path, limits=Limits(result_chars=400)).go(react)
    assert "7741" not in last_request(run)
    run = Run.open(path, [read, send], model=model, limits=Limits())
    assert run.decide(run.pending.key, "approve").go().status == "done"
    assert "7741" in last_request(run)


def test_a_server_that_drops_old_turns_still_has_the_goal_and_the_run_says_so():
    seen, inner = [], calling("read()", "invoices()", "read( )")

    def small_context(messages):
        kept = list(messages)
        while len(str(kept)) > 7_000 and len(kept) > 2:
            del kept[1]
        seen.append(str(kept))
        return Reply(inner(messages), len(str(kept)) // 4, 5, source="live")

    run = Run("Find the door code", [read, invoices], small_context).go(react)
    assert all("Find the door code" in request for request in seen[2:])
    assert "context" in run.reason
