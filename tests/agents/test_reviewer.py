import pytest
from till import REPORT, Till, roles, says

from planexec_kit import KitError, Reply, Run, plan_and_execute, with_review
from planexec_kit.agents.with_review import read_verdict
from planexec_kit.analysis import history
from planexec_kit.analysis.cost import Price, cost

CRITERIA = ["It is paid.", "It is polite."]


def review(models=None, path=None, **options):
    run = Till().run(path, roles=roles() | (models or {}))
    return run.go(with_review, plan_and_execute, criteria=CRITERIA, **options)


def results(run):
    return [(verdict.by, verdict.result) for verdict in history.verdicts(run.events)]


def test_done_only_when_every_criterion_passes():
    run = review()
    assert (run.status, run.answer) == ("done", REPORT)
    assert results(run) == [("code", "pass"), ("model", "pass"), ("model", "pass")]


def test_one_failed_criterion_fails_the_run_and_keeps_the_answer():
    def reviewer(messages):
        return "Reason: Curt.\nVerdict: FAIL" if "polite" in messages[-1]["content"] else "PASS"

    run = review({"reviewer": reviewer})
    assert (run.status, run.answer) == ("failed", REPORT)
    assert "Fail: It is polite. Curt." in run.reason
    before = len(run.events)
    assert len(run.go().events) == before


def test_the_model_is_not_asked_when_code_finds_a_fault():
    run = review({"writer": says("Charged 45."), "reviewer": None})
    assert results(run) == [("code", "fail"), ("model", "not asked"), ("model", "not asked")]
    assert "45" in run.reason
    assert review({"writer": says("Charged 45.")}, check_figures=False).status == "done"
    assert review(checks={"It is short.": lambda answer: len(answer) < 5}).status == "failed"


def test_a_code_check_runs_once():
    seen = []
    run = review(checks={"First time.": lambda answer: not seen.append(answer)}).go()
    assert (run.status, seen) == ("done", [REPORT])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reason: fine.\nVerdict: PASS", "pass"),
        ("**Verdict:** Pass.", "pass"),
        ("It is all there. Verdict: pass", "pass"),
        ("PASS: it is there", "pass"),
        ("<think>\nFAIL\n</think>PASS", "pass"),
        ("Reason: it does not pass.\nVerdict: FAIL", "fail"),
        ("", "unreadable"),
        ("Looks good to me!", "unreadable"),
        ("It does not pass.", "unreadable"),
        ("Verdict: not PASS", "unreadable"),
        ("Verdict: PASS or FAIL", "unreadable"),
        ("Verdict: PASS/FAIL", "unreadable"),
        ("Passport missing", "unreadable"),
        ("Verdict: PASS\nVerdict: FAIL", "unreadable"),
    ],
)
def test_reading_a_verdict(text, expected):
    assert read_verdict("c", Reply(text)).result == expected


def test_an_unreadable_or_cut_off_verdict_is_never_a_pass():
    assert review({"reviewer": says("Looks good!")}).status == "failed"
    assert review({"reviewer": lambda _: Reply("Verdict: PASS", cut_off=True)}).status == "failed"


def test_a_goal_changed_during_the_review_goes_back_to_the_agent():
    def change(event):
        if event.get("key") == "reviewer/1":
            run.change_goal("Check the stock too.")

    models = roles(cues={"Goal: Check the stock": 'left = stock("A-1")'})
    run = Till().run(roles=models, on_event=change)
    run.go(with_review, plan_and_execute, criteria=CRITERIA)
    assert (run.status, run.context["left"], len(results(run))) == ("done", 7, 3)


def test_go_alone_repeats_a_review_after_a_restart(tmp_path):
    before = len(review(path=tmp_path / "run.jsonl").events)
    run = Run.open(tmp_path / "run.jsonl", Till().tools).go()
    assert (run.status, len(run.events)) == ("done", before)


def test_cost_by_role():
    run = review({"planner": says('order = find("A-1")')})
    prices = {"planner": Price(10, 30), "writer": Price(1, 2), "reviewer": Price(0, 5)}
    bill = cost(run.events, prices)
    assert [(r.role, r.calls) for r in bill.roles] == [
        ("planner", 1),
        ("writer", 1),
        ("reviewer", 2),
    ]
    assert bill.total == pytest.approx((1300 + 120 + 100) / 1e6)


def test_missing_usage_is_said_and_not_counted_as_free():
    bill = cost(review().events, Price(1, 1))
    assert (bill.total, bill.measured) == (None, pytest.approx(330 / 1e6))
    assert "no usage was reported for 1 of 1 calls" in str(bill)
    assert "unknown, but at least" in str(bill)


def test_a_missing_or_senseless_price_is_refused():
    with pytest.raises(KitError, match="writer"):
        cost(review().events, {"planner": Price(1, 1)})
    with pytest.raises(KitError, match="from 0 up"):
        Price(-1, 1)
