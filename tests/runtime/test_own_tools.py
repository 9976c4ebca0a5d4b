"""Tools as people write them, and what a model is told of them. Every model here is scripted."""

import asyncio
import datetime
import enum
import sqlite3
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, wraps
from itertools import permutations
from typing import Annotated, Literal, NotRequired

import jsonschema
import pytest
from pydantic import BaseModel, ConfigDict, Field, field_validator
from typing_extensions import TypedDict

from planexec_kit import Run, ToolError, check_plan, execute, need_fact, parse_plan, tool
from planexec_kit import plan_and_execute as planned
from planexec_kit.errors import UsageError
from planexec_kit.models import ScriptedModel


class Tone(enum.Enum):
    GENTLE = "gentle"
    FIRM = "firm"


class Line(BaseModel):
    item: str
    cents: int


class Invoice(BaseModel):
    id: int
    lines: list[Line]


class Place(BaseModel):
    city: str = Field(description="Its English name")
    floor: int = Field(0, ge=0)


@dataclass
class Slot:
    day: datetime.date
    hours: int = 1


class Filter(TypedDict):
    tag: Literal["new", "old"]
    owner: NotRequired[str]


def ran(plan, *tools, **options):
    return Run("A goal", tools, writes="allow").go(execute, parse_plan(plan), **options)


def returning(value, annotation=None):
    def give():
        return value

    give.__annotations__ = {"return": annotation} if annotation else {}
    return tool(give)


def invoices() -> list[Invoice]: ...
def invoice(number: int) -> Invoice | None: ...
def remind(tone: Tone = Tone.GENTLE) -> str: ...
def visit(place: Place, back_to: Place) -> Place: ...
def book(slot: Slot, where: Filter) -> None: ...
def top(limit: int = Field(5, le=10, description="How many")) -> int:
    return limit


def google(query: str, pages: int = 1) -> str:
    """Search the files.

    Args:
        query: Words that must
            all occur.
        pages: How many to fetch
    """


def sphinx(query: Annotated[str, "Plain words"], pages: int) -> str:
    """Search the files.

    :param pages: How many to fetch.

    Never call it twice.
    """


LISTINGS = {
    invoices: "invoices() -> list[Invoice(id, lines: list[Line(item, cents)])]",
    invoice: "invoice(number: int) -> Invoice(id, lines: list[Line(item, cents)]) | None",
    remind: """remind(tone: 'gentle' | 'firm' = "gentle") -> str""",
    visit: 'visit(place: Place{"city": str, "floor": int (at least 0) = 0}, back_to: Place) '
    "-> Place  # Place.city: Its English name",
    book: 'book(slot: Slot{"day": date, "hours": int = 1}, '
    """where: Filter{"tag": 'new' | 'old', "owner": str = ...}) -> None""",
    top: "top(limit: int (at most 10) = 5) -> int  # limit: How many",
    google: "google(query: str, pages: int = 1) -> str  "
    "# Search the files. Args: query: Words that must all occur. pages: How many to fetch",
    sphinx: "sphinx(query: str, pages: int) -> str  "
    "# Search the files. :param pages: How many to fetch. Never call it twice. query: Plain words",
}


@pytest.mark.parametrize("function", LISTINGS)
def test_the_planner_is_shown_all_that_a_right_call_needs(function):
    assert tool(function).listing() == LISTINGS[function]
    run = Run("A goal", [tool(function)], ScriptedModel({}, "No.")).go(planned)
    first = next(event for event in run.events if event["event"] == "model")
    assert LISTINGS[function] in first["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("function", "right", "wrong"),
    [
        (remind, {"tone": "firm"}, {"tone": "rude"}),
        (top, {"limit": 10}, {"limit": 11}),
        (google, {"query": "a"}, {"pages": 2}),
        (
            visit,
            {"place": {"city": "Oslo"}, "back_to": {"city": "Rome", "floor": 2}},
            {"place": {"city": "Oslo"}, "back_to": {"city": "Rome", "floor": -1}},
        ),
    ],
)
def test_the_schema_and_the_checklist_agree(function, right, wrong):
    made = tool(function)
    schema = jsonschema.Draft202012Validator(made.schema["parameters"])
    for arguments, is_right in ((right, True), (wrong, False)):
        written = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        problems = check_plan(parse_plan(f"x = {made.name}({written})"), [made])
        assert schema.is_valid(arguments) == (not problems) == is_right


