"""Tools as people write them, and what a model is told of them. Every model here is scripted."""

import asyncio
import datetime
import enum
import json
import random
import sqlite3
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, wraps
from itertools import permutations
from typing import Annotated, Any, Literal, NotRequired

import jsonschema
import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator
from typing_extensions import TypedDict

from planexec_kit import Run, ToolError, check_plan, execute, need_fact, parse_plan, tool
from planexec_kit import plan_and_execute as planned
from planexec_kit.errors import UsageError
from planexec_kit.models import ScriptedModel
from planexec_kit.plans.language import SortedSet
from planexec_kit.runtime import values
from planexec_kit.runtime.tools import Job, submit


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
    made = tool(function, writes=False)
    assert made.listing() == LISTINGS[function]
    run = Run("A goal", [made], ScriptedModel({}, "No.")).go(planned)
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

    @tool(writes=False, timeout=0.05)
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
        ([{"a": 1}, {"a": object()}], None, "result[1]['a'] is of type object"),
        ([{"item": "x", "cents": "n/a"}], list[Line], "result[0]['cents'] does not fit"),
        ([{"item": "x"}], list[Line], "result[0]['cents'] does not fit. Field required"),
        ({"mean": float("nan")}, None, "result['mean'] is nan"),
        ({"key": SecretStr("abc")}, None, "result['key'] is of type SecretStr"),
        ({1: "a", "1": "b"}, dict, "same as text"),
    ],
)
def test_a_result_that_cannot_be_stored_names_the_value(value, annotation, named):
    assert named in ran("x = give()", returning(value, annotation)).reason


@pytest.mark.parametrize(
    ("value", "annotation", "expression", "right"),
    [
        ((1, 2), None, "x == (1, 2)", True),
        ([{"net": Decimal(100), "tax": Decimal(20)}], list[dict], "x[0].net + x[0].tax", 120),
        ({1: 35}, dict, "1 in x", True),
        ({(1, 2): 35}, dict[tuple[int, int], int], "x[1, 2]", 35),
    ],
)
def test_a_plan_gets_a_value_as_it_was_returned(value, annotation, expression, right, path):
    tools = [returning(value, annotation)]
    run = Run("A goal", tools, path=path).go(execute, parse_plan(f"x = give()\n{expression}"))
    assert run.answer == right
    assert repr(Run.open(path, tools).context["x"]) == repr(value)


ATOMS = [None, True, 0, -7, 2**70, 1.0, 0.1, "", "12", "é", b"ab", Decimal("1.10")]
ATOMS += [datetime.date(2026, 3, 1), datetime.datetime(2026, 3, 1, 9, 30, 0, 5)]
ATOMS += [datetime.datetime(2026, 3, 1), datetime.time(9, 30), datetime.timedelta(-400, 3, 5)]


def random_value(rng, depth):
    keys = rng.sample([*ATOMS, (1, "a")], rng.randrange(4))
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(ATOMS)
    items = [random_value(rng, depth - 1) for _ in keys]
    by_key, by_text = dict(zip(keys, items, strict=True)), dict(zip("cab", items, strict=False))
    return rng.choice([items, items[:1] * 3, tuple(items), SortedSet(keys), by_key, by_text])


class Box(BaseModel):
    held: Any
    tags: set[str] = {"b", "a"}


def test_stored_values_come_back_equal_and_of_the_same_types():
    rng = random.Random(1)
    bare, rows, boxed = (returning(None, kind) for kind in (None, list[dict], Box))
    for _ in range(300):
        value = random_value(rng, 3)
        box = Box.model_construct(held=value, tags=SortedSet("ab"))
        for made, result in ((bare, value), (rows, [{"a": value}]), (boxed, box)):
            stored = values.store(made, result)
            back = values.restore(made, *json.loads(json.dumps(stored[:2])))
            assert back == stored.value == result
            assert repr(back) == repr(stored.value) == repr(result)
        assert type(back.tags) is SortedSet


