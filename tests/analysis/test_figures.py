from datetime import date

import pytest

from planexec_kit import Run, execute, parse_plan, tool, with_review
from planexec_kit.analysis.figures import figures, figures_in, figures_outside
from planexec_kit.scenarios.facts import states


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("£1,200.00, 0.50 and .25", {"1200", "0.5", "0.25"}),
        ("2 March 2026, March 2nd, 2026 or 2026-03-02T", {"2026-03-02"}),
        ("2026/3/2, 2026년 3월 2일 or **March** the 2nd 2026", {"2026-03-02"}),
        ("20/03/2026 or 3/20/2026", {"2026-03-20"}),
        ("03/04/2026", {"2026-03-04", "2026-04-03"}),
        ("On 20 March, 1200 came", {"-03-20", "1200"}),
        ("1. order a-1002\n2. done", {"A-1002"}),
        ("1、订单\n2、完成", set()),
        ("8. That is all.", {"8"}),
        ("100, 200", {"100", "200"}),
        ("100，200", {"100", "200"}),
        ("the total—1200—is v3.2", {"1200", "V3.2"}),
        ("2*3 m², ٤٠", {"2", "3", "40"}),
        ("no figures", set()),
    ],
)
def test_figures_have_one_spelling(text, expected):
    assert figures(text) == expected


def test_a_date_supports_its_parts_and_no_others():
    known = figures_in({"due": "2026-03-02"})
    assert figures_outside(known, "2026年3月, 3月2日, 3月, 2026 or 02/03/2026") == []
    assert figures_outside(known, "2026年4月, 3月3日 or 3个") == ["2026年4月", "3月3日", "3"]


@tool
def order() -> dict:
    return {"id": "A-17", "total": 1200, "due": "2026-03-02"}


def review(answer):
    def agent(run):
        execute(run, parse_plan("found = order()"))
        return answer

    return Run("Report the order", [order]).go(with_review, agent).status


ANSWERS = [
    *(f"A{dash}17 costs 1200, due 2026{dash}03{dash}02." for dash in "‐‑‒–—−"),
    *(f"A-17 costs 1{space}200, due 2{space}March{space}2026." for space in "\xa0\u2009\u202f"),
    "Ａ－17 costs １，２００, due ２０２６－０３－０２.",
    "订单A-17共1200元，将于2026年3月2日送达。",
    "订单A‑17，1,200元，2026-03-02送达。",
    "注文Ａー17は１２００円で、２０２６年３月２日に届きます。",
]
FACTS = ["A-17", 1200, date(2026, 3, 2)]


@pytest.mark.parametrize("answer", ANSWERS)
def test_a_true_answer_passes_in_any_typography(answer):
    assert review(answer) == "done"
    assert [fact for fact in FACTS if not states(answer, fact)] == []


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize(
    ("fact", "slip"),
    [
        ("A-17", {"17": "171"}),
        (1200, {"200": "300", "２００": "３００"}),
        (date(2026, 3, 2), {"2026": "2025", "２０２６": "２０２５"}),
    ],
)
def test_a_false_answer_fails_in_any_typography(answer, fact, slip):
    for right, wrong in slip.items():
        answer = answer.replace(right, wrong)
    assert review(answer) == "failed"
    assert [other for other in FACTS if not states(answer, other)] == [fact]