def test_the_schema_has_the_descriptions():
    schema = tool(google).schema
    assert schema["description"].startswith("Search the files.")
    assert schema["parameters"]["properties"]["pages"] == {
        "type": "integer",
        "default": 1,
        "description": "How many to fetch",
    }


@pytest.mark.parametrize(
    ("function", "plan", "named"),
    [(remind, 'x = remind("rude")', "'gentle' | 'firm'"), (top, "x = top(99)", "at most 10")],
)
def test_a_repair_names_what_is_allowed(function, plan, named):
    [problem] = check_plan(parse_plan(plan), [tool(function)])
    assert problem.blocking
    assert named in str(problem)


def test_a_field_gives_its_default_and_holds_its_bound_on_an_earlier_result():
    assert ran("x = top()", tool(top)).answer == tool(top)() == 5
    run = ran("n = give()\nx = top(n)", tool(top), returning(99, int))
    assert run.status == "failed"
    assert "at most 10" in run.reason


def test_an_enum_and_a_model_reach_the_tool_as_such():
    @tool
    def note(tone: Tone, place: Place) -> str:
        return f"{tone.name} {place.floor}"

    assert ran('x = note("firm", {"city": "Oslo"})', note).answer == "FIRM 0"


async def double(number: int) -> int:
    await asyncio.sleep(0)
    return 2 * number


@pytest.mark.parametrize("options", [{}, {"timeout": 5}])
@pytest.mark.parametrize("workers", [1, 3])
def test_an_async_tool_runs_inside_a_running_loop_as_jupyter_has(options, workers):
    async def cell():
        return ran("a = double(2)\nb = double(a)", tool(double, **options), workers=workers)

    assert asyncio.run(cell()).answer == 8


def test_an_async_tool_can_ask_and_fail():
    @tool
    async def greet() -> str:
        if (name := need_fact("Who?")) == "nobody":
            raise ToolError("There is nobody.")
        return name

    for answer, status in (("Ann", "done"), ("nobody", "failed")):
        run = ran("x = greet()", greet)
        assert run.decide(run.pending.key, answer).go().status == status


def test_a_late_async_tool_is_cancelled():
    cancelled = threading.Event()

    @tool(timeout=0.05)
    async def hang() -> None:
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    assert "no answer within 0.05 s" in ran("x = hang()", hang).reason
    assert cancelled.wait(10)


def test_what_a_partial_fixes_is_hidden_from_the_plan():
    def look(db: sqlite3.Connection, key: str, token: str) -> str:
        """Look a key up."""
        return f"{key} {token}"

    made = tool(partial(look, None, token="secret"))
    assert made.listing() == "look(key: str) -> str  # Look a key up."
    assert ran('x = look("k")', made).answer == "k secret"
    assert ran('x = look("k", token="mine")', made).status == "failed"
    assert tool(partial(look, None, token="t"), name="find").name == "find"


def test_a_method_is_a_tool_of_each_object():
    class Counter:
        total = 0

        @tool(writes=True)
        def add(self, amount: int) -> int:
            self.total += amount
            return self.total

    first, second = Counter(), Counter()
    assert first.add.listing() == "add(amount: int) -> int"
    assert ran("x = add(3)", first.add).answer == 3
    assert (first.total, second.total) == (3, 0)
    with pytest.raises(UsageError, match="is a method"):
        Run("A goal", [Counter.add])


def test_sqlite_rows_are_rows():
    db = sqlite3.connect(":memory:")
    db.row_factory = sqlite3.Row
    rows = db.execute("select 1 as id, 'Ann' as name").fetchall()
    for annotation in (None, list[sqlite3.Row], list[dict]):
        assert ran("r = give()\nreport(r[0].name)", returning(rows, annotation)).answer == "Ann"

    @tool(timeout=5)
    def count() -> int:
        return db.execute("select 1").fetchone()[0]

    assert "check_same_thread=False" in ran("x = count()", count).reason
    db.close()


def test_a_dataframe_is_rows_in_the_journal_and_a_dataframe_for_the_next_tool(path):
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"team": ["a", "a", "b"], "hours": [1.5, None, 2]})

    @tool
    def total(rows: pandas.DataFrame) -> float:
        return rows["hours"].sum()

    tools = [returning(table, pandas.DataFrame), total]
    Run("Add", tools, path=path).go(execute, parse_plan("rows = give()\nx = total(rows)"))
    context = Run.open(path, tools).context
    assert context["rows"][1] == {"team": "a", "hours": None}
    assert (context["x"], type(context["x"])) == (3.5, float)
    assert ran("x = give()", returning(table.groupby("team").sum())).answer == [
        {"team": "a", "hours": 1.5},
        {"team": "b", "hours": 2.0},
    ]
    twice = pandas.DataFrame([[1, 2]], columns=["n", "n"])
    assert 'columns are named "n"' in ran("x = give()", returning(twice)).reason


