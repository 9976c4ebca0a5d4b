"""The world of the stored runs, and the agents of one's own that made some of them.

The journals hold these signatures, docstrings and results. Add to them, but change none.
"""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Literal

import planexec_kit
from planexec_kit import Step, ToolError, need_fact, react, tool, with_review

NO_VOUCHERS = "Vouchers are sold out."


@dataclass
class Order:
    id: str
    email: str
    total: int


@dataclass
class Customer:
    name: str
    order_id: str


class Level(Enum):
    GOLD = "gold"


@dataclass
class Invoice:
    order: Order
    net: Decimal
    due: date
    opened: datetime
    level: Level


ORDERS = [
    Order("B-1", "bo@example.com", 30),
    Order("B-2", "cy@example.com", 70),
    Order("B-3", "di@example.com", 20),
]


class Desk:
    """`writes` lists what took effect, and `charged` the idempotency keys that were honoured.

    `faults` says what goes wrong with a write, once. One that is "declined" does nothing.
    "line dead", "bug" and "interrupt" come after it has taken effect.
    """

    def __init__(self, writes=(), faults=(), charged=()):
        self.writes, self.faults, self.charged = list(writes), dict(faults), list(charged)

    def state(self):
        return {"writes": [*self.writes], "faults": {**self.faults}, "charged": [*self.charged]}

    def write(self, what):
        fault = self.faults.pop(what, None)
        if fault == "declined":
            raise ToolError("Declined. Try again.")
        self.writes.append(what)
        if fault:
            raise {
                "line dead": ConnectionError("The line went dead."),
                "bug": ValueError("The receipt is unreadable."),
                "interrupt": KeyboardInterrupt(),
            }[fault]

    def tools(self, names):
        @tool
        def find_customer(email: str) -> Customer:
            """Look up a customer by email address."""
            return Customer("Ann", "A-1")

        @tool
        def get_order(order_id: str) -> Order:
            """Look up an order."""
            for order in [Order("A-1", "ann@example.com", 40), *ORDERS]:
                if order.id == order_id:
                    return order
            raise ToolError(f"There is no order {order_id}.")

        @tool
        def list_orders() -> list[Order]:
            """List the orders that are not refunded yet."""
            paid = [write.split()[1] for write in self.writes if write.startswith("refund")]
            return [order for order in ORDERS if order.id not in paid]

        @tool
        def get_balance() -> int:
            """Read how much money is in the till."""
            return 500 - 40 * sum(write.startswith("refund") for write in self.writes)

        @tool
        def get_terms(order_id: str) -> str:
            """Read the terms of sale."""
            return "Goods may be returned. " * 50

        @tool
        def get_invoice(order_id: str) -> Invoice:
            """Look up an order's invoice."""
            opened = datetime(2026, 2, 1, 9, 30)
            return Invoice(ORDERS[0], Decimal("19.90"), date(2026, 3, 1), opened, Level.GOLD)

        @tool
        def get_notes(order_id: str) -> dict:
            """Read an order's loose notes."""
            return {"fee": Decimal("1.50"), "seen": date(2026, 2, 2), "box": (2, 3), 7: "Zoë 返品"}

        @tool
        def ask_contact(order_id: str) -> str:
            """Ask a colleague whom to write to."""
            return need_fact(f"Who should hear about {order_id}?")

        @tool(writes=True)
        def refund(order_id: str, amount: int = 40, method: str = "card") -> str:
            """Pay an order's money back."""
            self.write(f"refund {order_id} {amount} {method}")
            return "receipt R-77"

        @tool(writes=True)
        def send_voucher(order_id: str) -> str:
            """Send a voucher."""
            raise ToolError(NO_VOUCHERS)

        @tool(writes=True)
        def notify(email: str, text: str) -> str:
            """Send a message."""
            self.write(f"notify {email} {text}")
            return "message M-88"

        @tool(writes=True)
        def post_label(order_id: str) -> str:
            """Post a return label."""
            town, street = need_fact("Which town?"), need_fact("Which street?")
            self.write(f"label {order_id} {town} {street}")
            return "label L-99"

        @tool(writes=True)
        def book_credit(order: Order, amount: Decimal, day: date) -> Decimal:
            """Book a credit for a day."""
            self.write(f"credit {order!r} {amount!r} {day!r}")
            return amount

        @tool(writes=True, idempotent=True)
        def charge(order_id: str, amount: int, idempotency_key: str) -> str:
            """Charge a fee."""
            if idempotency_key not in self.charged:
                self.charged.append(idempotency_key)
                self.write(f"charge {order_id} {amount}")
            return "charge C-55"

        def mood(text: str) -> Literal["calm", "angry"]:
            """Say how the writer feels."""

        every = [find_customer, get_order, list_orders, get_balance, get_terms, get_invoice]
        every += [get_notes, ask_contact, refund, send_voucher, notify, post_label, book_credit]
        every += [charge]
        if "mood" in names:  # the release of version 1 has no model_tool
            every.append(planexec_kit.model_tool(mood))
        return [each for each in every if each.name in names]


def pay_and_tell(run):
    run.call("1/paid", Step("paid", "refund", ["A-1"]), {})
    email = run.consult("fact:whom", "Who should hear?")
    return run.call("1/told", Step("told", "notify", [email, "Refunded"]), {})


def word_and_tell(run):
    messages = [{"role": "user", "content": "Word a message about a refund."}]
    words = run.ask("wording", messages, role="writer").final
    till = run.call("1/till", Step("till", "get_balance"), {})
    run.call("1/paid", Step("paid", "refund", ["A-1"]), {})
    email = run.consult("fact:whom", "Who should hear?")
    return run.call("1/told", Step("told", "notify", [email, f"{words} {till}"]), {})


# A journal cannot hold a function, so these runs are resumed by naming the agent again.
STARTS = {
    "pay_and_tell": lambda run: run.go(pay_and_tell),
    "word_and_tell": lambda run: run.go(word_and_tell),
    "react_with_checks": lambda run: run.go(
        with_review, react, checks={"It names the order.": lambda answer: "A-1" in answer}
    ),
}
