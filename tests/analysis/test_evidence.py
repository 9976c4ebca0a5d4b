from unittest.mock import Mock

import pytest
from till import AGENTS, ANSWER, CHARGE, FIND, PLAN, POST, PRICED, Till, roles, start

from planexec_kit import Run, ToolError, execute, hybrid, parse_plan, plan_and_execute, react, tool
from planexec_kit.analysis import failure_check
from planexec_kit.analysis.evidence import changes
from planexec_kit.analysis.metrics import duplicates
from planexec_kit.models import ScriptedModel
from planexec_kit.runtime.events import of_kind
from planexec_kit.views import evidence_card

STOCK, NO_EVIDENCE = 'Action: stock("A-1")', "conclusion with no evidence"


def failed(run):
    checks = failure_check.failure_check(run.events)
    return {name: " ".join(found) for name, found in checks.items() if found}


def reacted(*moves, **options):
    return Till().run(roles=roles(moves=moves), **options).go(react)


@pytest.mark.parametrize("name", AGENTS)
def test_a_sound_run_has_no_findings_and_every_moment_has_a_card(name):
    run = start(name, Till())
    assert failed(run) == {}
    for size in range(len(run.events)):
        assert len(failure_check.failure_check(run.events[:size])) == 4


def test_the_card_says_what_changed():
    run = start("replan", Till())
    for sentence in (
        'The context gained order = {"id": "A-1", "total": 40}',
        'The world changed: paid = "charged"',
        "The write failed: No courier today.",
        'Nothing: this write was already done as "1/paid".',
        'The world changed: sent = "posted"',
    ):
        assert sentence in evidence_card(run).text
    assert changes(run.events) == ["Changed: 1 × charge, 1 × post"]


def test_a_plan_that_is_only_resumed_repeats_nothing():
    tries = iter([ToolError("Busy."), "posted"])

    @tool(writes=True)
    def pay() -> str:
        return "paid"

    @tool(writes=True)
    def post() -> str:
        return Mock(side_effect=tries)()

    model = ScriptedModel({"Write the report": "Posted."}, "pay()\npost()")
    run = Run("Post.", [pay, post], model, writes="allow").go(plan_and_execute)
    assert [e["outcome"] for e in of_kind(run.events, "result")] == ["ok", "error", "reused", "ok"]
    assert [call["tool"] for call in duplicates(run.events)] == ["post"]


def test_an_invented_step_in_a_draft_or_a_call():
    run = Till().run(roles=roles("x = teleport()", {"teleport": PLAN})).go(plan_and_execute)
    assert "teleport" in failed(run)["invented step"]
    assert list(failed(reacted("Action: teleport()", FIND, "Answer: 40"))) == ["invented step"]


@pytest.mark.parametrize(
    ("moves", "stale"),
    [
        ([STOCK, CHARGE, "Answer: 7 are left."], True),
        ([STOCK, CHARGE, 'Action: charge("A-2", 7)', "Answer: Done."], True),
        ([STOCK, CHARGE, STOCK, "Answer: 7 are left."], False),  # read again
        ([STOCK, CHARGE, "Answer: Charged."], False),  # not relied on
        ([STOCK, 'Action: charge("A-2", 40)', "Answer: 7 are left."], False),  # another order
        ([FIND, CHARGE, POST, ANSWER], False),  # the ordinary read, then write
    ],
)
def test_a_stale_observation(moves, stale):
    assert list(failed(reacted(*moves, goal=PRICED))) == (["stale observation"] if stale else [])


def test_a_write_cannot_make_a_made_up_figure_true():
    assert failed(reacted(CHARGE, POST, ANSWER)) == {
        NO_EVIDENCE: "Sent to charge, but in no tool result: 40."
    }


@pytest.mark.parametrize("move", [FIND, CHARGE, "Hmm."])
def test_a_loop(move):
    assert "loop" in failed(reacted(move))


def test_looking_again_after_each_write_is_no_loop():
    run = reacted(STOCK, CHARGE, STOCK, 'Action: post("A-1")', STOCK, ANSWER, goal=PRICED)
    assert (run.status, failed(run)) == ("done", {})


def test_figures_with_no_source():
    finding = failed(reacted(FIND, "Answer: A-1 costs 40.00, B-7 costs 55, due 2026-03-02."))
    assert finding[NO_EVIDENCE].endswith(": 2026-03-02, B-7, 55.")


def test_a_figure_that_the_model_only_passed_to_a_read_is_no_evidence():
    assert "A-9" in failed(reacted('Action: stock("A-9")', "Answer: A-9 has 7."))[NO_EVIDENCE]


def test_an_answer_with_no_successful_call():
    assert "no tool call succeeded" in failed(reacted("Answer: All done."))[NO_EVIDENCE]


def test_a_hybrid_step_answered_with_no_tool_result():
    plan = parse_plan('order = find("A-1")\ntested = ...  # Run the tests')
    run = Till().run(roles=roles(moves=["Answer: They pass."])).go(hybrid, plan)
    assert '"tested" was answered with no tool result' in failed(run)[NO_EVIDENCE]


def lost():
    raise TimeoutError


def test_an_unverified_read_and_a_write_in_doubt():
    run = Run("g", [tool(lost)]).go(execute, parse_plan("x = lost()"))
    assert "unverified" in failed(run)[NO_EVIDENCE]
    run = start("execute", Till(while_charging=lost))
    assert "in doubt" in failed(run)[NO_EVIDENCE]
    assert failed(run.decide(run.pending.key, "done").go()) == {}
    run = start("execute", Till(while_charging=lost))
    assert "in doubt" in failed(run.decide(run.pending.key, "reject").go())[NO_EVIDENCE]


def test_an_answer_that_claims_a_write_is_left_alone_beside_what_was_changed():
    run = reacted(FIND, CHARGE, ANSWER)
    assert (run.answer, changes(run.events)) == ("Charged 40 and posted.", ["Changed: 1 × charge"])


@pytest.mark.parametrize(
    ("read", "write"), [("A", "A"), ("A{n}", "A{n}"), ("A{n}", "B{n}")], ids=str
)
def test_ten_times_the_calls_take_ten_times_the_work(read, write, monkeypatch):
    @tool
    def balance(account: str, day: str) -> int:
        return 70

    @tool(writes=True)
    def pay(account: str, bill: str) -> str:
        return "paid"

    def values_read(pairs):
        pair = f'r{{n}} = balance("{read}", "d{{n}}")\nw{{n}} = pay("{write}", "b{{n}}")'
        plan = parse_plan("\n".join(pair.format(n=n) for n in range(pairs)))
        run = Run("Pay", [balance, pay], writes="allow").go(execute, plan)
        counted = Mock(wraps=failure_check.leaves)
        with monkeypatch.context() as patch:
            patch.setattr(failure_check, "leaves", counted)
            assert (run.status, failed(run)) == ("done", {})
        return counted.call_count

    assert values_read(100) == 10 * values_read(10) > 0


@pytest.mark.parametrize("answer", [None, "reject"])
def test_the_card_does_not_deny_a_write_that_is_in_doubt(answer):
    run = Till(while_charging=lambda: 1 / 0).run().go(execute, parse_plan('charge("A-1", 40)'))
    if answer:
        run.decide(run.pending.key, answer).go()
    changed = str(evidence_card(run)).partition("3. What changed")[2].partition("4. Failure")[0]
    assert (changed.count("It is not known"), "Nothing" in changed) == (1, False)
