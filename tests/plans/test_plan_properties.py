from hypothesis import given, settings
from hypothesis import strategies as st

from planexec_kit.errors import PlanError
from planexec_kit.plans.formats.json_plan import to_json
from planexec_kit.plans.plan import Plan, Ref, Step
from planexec_kit.plans.replies import parse_plan

AWKWARD = [
    *"\"'\\{}[]()#$`;:=,. \n\r\t\0\x85\u2028\ud800é",
    *("```", "<think>", "</think>", "#E1 = F[x]", "$a", "${a}", "$1", "1. ", "- ", '"""', "\\N"),
    *('{"steps": ', '"tool": ', "a = f(", "f'", 'f"', "if ", "Plan: ", ")<END_OF_PLAN>", "**"),
]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=6).map("".join)
words = texts.filter(str.isprintable)
names = st.sampled_from(["a", "b", "f", "step1", "E1", "Plan", "join", "match", "工单", "गिनती"])
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)


def plans(keys, path_keys):
    refs = st.builds(Ref, names, st.lists(path_keys, max_size=3).map(tuple))
    arguments = st.recursive(
        scalars | texts | refs,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=4,
    )
    args, kwargs = st.lists(arguments, max_size=2), st.dictionaries(names, arguments, max_size=2)
    after = st.lists(names, max_size=2, unique=True)
    steps = st.builds(Step, names, names, args, kwargs, words, after)
    vague = st.builds(Step, names, description=words, after=after)
    return st.lists(steps | vague, min_size=1, max_size=3).map(Plan)


@settings(max_examples=100)
@given(plans(texts | st.integers(), texts | names | st.integers()))
def test_a_plan_written_out_and_read_back_is_equal(plan):
    assert parse_plan(str(plan)) == plan


@given(
    st.lists(texts | st.builds(Ref, st.just("a"), st.sampled_from([(), ("id",), ("x", 0)]))),
    st.dictionaries(texts, scalars | texts, max_size=3),
    words,
)
def test_a_plan_written_as_json_and_read_back_is_equal(parts, table, description):
    last = Step("c", "g", [Ref("a")], {"table": table, "parts": parts}, description, ["b"])
    plan = Plan([Step("a", "f"), Step("b", description="Think", after=["a"]), last])
    assert parse_plan(to_json(plan)) == plan


@settings(max_examples=400)
@given(
    st.lists(texts | st.sampled_from(["a = f(b)\n", "\n", "\n2. ", "g($1)", '["x"]'])).map("".join)
)
def test_any_text_gives_a_plan_or_a_plan_error(text):
    try:
        plan = parse_plan(text)
    except PlanError:
        return
    assert parse_plan(str(plan)) == plan
