"""A made-up web shop: orders, stock, parcels and refunds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from planexec_kit.runtime.tools import ToolError, tool
from planexec_kit.scenarios.world import World, find, serial


@dataclass(frozen=True)
class Customer:
    name: str
    email: str
    order_id: str


@dataclass(frozen=True)
class Order:
    order_id: str
    status: str  # "paid" (and waiting to ship), "shipped", "returned" or "refunded"
    item: str
    price: int
    email: str


@dataclass(frozen=True)
class Parcel:
    city: str
    arrival_date: str


@dataclass(frozen=True)
class Shipment:
    order_id: str
    tracking_number: str


@dataclass(frozen=True)
class Refund:
    refund_number: str
    amount: int


ORDERS = (
    Order("A-1001", "paid", "desk lamp", 40, "ana@example.com"),
    Order("A-1002", "returned", "kettle", 35, "ben@example.com"),
    Order("A-1003", "shipped", "backpack", 60, "chloe@example.com"),
    Order("A-1004", "paid", "teapot", 25, "dev@example.com"),
)
SHELVES = {  # item -> how many are in stock, and when the next delivery comes
    "desk lamp": (12, "2026-03-20"),
    "kettle": (8, "2026-03-24"),
    "backpack": (5, "2026-03-26"),
    "teapot": (0, "2026-03-30"),
}
PARCELS = {"A-1003": Parcel("Leeds", "2026-03-13")}
JUST_SHIPPED = Parcel("Derby", "2026-03-23")


class Shop(World):
    """Each customer has one order. A paid order can be shipped, a paid or returned one refunded."""

    FAULTS: ClassVar[Mapping[str, str]] = {
        "no_stock": "Every item's stock is 0.",
        "stock_timeout": "check_stock times out.",
        "carrier_timeout": "track_parcel times out.",
        "refund_declined": "The bank declines every refund.",
        "refund_timeout": "create_refund pays, then times out before it can say so.",
    }

    def __init__(self, faults: str | Iterable[str] = ()) -> None:
        super().__init__(faults)
        self.orders = {order.order_id: order for order in ORDERS}
        sold_out = "no_stock" in self.faults
        self.stock = {item: 0 if sold_out else count for item, (count, _) in SHELVES.items()}
        self.outbox: list[tuple[str, str]] = []  # each email's address and text
        self.tools = [
            tool(self.get_order_status),
            tool(self.find_customer),
            tool(self.check_stock),
            tool(self.get_restock_date),
            tool(self.track_parcel),
            tool(writes=True)(self.ship_order),
            tool(writes=True)(self.create_refund),
            tool(writes=True)(self.send_email),
        ]

    def find_customer(self, email: str) -> Customer:
        """Find the id of an order when you have only its customer's email."""
        email, order = find({o.email: o for o in self.orders.values()}, email, "customer")
        return Customer(email.partition("@")[0].title(), email, order.order_id)

    def get_order_status(self, order_id: str) -> Order:
        """Read an order. Its status is paid, shipped, returned or refunded."""
        return find(self.orders, order_id, "order")[1]

    def check_stock(self, item: str) -> int:
        """Count the stock of an item. The item's name is in its order."""
        if "stock_timeout" in self.faults:
            raise TimeoutError("The warehouse did not answer in time.")
        return find(self.stock, item, "item")[1]

    def get_restock_date(self, item: str) -> str:
        """Get the date when more of an item will arrive."""
        _, (_, restock_date) = find(SHELVES, item, "item")
        return restock_date

    def track_parcel(self, order_id: str) -> Parcel:
        """Find where a shipped order is now."""
        order = self._order_for("tracked", order_id, "shipped")
        if "carrier_timeout" in self.faults:
            raise TimeoutError("The carrier did not answer in time.")
        return PARCELS.get(order.order_id, JUST_SHIPPED)

    def ship_order(self, order_id: str) -> Shipment:
        """Ship a paid order whose item is in stock."""
        order = self._order_for("shipped", order_id, "paid")
        if self.stock[order.item] == 0:
            raise ToolError(
                f"Order {order.order_id} cannot be shipped: the {order.item} is out of stock."
            )
        self.stock[order.item] -= 1
        self._move(order, "shipped")
        return Shipment(order.order_id, serial("TR", order.order_id))

    def create_refund(self, order_id: str) -> Refund:
        """Refund a paid or returned order."""
        order = self._order_for("refunded", order_id, "paid", "returned")
        if "refund_declined" in self.faults:
            raise ToolError(f"The bank declined the refund of order {order.order_id}.")
        self._move(order, "refunded")
        if "refund_timeout" in self.faults:
            raise TimeoutError("The bank did not answer in time.")
        return Refund(serial("RF", order.order_id), order.price)

    def send_email(self, email: str, text: str) -> str:
        """Send a customer an email. The address is in their order."""
        email = self.find_customer(email).email
        if not text.strip():
            raise ToolError("The email has no text.")
        self.outbox.append((email, text))
        self.effects.append(f"emailed {email}")
        return f"Email sent to {email}."

    def _order_for(self, action: str, order_id: str, *statuses: str) -> Order:
        """The order, if its status allows the action."""
        order = self.get_order_status(order_id)
        if order.status not in statuses:
            raise ToolError(
                f"Order {order.order_id} cannot be {action}: its status is {order.status}."
            )
        return order

    def _move(self, order: Order, status: str) -> None:
        self.orders[order.order_id] = replace(order, status=status)
        self.effects.append(f"{status} {order.order_id}")
