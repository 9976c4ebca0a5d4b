"""A made-up booking desk for evening classes. Prices are whole pounds."""

import random
from dataclasses import dataclass

from planexec_kit.runtime.tools import Tool, ToolError, tool

NAMES = ("Amara", "Bruno", "Chen", "Dalia", "Emeka", "Freya")
TITLES = ("Pottery", "Bookbinding", "Bread", "Welding", "Choir", "Life drawing")


@dataclass(frozen=True)
class Request:
    member_id: str
    course_id: str
    seats: int


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    email: str


@dataclass(frozen=True)
class Course:
    id: str
    title: str
    price: int
    free_seats: int


@dataclass(frozen=True)
class Booking:
    reference: str


class Desk:
    """One waiting request, and a record of what was done about it. Seed 0 is the notebook's."""

    def __init__(self, seed: int = 0, *, full: bool = False) -> None:
        rng = random.Random(seed)
        name, seats = NAMES[seed % len(NAMES)], 2 + seed % 3
        # One seat short is still full, though a guard that asks for one seat would pass.
        free_seats = (seats - 1) * (seed % 2) if full else seats + seed % 4
        self.member = Member(f"M-{11 + seed}", name, f"{name.lower()}@example.com")
        price = 35 + 12 * seed
        self.course = Course(f"C-{41 + seed}", TITLES[seed % len(TITLES)], price, free_seats)
        self.request = Request(self.member.id, self.course.id, seats)
        self.total = price * seats
        self.reference = f"BK-{1000 + int(rng.random() * 9000)}"
        self.charges: list[tuple[str, int]] = []
        self.bookings: list[tuple[str, str, int]] = []
        self.emails: list[tuple[str, str]] = []

    @property
    def tools(self) -> list[Tool]:
        return [
            tool(self.next_request),
            tool(self.find_member),
            tool(self.find_course),
            tool(self.quote),
            tool(self.require_seats, writes=False),
            tool(writes=True)(self.charge),
            tool(writes=True)(self.book),
            tool(writes=True)(self.send_email),
        ]

    def next_request(self) -> Request:
        """The request that is waiting."""
        return self.request

    def find_member(self, member_id: str) -> Member:
        """Look up a member."""
        if member_id != self.member.id:
            raise ToolError(f"There is no member {member_id}.")
        return self.member

    def find_course(self, course_id: str) -> Course:
        """Look up a course. Its price is for one seat."""
        if course_id != self.course.id:
            raise ToolError(f"There is no course {course_id}.")
        return self.course

    def quote(self, price: int, seats: int) -> int:
        """The total to pay."""
        return price * seats

    def require_seats(self, course: Course, seats: int) -> None:
        """Fail unless the course has that many free seats."""
        if course.free_seats < seats:
            raise ToolError(f"{course.title} has {course.free_seats} free seats, not {seats}.")

    def charge(self, member_id: str, amount: int) -> None:
        """Take a payment."""
        self.charges.append((self.find_member(member_id).id, amount))

    def book(self, course_id: str, member_id: str, seats: int) -> Booking:
        """Book seats on a course."""
        self.require_seats(self.find_course(course_id), seats)
        self.bookings.append((course_id, self.find_member(member_id).id, seats))
        return Booking(self.reference)

    def send_email(self, to: str, text: str) -> None:
        """Send an email."""
        self.emails.append((to, text))
