"""Tools from a JSON schema."""

from datetime import date

import jsonschema
import pytest

from planexec_kit import Run, check_plan, execute, parse_plan, react, tool
from planexec_kit.bridges.json_schema import schema_tool
from planexec_kit.errors import UsageError


def echo(properties, required=(), word="parameters", **more):
    schema = {"type": "object", "properties": properties, "required": list(required)} | more
    return schema_tool({"name": "echo", word: schema}, lambda **arguments: arguments)


def answer(call, made):
    return Run("A goal", [made]).go(execute, parse_plan(f"x = {call}")).answer


@pytest.mark.parametrize("word", ["parameters", "input_schema", "inputSchema"])
def test_the_listing_says_what_the_schema_does(word):
    made = echo(
        {
            "days": {"type": "integer", "maximum": 7, "default": 1},
            "unit": {"enum": ["C", "F"], "description": "Of temperature"},
        },
        ["unit"],
        word,
    )
    assert made.listing() == (
        "echo(unit: 'C' | 'F', days: int (at most 7) = ...) -> Any  "
        "# unit: Of temperature. days: Default: 1."
    )
    assert answer('echo("C")', made) == {"unit": "C"}


TREE = {"type": "object", "properties": {"n": {"type": "integer"}, "kid": {"$ref": "#/$defs/T"}}}


@pytest.mark.parametrize(
    ("schema", "right", "wrong"),
    [
        ({"type": "string", "pattern": "^A-"}, "A-1", "B-1"),
        ({"type": "number", "exclusiveMinimum": 0}, 0.5, 0),
        ({"type": ["integer", "null"]}, None, "x"),
        ({"type": "array", "items": {"type": "integer"}, "uniqueItems": True}, [1, 2], [1, 1]),
        ({"anyOf": [{"const": "all"}, {"type": "integer"}]}, "all", "some"),
        ({"$ref": "#/$defs/T"}, {"kid": {"n": 1}, "more": 2}, {"kid": {"kid": {"n": "x"}}}),
        ({"type": "array", "prefixItems": [{}], "items": {"type": "null"}}, [1, None], [1, 2]),
        ({"type": "object", "additionalProperties": {"type": "boolean"}}, {"a": True}, {"a": []}),
    ],
)
def test_the_schema_has_the_last_word(schema, right, wrong):
    made = echo({"v": schema}, ["v"], **{"$defs": {"T": TREE}})
    assert answer(f"echo({right!r})", made) == {"v": right}
    assert jsonschema.Draft202012Validator(made.schema["parameters"]).is_valid({"v": right})
    [problem] = check_plan(parse_plan(f"x = echo({wrong!r})"), [made])
    assert problem.blocking


def test_names_that_a_plan_cannot_write_are_changed_there_and_back():
    names = {"from": {}, "reply-to": {}, "reply_to": {}, "2fa": {}, "left out": {}}
    definition = {"function": {"name": "mail.send", "parameters": {"properties": names}}}
    made = schema_tool(definition, lambda **arguments: arguments)
    call = "mail_send(from_=1, reply_to_=2, reply_to=3, x2fa=4)"
    assert answer(call, made) == {"from": 1, "reply-to": 2, "reply_to": 3, "2fa": 4}


@pytest.mark.parametrize("part", [{"type": "text"}, {"$ref": "#/nowhere"}, {"$ref": "other.json"}])
def test_a_faulty_schema_is_refused_at_once(part):
    with pytest.raises(UsageError, match="JSON schema of echo cannot be used"):
        echo({"v": part})


def test_parameters_are_found_behind_a_ref_or_refused():
    schema = {"$ref": "#/$defs/T", "$defs": {"T": TREE | {"required": ["id"]}}}
    assert list(schema_tool({"name": "f", "parameters": schema}, dict).parameters)[:2] == [
        "id",
        "n",
    ]
    with pytest.raises(UsageError, match='not under "properties"'):
        schema_tool({"name": "f", "parameters": {"oneOf": [{"required": ["a"]}]}}, dict)


def test_titled_choices_are_listed_and_a_faulty_default_is_not_sent():
    made = echo({"v": {"type": "string", "oneOf": [{"const": "a"}, {"const": "b"}], "default": 1}})
    assert "'a' | 'b'" in made.listing()
    assert answer("echo()", made) == {}


