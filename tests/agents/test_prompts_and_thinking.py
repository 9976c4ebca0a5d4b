import pytest
from till import AGENTS, CHARGE, FIND, Till, roles, says

from planexec_kit import KitError, Prompts, plan_and_execute, react, rewoo, with_review
from planexec_kit.analysis import history

THINKING = [
    "<think>\n{}\n</think>\n{}",
    "{}\n</think>\n{}",
    "<seed:think>{}</seed:think>{}",
    "<thinking>{}</thinking>{}",
    "<thought>\n{}\n</thought>\n{}",
    "<|channel>thought\n{}<channel|>{}",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant"
    "<|channel|>final<|message|>{}<|return|>",
]


@pytest.mark.parametrize("form", THINKING)
def test_only_the_final_text_counts_in_every_role(form):
    till = Till()
    models = roles(
        form.format('paid = charge("A-1", 40)', 'order = find("A-1")'),
        moves=[form.format(CHARGE, FIND), form.format("Answer: 99", "Answer: It is 40.")],
        review=form.format("Verdict: FAIL", "Verdict: PASS"),
    ) | {"writer": says(form.format("Say 99?", "It is 40."))}
    for agent in (rewoo, react):
        run = till.run(roles=models).go(with_review, agent, criteria=["It is right."])
        assert (run.status, run.answer) == ("done", "It is 40.")
    assert till.log == ["find A-1", "find A-1"]


@pytest.mark.parametrize("name", [name for name in AGENTS if name not in ("execute", "parallel")])
def test_every_system_prompt_and_example_can_be_replaced(name):
    agent, args, options, models = AGENTS[name]
    parts = ("planner", "react", "explorer", "todo", "reviewer")
    mine = Prompts(
        writer="Mine.", **dict.fromkeys(parts, "Mine."), **{f"{p}_examples": [] for p in parts}
    )
    run = Till().run(roles=models).go(agent, *args, prompts=mine, **options)
    while run.pending:
        run.decide(run.pending.key, "approve").go()
    requests = history.requests(run.events).values()
    assert (run.status, {messages[0]["content"] for messages in requests}) == ("done", {"Mine."})
    assert "find_book" not in str(requests)


@pytest.mark.parametrize(
    "given", [{"planner": None}, {"react_examples": "Hi"}, {"todo_examples": ["a"]}]
)
def test_a_prompt_of_the_wrong_shape_is_named(given):
    with pytest.raises(KitError, match=next(iter(given))):
        Prompts(**given)


@pytest.mark.parametrize("agent", [plan_and_execute, react])
def test_half_a_surrogate_pair_in_a_reply_ends_in_a_status(agent, tmp_path):
    till = Till()
    models = roles('a = find("A-\ud83d")', moves=['Action: find("\ud83d")', "Answer: Hi \ud83d"])
    run = till.run(tmp_path / "run.jsonl", roles=models | {"writer": says("Hi \ud83d")}).go(agent)
    assert (run.go().status, run.answer) == ("done", "Hi \ufffd")


def test_a_review_that_is_not_a_plan_pays_nothing():
    till = Till()
    run = till.run(roles=roles()).go(plan_and_execute, review=True)
    run.decide("review:1", 'Reject: charge("A-1", 80)').go()
    assert (run.pending.key, till.log) == ("review:1:2", [])
    assert "Line 1" in run.pending.question
