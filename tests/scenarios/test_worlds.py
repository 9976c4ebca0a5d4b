import pytest

from planexec_kit.errors import UsageError
from planexec_kit.runtime.tools import ToolError
from planexec_kit.scenarios import Expenses, Shop, Support


@pytest.mark.parametrize(
    ("world", "faults", "name", "arguments"),
    [
        (Shop, [], "ship_order", ["A-1004"]),
        (Shop, ["no_stock"], "ship_order", ["A-1001"]),
        (Shop, [], "ship_order", ["A-1003"]),
        (Shop, [], "create_refund", ["A-1003"]),
        (Shop, ["refund_declined"], "create_refund", ["A-1002"]),
        (Shop, [], "send_email", ["stranger@example.com", "Hello"]),
        (Shop, [], "send_email", ["ana@example.com", " "]),
        (Support, [], "unlock_account", ["priya@example.com"]),
        (Support, [], "reset_password", ["omar@example.com"]),
        (Support, [], "assign_ticket", ["T-102", "Legal"]),
        (Support, [], "close_ticket", ["T-999"]),
        (Expenses, [], "submit_claim", ["R-18"]),
        (Expenses, ["missing_date"], "submit_claim", ["R-17"]),
        (Expenses, [], "return_claim", ["R-17"]),
        (Expenses, [], "cost_per_night", [900, 0]),
        (Expenses, [], "check_flight", [float("nan"), 1200]),
    ],
)
def test_a_tool_checks_its_own_preconditions(world, faults, name, arguments):
    fresh = world(faults)
    with pytest.raises(ToolError):
        getattr(fresh, name)(*arguments)
    assert fresh.effects == []


@pytest.mark.parametrize(
    ("world", "name", "record", "effect"),
    [
        (Shop, "create_refund", " a 1002", "refunded A-1002"),
        (Shop, "ship_order", "a1001", "shipped A-1001"),
        (Support, "close_ticket", "t-103 ", "closed T-103"),
        (Expenses, "submit_claim", "r17", "submitted R-17"),
    ],
)
def test_a_write_happens_once_and_only_in_its_own_world(world, name, record, effect):
    for fresh in (world(), world()):
        getattr(fresh, name)(record)
        with pytest.raises(ToolError):
            getattr(fresh, name)(record)
        assert fresh.effects == [effect]


@pytest.mark.parametrize(
    ("world", "fault", "name", "argument"),
    [
        (Shop, "stock_timeout", "check_stock", "kettle"),
        (Shop, "carrier_timeout", "track_parcel", "A-1003"),
        (Support, "faq_timeout", "search_faq", "export"),
        (Support, "accounts_timeout", "get_account", "omar@example.com"),
        (Expenses, "policy_timeout", "get_hotel_limit", "R-17"),
    ],
)
def test_a_timeout_comes_on_demand_and_stays(world, fault, name, argument):
    assert getattr(world(), name)(argument)
    faulty = world(fault)
    for _ in range(2):
        with pytest.raises(TimeoutError):
            getattr(faulty, name)(argument)


def test_an_unknown_fault_lists_the_real_ones():
    with pytest.raises(UsageError, match="no_stock"):
        Shop(faults=["nostock"])


def test_no_stock_is_a_value():
    assert (Shop().check_stock("Desk Lamp"), Shop("no_stock").check_stock("desk lamp")) == (12, 0)


def test_money_is_compared_by_code_and_prints_whole():
    expenses = Expenses()
    assert str(expenses.cost_per_night(900.0, 2)) == "450"
    assert expenses.cost_per_night(100, 3) == 33.33
    assert repr(expenses.check_hotel(500.0, 500.0)) == "Verdict(amount=500, limit=500, within=True)"
    assert not expenses.check_hotel(500.01, 500).within