@pytest.mark.parametrize(
    ("schema", "right", "wrong"),
    [
        ({"type": "string", "pattern": r"^\p{L}+$"}, "Zoë", "R2"),
        ({"type": "string", "pattern": r"^(?<first>\p{Lu})"}, "Émile", "émile"),
        ({"type": "array", "items": {"pattern": r"^\p{L}+$"}}, ["Zoë", 1], ["R2"]),
        ({"type": "number", "multipleOf": 0.01}, 19.99, 19.999),
        ({"type": "number", "multipleOf": 0.1}, 0.3, 0.35),
        ({"type": "string", "format": "date"}, "2026-03-01", "tomorrow"),
        ({"type": "string", "format": "date-time"}, "2026-03-01T09:30", "at noon"),
        ({"type": "string", "format": "date-time"}, "2026-03-01T09:30:00.000Z", 5),
    ],
)
def test_valid_input_runs_and_invalid_input_fails_before_the_call(schema, right, wrong):
    made = echo({"v": schema}, ["v"])
    assert answer(f"echo({right!r})", made) == {"v": right}
    [problem] = check_plan(parse_plan(f"x = echo({wrong!r})"), [made])
    assert problem.blocking


@pytest.mark.parametrize(
    "schema", [{"pattern": r"^(?!X)\p{Lu}"}, {"patternProperties": {r"^\p{L}$": {}}}]
)
def test_a_pattern_that_cannot_be_read_here_is_left_to_the_tool(schema):
    for value in ("Zoë", {"é": 1}):
        assert answer(f"echo({value!r})", echo({"v": schema}, ["v"])) == {"v": value}


def test_a_date_is_sent_as_json_has_it():
    @tool
    def due() -> date:
        return date(2026, 3, 1)

    tools = [due, echo({"v": {"type": "string", "format": "date"}}, ["v"])]
    plan = parse_plan("day = due()\nx = echo(day)")
    assert not check_plan(plan, tools)
    assert Run("A goal", tools).go(execute, plan).answer == {"v": "2026-03-01"}


def test_a_name_like_a_write_must_say_whether_it_is_one():
    with pytest.raises(UsageError, match=r"mail looks as if it changes something.*writes="):
        schema_tool({"name": "send-mail"}, dict)
    for writes in (True, False):
        assert schema_tool({"name": "send-mail"}, dict, writes=writes).writes is writes


def editor(private, sent):
    schema = {"properties": {"id": {"type": "integer"}, "private": private}, "required": ["id"]}
    definition = {"name": "edit", "parameters": schema}
    return schema_tool(definition, lambda **arguments: sent.append(arguments), writes=True)


@pytest.mark.parametrize(
    ("private", "value"),
    [({"type": "boolean", "default": False}, False), ({"type": ["boolean", "null"]}, None)],
)
def test_giving_the_default_is_another_call_than_leaving_it_out(private, value):
    sent = []
    turns = iter(["Action: edit(1)", f"Action: edit(1, private={value})", "Answer: Edited."])
    run = Run("Edit", [editor(private, sent)], lambda _: next(turns)).go(react)
    while run.pending:
        run.decide(run.pending.key, "approve").go()
    assert sent == [{"id": 1}, {"id": 1, "private": value}]


def test_a_question_claims_no_value_that_is_not_sent():
    made = editor({"type": "boolean", "default": False, "description": "Hide it."}, [])
    run = Run("Edit", [made]).go(execute, parse_plan("edit(1)"))
    assert run.pending.question == "Run edit(id=1, private=...)?"
    told = made.schema["parameters"]["properties"]["private"]
    assert told == {"type": "boolean", "description": "Hide it. Default: False."}


def test_a_default_that_could_be_a_key_is_not_told():
    made = echo({"token": {"default": "tok-0123456789"}, "unit": {"enum": ["C"], "default": "C"}})
    assert "tok-" not in f"{made.listing()} {made.schema}"
    assert made.listing().endswith('# unit: Default: "C".')


def test_none_is_a_value_that_the_schema_must_allow():
    [problem] = check_plan(parse_plan("x = echo(None)"), [echo({"v": {"type": "string"}})])
    assert problem.blocking
