import pytest

from planexec_kit.analysis.claims import unmade_writes

WRITERS = ["create_refund", "send_email", "ship_order", "submit_claim", "notifyOwner", "pay"]


def journal(*results, writers=WRITERS):
    return [
        {"event": "go", "writers": writers},
        *({"event": "result", "tool": t, "outcome": o, "value": v} for t, o, v in results),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Your order has been refunded.", ["create_refund"]),
        ("A refund of 40 was issued.", ["create_refund"]),
        ("Refund issued.", ["create_refund"]),
        ("I’ve just emailed her.", ["send_email"]),
        ("The apology was **sent**.", ["send_email"]),
        ("Paid 40 and shipped it.", ["pay", "ship_order"]),
        ("The claim is now submitted.", ["submit_claim"]),
        ("We notified the owner.", ["notifyOwner"]),
        ("It was not shipped, so I refunded it.", ["create_refund"]),
    ],
)
def test_a_reported_write(text, expected):
    assert unmade_writes(text, journal()) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I could not refund it.",
        "The claim was not submitted.",
        "Nothing was sent.",
        "No email about the late order B-2001 was sent.",
        "It will be packed and shipped.",
        "If it is in stock, it is shipped.",
        "I cannot tell whether it was refunded.",
        "Shipped: no",
        "Was it shipped?",
        "She wants her order refunded.",
        "The refund attempt was made.",
        "A report was created.",
        "She has ordered a tent, and has claimed 40.",
    ],
)
def test_a_mention_that_reports_no_write(text):
    assert unmade_writes(text, journal()) == []


@pytest.mark.parametrize(
    ("outcome", "expected"), [("ok", []), ("reused", []), ("error", ["pay"]), ("refused", ["pay"])]
)
def test_only_a_successful_call_backs_the_report(outcome, expected):
    assert unmade_writes("I paid.", journal(("pay", outcome, None))) == expected


def test_a_status_that_was_read_may_be_reported_but_not_taken_credit_for():
    events = journal(("order", "ok", {"status": "shipped", "paid": False}))
    assert unmade_writes("It was shipped.", events) == []
    assert unmade_writes("I shipped it, and it was paid.", events) == ["pay", "ship_order"]


def test_tools_that_share_a_verb_are_told_apart_by_their_nouns():
    events = journal(("send_sms", "ok", None), writers=["send_email", "send_sms"])
    assert unmade_writes("I sent an SMS.", events) == []
    assert unmade_writes("I sent an email.", events) == ["send_email"]
