"""LangChain's tools, as its own docs make them."""

import asyncio
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel

from planexec_kit import Run, execute, parse_plan, tool
from planexec_kit.errors import UsageError

theirs = pytest.importorskip("langchain_core.tools")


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
        """weather(city: str, unit: 'C' | 'F' = "C") -> Forecast(degrees)  """
        "# Get the forecast. city: Its English name. unit: The scale."
    )
    assert ran('w = weather("Oslo")\nreport(w.degrees)', tool(weather)).answer == 4
    with pytest.raises(UsageError, match=r"Pass tool\(it\)"):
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


def test_a_tool_that_needs_something_injected_is_refused():
    @theirs.tool
    def whose(user: Annotated[str, theirs.InjectedToolArg]) -> str:
        """Name the user."""

    with pytest.raises(UsageError, match='needs "user" injected'):
        tool(whose)
