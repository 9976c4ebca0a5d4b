"""A world with a list in it, for the tests of branches and loops."""

from dataclasses import dataclass
from typing import Literal

from planexec_kit import Run, ToolError, execute, model_tool, parse_plan, tool

REMIND = """\
invoices = list_invoices()
reminded = []
for invoice in invoices:
    customer = get_customer(invoice.id)
    if invoice.days_late > 0:
        sent = remind(customer, f"You owe {invoice.amount * 1.02:.2f}")
        reminded.append(customer)
report(len(reminded))"""


@dataclass
class Invoice:
    id: int
    amount: float
    days_late: int
    reminders: int = 0


@model_tool
def mood(text: str) -> Literal["calm", "angry"]:
    """Say how the writer feels."""


class Billing:
    """Invoices 1 to `size`. All are late but those in `on_time`, and mail to `bouncing` fails."""

    def __init__(self, size=40, on_time=(), bouncing=()):
        self.reads, self.writes, self.bouncing = [], [], set(bouncing)

        @tool
        def list_invoices() -> list[Invoice]:
            return [
                Invoice(n, 100.0 * n, 0 if n in on_time else 9, self.reminded.count(f"c{n}"))
                for n in range(1, size + 1)
            ]

        @tool
        def get_customer(invoice_id: int) -> str:
            self.reads.append(invoice_id)
            return f"c{invoice_id}"

        @tool(writes=True)
        def remind(customer: str, text: str) -> str:
            if customer in self.bouncing:
                raise ToolError("The mail bounced.")
            self.writes.append(("remind", customer))
            return "sent"

        @tool(writes=True)
        def phone(customer: str) -> str:
            self.writes.append(("phone", customer))
            return "rung"

        self.tools = [list_invoices, get_customer, remind, phone, mood]

    @property
    def reminded(self):
        return [customer for how, customer in self.writes if how == "remind"]

    def run(self, model=None, writes="allow", **options):
        return Run("Remind the late.", self.tools, model, writes=writes, **options)

    def execute(self, text=REMIND, workers=1, **options):
        return self.run(**options).go(execute, parse_plan(text), workers=workers)


def customers(*numbers):
    return [f"c{number}" for each in numbers for number in each]
