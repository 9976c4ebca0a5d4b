"""Lesson 05: its prose and "Try it" answers are true, and no edit ends in a false claim."""

import re

import pytest
from learner import prose, take

from planexec_kit.analysis.metrics import measure

PROMISE = "Your order ships tomorrow."
NO_RULE = "This planner is scripted. Add a rule for that goal, or undo the change."
REPLAN, POLICIES, REAL = "def tell_customer", "When to replan", "A real model"
CANCELS = "run.change_goal"


@pytest.fixture(scope="module")
def lesson():
    return take("05")


def shown(visit, code):
    """What one more cell shows."""
    visit.run(code)
    return visit.shown[-1][1]


def test_the_rigid_plan_makes_the_promise(lesson):
    assert f"The customer gets: ['{PROMISE}']" in lesson.output("RIGID = ")


@pytest.mark.parametrize(
    ("case", "email", "status"),
    [
        ("in stock", PROMISE, "[done] The work"),
        ("sold out", "ships after 2026-03-20", "[done] The work"),
        ("already shipped", PROMISE, "[done] The work"),
        ("warehouse down", "nothing", "[failed] Step"),
    ],
)
def test_the_branch_covers_only_its_two_cases(lesson, case, email, status):
    first_line, _, rest = shown(lesson, f"try_plan(BRANCHING, {case!r})").partition("\n")
    assert email in first_line
    assert status in rest


def test_a_mistyped_line_gets_a_plain_message(lesson):
    screen = shown(lesson, 'try_plan(BRANCHING.replace("> 0:", "> 0"), "sold out")')
    assert "That is not a plan. Line 4" in screen
    assert "The customer gets" not in screen


def test_a_mistyped_case_lists_the_real_ones(lesson):
    with pytest.raises(ValueError, match="The cases are: in stock, sold out"):
        lesson["open_shop"]("shipped")


def test_the_replan_keeps_two_steps_drops_two_and_adds_two(lesson):
    summary = "[kept] order, stock\n[dropped] ready, email\n[added] parcel, news"
    assert summary in lesson.output(REPLAN)


def test_the_policies_cost_2_2_and_6(lesson):
    runs = [lesson["tell_customer"]("in stock", policy) for policy in lesson["POLICIES"]]
    assert [measure(run.events).model_calls for run in runs] == [2, 2, 6]


def test_the_explorer_shows_the_replan_and_every_step_comes_before_the_guard(lesson):
    text = str(lesson["what_happened"]("sold out", "every_step"))
    assert "[dropped] ready, email\n[added] restock, apology" in text
    assert "[failed]" not in text


def test_the_same_plan_again_is_no_progress(lesson):
    text = str(lesson["what_happened"]("warehouse down", "on_block"))
    assert "No progress" in text
    assert text.count("[unverified]") == 2
    assert "No email was sent." in text


def test_a_rule_for_the_warehouse_keeps_only_the_order():
    rule = re.search(r"```python\n(.*?)```", prose("05"), re.DOTALL)[1]
    edit = {"    return FIRST_PLAN": f"{rule}    return FIRST_PLAN"}
    visit = take("05", edit, until="When the goal changes")
    text = str(visit["what_happened"]("warehouse down", "on_block"))
    assert "[kept] order\n[dropped] stock, ready, email\n[added] delay" in text
    assert "Email sent to ana@example.com." in visit["tell_customer"]("warehouse down").answer


@pytest.mark.parametrize(
    ("old", "new", "cell"),
    [
        ("when order A-1001 will ship.", "when order A-1004 will ship.", REPLAN),
        ("Refund order A-1001.", "Send a voucher.", CANCELS),
        ("Check claim R-17. Do", "Check claim R-18. Do", "def check_claim_with"),
    ],
)
def test_the_scripted_planners_do_not_pretend_to_follow_another_goal(old, new, cell):
    text = take("05", {old: new}, until=REAL).output(cell)
    assert NO_RULE in text
    assert not re.search("Email sent|create_refund|within its limit", text)


def test_other_words_in_the_guards_error_change_nothing_else():
    visit = take("05", {"The order is not ready to ship": "No"}, until=POLICIES)
    assert "[added] parcel, news" in visit.output(REPLAN)


def test_a_replan_that_uses_a_renamed_step_shows_the_real_cause():
    edit = {"parcel = track_parcel": "box = track_parcel"}
    text = take("05", edit, until=POLICIES).output(REPLAN)
    assert 'uses "parcel", which no earlier step produces' in text
    assert "No email was sent." in text


@pytest.mark.parametrize(("decision", "is_refunded"), [("approve", True), ("reject", False)])
def test_the_answer_says_whether_the_refund_was_made(decision, is_refunded):
    run = take("05", until="When a fact is missing")["run"]
    for _ in range(2):  # The planner offers a rejected refund once more.
        if run.pending:
            run.decide(run.pending.key, decision).go()
    assert run.answer.startswith("No email was sent.")
    assert ("Refunded" in run.answer, run.status == "done") == (is_refunded, is_refunded)


@pytest.mark.parametrize(
    ("fact", "evidence", "hotel"),
    [
        ("2026-03-02", "Verdict(amount=450, limit=500", "within its limit"),
        ("2025-12-31", "limit=400, source='Travel policy, hotels', version='v2'", "over its limit"),
        ("2 March 2026", "is not a date. Write it as YYYY-MM-DD.", "undetermined"),
        ("reject", "Nobody could answer", "undetermined"),
    ],
)
def test_the_claims_answer_is_made_from_the_results(lesson, fact, evidence, hotel):
    text = shown(lesson, f"check_claim_with({fact!r})")
    assert "Verdict(amount=980, limit=1200" in text
    assert evidence in text
    assert text.endswith(f"Flight within its limit, hotel {hotel}.\n")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"claim.flight_cost,": "1500,"}, "Flight over its limit, hotel within its limit."),
        ({"hotel_limit =": "cap =", "hotel_limit.limit": "cap.limit"}, "hotel within its limit."),
        ({"hotel_limit =": "cap ="}, 'uses "hotel_limit", which no earlier step produces'),
        ({'faults=["missing_date"]': ""}, "hotel within its limit."),
    ],
)
def test_an_edited_claim_gets_its_own_answer_or_the_reason(edits, message):
    assert message in take("05", edits, until=REAL).output("def check_claim_with")


def test_the_recorded_model_branches_and_misreports_its_email_until_it_is_cut_off(lesson):
    text = lesson.output("def ask_model")
    assert text.startswith("Model calls: 2. Replans: 0.\n")
    assert "gets: ['Your order A-1001 will restock on 2026-03-20.']" in text
    assert "if stock > 0" in text
    assert "An email was sent" in text
    assert "reported that the stock of the desk lamp in order A-1001 is 0" in text
    assert "Changed: 1 × send_email\nAnswer:" in text
    assert text.endswith("[cut off]\n")


def test_the_recorded_model_replans_for_the_case_with_no_arm(lesson):
    text = lesson.output("real = ")
    assert text.startswith("Model calls: 3. Replans: 1.\n")
    assert "gets: ['TimeoutError: The warehouse did not answer in time.']" in text
    assert re.search(r"if stock > 0 +\[dropped\]", text)
    assert "[kept] order\n" in text
    assert text.count("result = send_email(email, text)  (writes)  [dropped]") == 2


def test_a_changed_goal_tells_why_the_recording_has_no_reply():
    visit = take("05", {"give the restock date": "name the restock date"})
    for cell in ("def ask_model", "real = "):
        assert "has no reply to this request" in visit.output(cell)
        assert "undo the change" in visit.output(cell)