def test_numpy_numbers_are_plain_numbers():
    numpy = pytest.importorskip("numpy")
    value = {"n": numpy.int64(3), "ok": numpy.True_, "all": numpy.arange(2)}
    answer = ran("x = give()", returning(value)).answer
    assert repr(answer) == "{'n': 3, 'ok': True, 'all': [0, 1]}"


@pytest.mark.parametrize(
    ("value", "annotation", "named"),
    [
        ([{"a": 1}, {"a": object()}], None, 'result[1]["a"] is of type object'),
        ([{"item": "x", "cents": "n/a"}], list[Line], 'result[0]["cents"] is of type str: "n/a"'),
        ([{"item": "x"}], list[Line], 'result[0] has no "cents"'),
        ({"mean": float("nan")}, None, 'nan at result["mean"]'),
    ],
)
def test_a_result_that_cannot_be_stored_names_the_value(value, annotation, named):
    assert named in ran("x = give()", returning(value, annotation)).reason


def test_a_decimal_keeps_its_type_only_where_the_annotation_says_so():
    rows = [{"due": Decimal("1.10")}]
    assert ran("x = give()", returning(rows, list[dict])).answer == [{"due": "1.10"}]
    assert ran("x = give()", returning(rows, list[dict[str, Decimal]])).answer == rows


def test_a_write_stays_a_write_however_it_is_wrapped():
    class Bank:
        @tool(writes=True)
        def pay(self, account: str, amount: int) -> None: ...

    pay = Bank().pay
    logged = wraps(pay)(lambda **arguments: print(pay(**arguments)))
    for wrapped in (pay, partial(pay, "a"), logged, partial(logged, account="a")):
        assert tool(wrapped, name="again").writes
    assert tool(partial(pay, "a")).listing() == "pay(amount: int) -> None"


def test_a_callable_object_is_described_by_its_call():
    class Finder:
        def __call__(self, word: str) -> int:
            """Find a word."""

    assert tool(Finder(), name="find").listing() == "find(word: str) -> int  # Find a word."


def test_a_validator_is_not_applied_twice_in_silence():
    class Price(BaseModel):
        cents: int
        tags: set[str] = set("abcdef")

        @field_validator("cents")
        @classmethod
        def from_euros(cls, value):
            return value * 100

    assert "validators changes it" in ran("x = give()", returning(Price(cents=5), Price)).reason
    assert ran("x = give()", returning(Price(cents=0), Price)).answer == Price(cents=0)


def test_an_answer_keeps_its_type_however_its_sets_are_ordered():
    class Post(BaseModel):
        tags: set[int]

    for tags in permutations([0, 8, 16, 24]):  # these collide, so the order of a set varies

        def agent(run, tags=tags):
            execute(run, parse_plan("x = give()"))
            return Post(tags=tags)

        run = Run("A goal", [returning(Post(tags={0, 8, 16, 24}), Post)]).go(agent)
        assert run.answer == Post(tags=tags)


def test_a_key_that_a_plan_writes_is_never_dropped():
    class Open(BaseModel):
        model_config = ConfigDict(extra="allow")

    @tool
    def put(places: list[Place], slot: Slot | None = None, more: Open | None = None) -> str:
        return places[0].city

    give = returning({"city": "Oslo", "size": 9})
    for arguments, stray in [
        ('[{"city": r.city, "flor": 2}]', "flor"),
        ('[r], {"day": "2026-01-01", "hour": 2}', "hour"),
    ]:
        run = ran(f"r = give()\nx = put({arguments})", give, put)
        assert f'would ignore "{stray}"' in run.reason
        assert run.go().status == "failed"
    assert ran('r = give()\nx = put([r], more={"any": 1})', give, put).answer == "Oslo"


def test_a_generator_s_work_is_part_of_its_call():
    @tool
    def pages() -> Iterator[str]:
        yield need_fact("Which?")
        raise ToolError("There is no second page.")

    run = ran("x = pages()", pages)
    assert "There is no second page." in run.decide(run.pending.key, "first").go().reason
