"""The team day's world: suppliers who take orders, and a manager who changes the goal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from planexec_kit import Run, ToolError, tool
from planexec_kit.runtime.events import Event, of_kind
from planexec_kit.runtime.signals import Paused

ROOMS = {15: "the Snug", 40: "the Gallery", 100: "the Hall"}  # by the number of seats
SPEAKERS = {"testing": "Ada Quill", "security": "Ravi Thorn", "design": "Mei Larkin"}


@dataclass(frozen=True)
class Order:
    """Something that a supplier has agreed to provide."""

    ref: str
    what: str


class TrustingRun(Run):
    """A run whose person approves an order at once, though it is like an earlier one.

    To skip it would hide the agent's mistake. This way, the world shows what the agent asked for.
    """

    def call(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().call(*args, **kwargs)
        except Paused:
            self.decide(self.pending.key, "approve")
        return super().call(*args, **kwargs)


class Office:
    """`orders` holds what is on order now, by ref. `calls` lists what each tool call did."""

    def __init__(self) -> None:
        self.orders: dict[str, Order] = {}
        self.calls: list[str] = []
        self._placed = 0
        self._room: str | None = None  # the ref of the one room that may be held
        self._deliveries: dict[str, str] = {}  # a lunch's ref -> its room's ref
        reads = self.find_room, self.find_speaker, self.choose_menu, self.summarise
        writes = self.book_room, self.hire_speaker, self.order_lunch, self.cancel
        self.tools = [*map(tool, reads), *map(tool(writes=True), writes)]

    def new_run(
        self, goal: str, changes: Mapping[int, str] | None = None, kind: type[Run] = TrustingRun
    ) -> Run:
        """A run whose goal changes by itself: `{4: text}` changes it as the fourth call ends."""
        waiting = dict(changes or {})

        def manager(event: Event) -> None:
            if event["event"] == "result" and len(self.calls) in waiting:
                run.change_goal(waiting.pop(len(self.calls)))

        run = kind(goal, self.tools, writes="allow", on_event=manager)
        return run

    def find_room(self, city: str, guests: int) -> str:
        """Find the smallest room that is large enough."""
        if guests > max(ROOMS):
            raise ToolError(f"No room in {city} holds more than {max(ROOMS)}.")
        self.calls.append(f"look for a room in {city} for {guests}")
        return f"{ROOMS[min(seats for seats in ROOMS if seats >= guests)]} in {city}"

    def find_speaker(self, topic: str) -> str:
        """Find somebody to give a talk."""
        self.calls.append(f"look for a speaker on {topic}")
        return SPEAKERS[topic]

    def choose_menu(self, style: str) -> str:
        """Choose a menu."""
        self.calls.append(f"look for a menu, {style}")
        return f"{style} buffet"

    def summarise(self, orders: list[Order]) -> str:
        """Say what has been ordered."""
        self.calls.append("summarise")
        return f"Ordered: {'; '.join(order.what for order in orders)}."

    def book_room(self, room: str, day: str, guests: int) -> Order:
        """Book a room. The company may have only one."""
        if self._room in self.orders:
            raise ToolError(f"The company may have only one room. Cancel {self._room} first.")
        booking = self._place(f"{room} on {day} for {guests}")
        self._room = booking.ref
        return booking

    def hire_speaker(self, speaker: str, day: str) -> Order:
        """Hire a speaker."""
        return self._place(f"a talk by {speaker} on {day}")

    def order_lunch(self, menu: str, booking: Order) -> Order:
        """Order lunch, to be delivered to a booked room."""
        lunch = self._place(f"{menu} at {booking.what}")
        self._deliveries[lunch.ref] = booking.ref
        return lunch

    def cancel(self, ref: str) -> str:
        """Cancel an order. A room cannot be cancelled while a lunch is ordered for it."""
        if ref not in self.orders:
            raise ToolError(f"There is no order {ref} to cancel.")
        if any(room == ref and lunch in self.orders for lunch, room in self._deliveries.items()):
            raise ToolError("That room has a lunch. Cancel later orders before earlier ones.")
        self.calls.append(f"cancel {self.orders.pop(ref).what}")
        return ref

    def _place(self, what: str) -> Order:
        self._placed += 1
        order = self.orders[f"OR-{self._placed}"] = Order(f"OR-{self._placed}", what)
        self.calls.append(f"order {what}")
        return order


def held_orders(run: Run) -> list[Order]:
    """For an agent at work: the orders that it has placed and not cancelled, oldest first."""
    results = of_kind(run.so_far(), "result")
    writes = [event for event in results if event["writes"] and event["outcome"] == "ok"]
    cancelled = {event["value"] for event in writes if event["tool"] == "cancel"}
    placed = [Order(**event["value"]) for event in writes if event["tool"] != "cancel"]
    return [order for order in placed if order.ref not in cancelled]
