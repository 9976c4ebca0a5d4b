"""A tiny shop, and ways to read what a view shows."""

import base64
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from planexec_kit import Run, ToolError, execute, need_fact, parse_plan, plan_and_execute, tool
from planexec_kit.models import ScriptedModel

SHIP = """\
stock = count("lamp")   # Look at the shelf
parcel = ship(stock)    # Send it
note = tell(parcel)     # Tell the customer
"""


@pytest.fixture
def effects():
    return []


@pytest.fixture
def tools(effects):
    @tool
    def count(item: str) -> int:
        return {"lamp": 2}.get(item, 0)

    @tool
    def echo(value: object = None) -> object:
        return value

    @tool
    def find_date() -> str:
        return need_fact("Which date?")

    @tool(writes=True)
    def ship(stock: int) -> str:
        if not stock:
            raise ToolError("Out of stock.")
        effects.append("shipped")
        return "P-1"

    @tool(writes=True)
    def tell(text: str) -> str:
        effects.append("told")
        return "sent"

    @tool(writes=True)
    def pay() -> str:
        raise TimeoutError("No reply.")

    @tool
    def look() -> str:
        raise TimeoutError("No reply.")

    return [count, echo, find_date, ship, tell, pay, look]


@pytest.fixture
def run_of(tools):
    def run_of(text=SHIP, writes="allow", goal="Ship a lamp.", path=None, workers=1):
        run = Run(goal, tools, path=path, writes=writes)
        return run.go(execute, parse_plan(text), workers=workers)

    return run_of


@pytest.fixture
def replanned(tools):
    rules = {"Write the report": "None left.", "FAILED": 'sorry = tell("None left")'}
    model = ScriptedModel(rules, SHIP.replace("lamp", "mug"))
    return Run("Ship a mug.", tools, model, writes="allow").go(plan_and_execute)


@pytest.fixture
def svg_of():
    def svg_of(html):
        image = BeautifulSoup(html, "html.parser").img["src"]
        return ElementTree.fromstring(base64.b64decode(image.partition(",")[2]))

    return svg_of


@pytest.fixture
def words_in(svg_of):
    """The lines of text that a view's picture really draws."""
    return lambda html: [text.text for text in svg_of(html).iterfind(".//{*}text")]
