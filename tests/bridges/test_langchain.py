"""LangChain's tools, as its own docs make them."""

import asyncio
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel

from planexec_kit import Run, execute, parse_plan, tool
from planexec_kit.errors import UsageError

theirs = pytest.importorskip("langchain_core.tools")
ToolMessage = pytest.importorskip("langchain_core.messages").ToolMessage


class Forecast(BaseModel):
    degrees: int


def ran(plan, made):
    async def in_a_notebook():
        return Run("A goal", [made], writes="allow").go(execute, parse_plan(plan))

    return asyncio.run(in_a_notebook())


def test_the_listing_has_their_schema_and_the_result_s_fields():
    @theirs.tool(parse_docstring=True)
    def weather(city: str, unit: Literal["C", "F"] = "C") -> Forecast:
        """Get the forecast.

        Args:
            city: Its English name.
            unit: The scale.
        """
        return Forecast(degrees=len(city))

    assert tool(weather).listing() == (
        """weather(city: str, unit: 'C' | 'F' = ...) -> Forecast(degrees)  """
        '# Get the forecast. city: Its English name. unit: The scale. Default: "C".'
    )
    assert ran('w = weather("Oslo")\nreport(w.degrees)', tool(weather)).answer == 4
    with pytest.raises(UsageError, match=r"pass tool\(weather\)"):
        Run("A goal", [weather])


@theirs.tool("shout")
async def shout_later(text: str) -> str:
    """Shout."""
    return text.upper()


class Shout(theirs.BaseTool):
    name: str = "shout"
    description: str = "Shout."

    def _run(self, text: str, run_manager=None) -> str:
        return text.upper()

    async def _arun(self, text: str) -> str:
        raise NotImplementedError


@theirs.tool("shout")
def shout_injected(text: str, user: Annotated[str, theirs.InjectedToolArg] = "") -> str:
    """Shout."""
    return text.upper() + user


@pytest.mark.parametrize(
    "shout",
    [shout_later, Shout(), shout_injected, theirs.Tool("shout", str.upper, "Shout.")],
    ids=["async", "subclass", "injected", "one text"],
)
def test_each_kind_runs(shout):
    assert len(tool(shout).parameters) == 1
    assert ran('x = shout("hi")', tool(shout)).answer == "HI"


def test_an_error_that_they_would_hand_back_as_text_fails_the_step():
    def pay(amount: int) -> str:
        """Pay."""
        raise theirs.ToolException("Declined.")

    made = theirs.StructuredTool.from_function(pay, handle_tool_error=True)
    run = ran("x = pay(1)", tool(made, writes=True))
    assert (run.status, run.context) == ("failed", {})
    assert "Declined." in run.reason


def test_a_tool_that_needs_something_injected_fails_before_the_call():
    @theirs.tool
    def whose(user: Annotated[str, theirs.InjectedToolArg]) -> str:
        """Name the user."""

    run = ran("x = whose()", tool(whose, writes=True))
    assert run.status == "failed"
    assert "user Field required" in " ".join(run.reason.split())


@pytest.mark.parametrize("kind", ["plain", "async", "list"])
def test_a_message_that_reports_an_error_fails_the_step(kind):
    tried = []

    def pay(amount: int):
        """Pay."""
        tried.append(amount)
        message = ToolMessage("Declined.", tool_call_id="a", status="error")
        return [message] if kind == "list" else message

    async def pay_later(amount: int):
        """Pay."""
        return pay(amount)

    made = theirs.tool("pay")(pay_later if kind == "async" else pay)
    run = ran("x = pay(1)\ny = pay(2)", tool(made, writes=True))
    assert (run.status, tried) == ("failed", [1])
    assert "Declined." in run.reason


def test_a_message_that_reports_success_gives_its_content():
    @theirs.tool
    def greet() -> ToolMessage:
        """Greet."""
        return ToolMessage("Hello.", tool_call_id="a")

    assert ran("x = greet()", tool(greet)).answer == "Hello."


def a_weekday(day):
    if day.weekday() > 4:
        raise ValueError("We are closed at weekends.")
    return day


@theirs.tool
def book(day: Annotated[date, AfterValidator(a_weekday)]) -> str:
    """Book a day."""
    return f"{day:%A}"


def test_a_date_can_be_given():
    @tool
    def due() -> date:
        return date(2026, 3, 2)

    run = Run("A goal", [due, tool(book, writes=True)], writes="allow")
    assert run.go(execute, parse_plan("day = due()\nx = book(day)")).answer == "Monday"


@pytest.mark.parametrize("day", ["tomorrow", "2026-03-01"])
def test_input_that_they_refuse_leaves_no_doubt(day):
    assert ran(f'x = book("{day}")', tool(book, writes=True)).status == "failed"


def test_a_name_like_a_write_must_say_whether_it_is_one():
    with pytest.raises(UsageError, match=r"book looks as if it changes something.*writes="):
        tool(book)
    assert [tool(book, writes=writes).writes for writes in (True, False)] == [True, False]
