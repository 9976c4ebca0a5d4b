import pytest
from till import AGENTS, ANSWER, CHARGE, FIND, PLAN, PRICED, Till, roles, start

from planexec_kit import Run, execute, hybrid, parse_plan, plan_and_execute, react, tool
from planexec_kit.analysis.evidence import evidence
from planexec_kit.analysis.figures import figures

STOCK, NO_EVIDENCE = 'Action: stock("A-1")', "conclusion with no evidence"


def failed(run):
    return {
        c.name: " ".join(map(str, c.findings)) for c in evidence(run.events).checks if not c.passed
    }


def reacted(*moves, **options):
    return Till().run(roles=roles(moves=moves), **options).go(react)


@pytest.mark.parametrize("name", AGENTS)
def test_a_sound_run_has_no_findings_and_every_moment_has_a_card(name, till):
    run = start(name, till)
    assert failed(run) == {}
    assert evidence(run.events).answer == run.answer
    statuses = {evidence(run.events[:size]).status for size in range(len(run.events))}
    assert "done" not in statuses


def test_the_card_says_what_changed(till):
    card = evidence(start("replan", till).events)
    assert [version.version for version in card.plans] == [1, 2]
    assert [action.changed for action in card.actions] == [
        'The context gained order = {"id": "A-1", "total": 40}',
        'The world changed: paid = "charged"',
        "The write failed: No courier today.",
        'Nothing: this write was already done as "1/paid".',
        'The world changed: sent = "posted"',
    ]


def test_an_invented_step_in_a_draft_or_a_call(till):
    run = till.run(roles=roles("x = teleport()", {"teleport": PLAN})).go(plan_and_execute)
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
        ([FIND, CHARGE, ANSWER], False),  # the ordinary read, then write
    ],
)
def test_a_stale_observation(moves, stale):
    assert list(failed(reacted(*moves, goal=PRICED))) == ["stale observation"] * stale


def test_a_write_cannot_make_a_made_up_figure_true():
    assert failed(reacted(CHARGE, ANSWER)) == {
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


def test_a_hybrid_step_answered_with_no_tool_result(till):
    plan = parse_plan('order = find("A-1")\ntested = ...  # Run the tests')
    run = till.run(roles=roles(moves=["Answer: They pass."])).go(hybrid, plan)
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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("£1,200.00 and 0.50", {"1200", "0.5"}),
        ("2 March 2026, March 2nd, 2026 or 2026-03-02T", {"2026-03-02"}),
        ("1. order a-1002\n2. done", {"A-1002"}),
        ("100, 200", {"100", "200"}),
        ("no figures", set()),
    ],
)
def test_figures_have_one_spelling(text, expected):
    assert set(figures(text)) == expected
