import pytest

from planexec_kit.tickets.labels import short_labels

LONG = "x" * 70
SHARED = "x" * 20 + "…" + "x" * 12


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["refund", LONG], ["refund", "x" * 59 + "…"]),
        ([LONG + "a", LONG + "b"], [SHARED + "a", SHARED + "b"]),
        ([f"{LONG}{c}{LONG}" for c in "ab"], [f"{SHARED}{c}{'x' * 25}…" for c in "ab"]),
        (
            [f"{LONG}a{LONG}1", f"{LONG}a{LONG}2", f"{LONG}b"],
            [f"{LONG}a{LONG}1", f"{LONG}a{LONG}2", f"{SHARED}b"],
        ),
    ],
    ids=["no rival", "at the end", "in the middle", "whole if no cut will do"],
)
def test_labels_are_cut_around_what_tells_them_apart(labels, expected):
    assert short_labels(labels) == expected
