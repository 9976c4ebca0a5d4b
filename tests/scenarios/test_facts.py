from datetime import date
from decimal import Decimal

import pytest

from planexec_kit.scenarios.facts import states

MARCH_20 = date(2026, 3, 20)


@pytest.mark.parametrize(
    ("fact", "stated", "not_stated"),
    [
        (
            1200,
            ["1,200", "limit=1200.0)", "**$1,200.00**.", "980,1200", "does not exceed 1200"],
            ["11200", "12000", "1200.5", "0.1200", "1,200,000", "R-1200", "not 1,200", ""],
        ),
        (Decimal("19.99"), ["$19.99.", "19.990"], ["19.9", "119.99", "not 19.99", ""]),
        (Decimal("7.00"), ["7", "seven"], ["70"]),
        ("✓", ["✓", "Paid✓", "**✓** paid"], ["", "Paid.", "✗", "not ✓"]),
        (" ", [], ["", "Paid. Thanks."]),
        (200, ["200GB", "100-200"], ["1,200", "2,000", "200,000"]),
        (20, ["20 left"], ["2026-03-20", "v20", "FAQ-20"]),
        (7, ["Seven are left", "stock: 7."], ["seventeen", "17", "7.5"]),
        (
            MARCH_20,
            ["2026-03-20.", "20 March", "March 20th, 2026", "Mar. 20", "20/03/2026", "3/20/2026"],
            ["2026-03-21", "March 2026", "20 March 2025", "2025-03-20", "not on 20 March"],
        ),
        ("RF-8099", ["rf 8099", "`RF‑8099`."], ["RF-80991", "RF-809", "XRF-8099"]),
        (40, ["共40元", "４０円です"], ["共140元", "不是40元", "40円ではありません", "订单A-40"]),
        ("北京", ["包裹在北京市。"], ["包裹在南京。", "包裹不在北京。"]),
        ("Leeds", ["荷物はLeedsにあります"], ["Leedsではない"]),
        (2, ["2. That is all."], ["1. Look\n2. Count", "2 March", "3月2日"]),
        ("tent", ["Two Tents", "item='tent'"], ["content", "tentative", "not a tent"]),
    ],
    ids=lambda value: "" if isinstance(value, list) else str(value),
)
def test_wordings(fact, stated, not_stated):
    assert [text for text in stated if not states(text, fact)] == []
    assert [text for text in not_stated if states(text, fact)] == []