def test_types_are_stored_only_where_the_annotation_lacks_them():
    rows = [{"due": Decimal("1.10")}] * 100
    assert values.store(returning(rows, list[dict[str, Decimal]]), rows).types is None
    data, types, _ = values.store(None, rows)
    assert types == ["list", {"due": "Decimal"}]
    assert values.restore(None, data) == [{"due": "1.10"}] * 100


def test_a_tool_that_looks_like_a_write_must_say_whether_it_is_one():
    def send_email(to: str) -> str: ...
    def tidy() -> None: ...
    def sender() -> str: ...

    for function, name in ((send_email, None), (tidy, None), (sender, "sendEmail")):
        with pytest.raises(UsageError, match="writes=True"):
            tool(function, name=name)
        assert tool(function, name=name, writes=True).writes
        assert not tool(tool(function, writes=False), name=name, timeout=1).writes
    assert not tool(sender).writes


def test_the_starter_of_a_saved_exercise_is_still_a_tool():
    @tool
    def check_citations(articles: list) -> None: ...

    assert not check_citations.writes


def test_a_write_that_timed_out_tells_when_it_ends():
    may_end = threading.Event()
    read, write = (Job(may_end.wait, {}, 0.01, 0, {}, writes)() for writes in (False, True))
    assert (read.outcome, read.late) == ("unverified", None)
    assert (write.outcome, write.late.done()) == ("unverified", False)
    may_end.set()
    assert write.late.result(10)[:2] == ("ok", True)


@tool
def square(number: int) -> int:
    return number * number


def test_a_job_runs_in_another_process_and_a_closed_pool_fails_it():
    job = Job(square.function, {"number": 3}, None, 0, {})
    with ProcessPoolExecutor(1) as pool:
        assert submit(pool, job, square).result(60).value == 9
    assert submit(pool, job, square).result(60).outcome == "error"


def test_a_default_that_could_be_a_secret_is_never_shown():
    class Login(BaseModel):
        password: str = "hunter-1"

    @tool
    def look(
        login: Login,
        key: str = "hunter-2",
        keys: tuple = ("hunter-3",),
        order: Literal["new", "old"] = "new",
        note: str = "",
    ) -> str:
        return key

    assert "hunter" not in f"{look.listing()} {look.schema} {look.usage}"
    assert look.shown_defaults == {"key": "...", "keys": "...", "order": '"new"', "note": '""'}
    assert ran("x = look({})", look).answer == "hunter-2"


def test_the_kit_s_own_key_is_never_stored(monkeypatch, path):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-environment")
    monkeypatch.setattr(values, "given_keys", [])
    values.keep_secret("key-of-a-model")
    for result in ("key-of-a-model", {"key-of-a-model": ("It is key-of-the-environment",), 1: 2}):
        assert "key-of" not in repr([values.store(None, result), values.as_data(result)])
    Run("A goal", [returning(result)], path=path).go(execute, parse_plan("x = give()"))
    assert b"key-of" not in path.read_bytes()


def test_a_write_stays_a_write_however_it_is_wrapped():
    class Bank:
        @tool(writes=True)
        def pay(self, account: str, amount: int) -> None: ...

    pay = Bank().pay
    logged = wraps(pay)(lambda **arguments: print(pay(**arguments)))
    for wrapped in (pay, partial(pay, "a"), logged, partial(logged, account="a")):
        assert tool(wrapped, name="again").writes
    assert tool(partial(pay, "a")).listing() == "pay(amount: int) -> None"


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
        ('[], {"day": "2026-01-01", "hour": 2}', "hour"),
    ]:
        run = ran(f"r = give()\nx = put({arguments})", give, put)
        assert f'would ignore "{stray}"' in run.reason
        assert run.go().status == "failed"
    assert (
        ran('r = give()\nx = put([{"city": r.city}], more={"any": 1})', give, put).answer == "Oslo"
    )


def test_a_generator_s_work_is_part_of_its_call():
    @tool
    def pages() -> Iterator[str]:
        yield need_fact("Which?")
        raise ToolError("There is no second page.")

    run = ran("x = pages()", pages)
    assert "There is no second page." in run.decide(run.pending.key, "first").go().reason
