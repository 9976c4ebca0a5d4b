"""What the agents do about mistakes that real small models make. The replies here are scripted."""

import pytest
from billing import Billing

from planexec_kit import Prompts, Reply, Run, plan_and_execute, react, rewoo, tool
from planexec_kit.analysis import history

REMIND = 'sent = remind("c1", "Please pay")'


def saying(*replies):
    left = iter(replies)
    return lambda messages: next(left)


def sent(run, key):
    return history.requests(run.events)[key]


def test_a_program_that_comes_back_with_its_fault_is_hidden():
    faulty, world = 'remind("c1", "Please pay", urgent=True)', Billing()
    run = world.run(saying(faulty, faulty, REMIND, "Done.")).go(plan_and_execute)
    assert faulty in str(sent(run, "planner/2"))
    assert faulty not in str(sent(run, "planner/3"))
    assert "Delete urgent=True" in sent(run, "planner/3")[-1]["content"]
    assert world.reminded == ["c1"]


@pytest.mark.parametrize(
    ("plan", "drafts"),
    [
        (f"{REMIND}\nreport(sent.number)", 1),
        (f"name = get_customer(1)\nreport(name.first)\n{REMIND}", 2),
    ],
)
def test_only_a_closing_report_may_be_faulty(plan, drafts):
    world = Billing()
    run = world.run(saying(plan, REMIND, "Done.")).go(plan_and_execute)
    assert (run.status, world.reminded) == ("done", ["c1"])
    assert len(history.notes(run.events, "draft")) == drafts


def test_a_choice_and_a_failure_are_put_differently():
    plan = "name = get_customer(1)\ntext = ...  # Something kind\nremind(name, text)"
    run = Billing(bouncing=["c1"]).run(saying(plan, REMIND, "DONE", "No.")).go(plan_and_execute)
    assert sent(run, "planner/2")[-1]["content"].endswith(Prompts().choice)
    assert sent(run, "planner/3")[-1]["content"].endswith(Prompts().blocked)


def test_an_answer_written_as_an_action_is_an_answer():
    run = Billing().run(saying("Thought: I know.\nAction: Answer: None is late.")).go(react)
    assert (run.status, run.answer) == ("done", "None is late.")


def test_a_long_talk_only_grows_at_its_end_and_resumes(tmp_path):
    """A server reads afresh everything after the first change, which takes minutes on a CPU."""

    @tool
    def read(page: int) -> str:
        return "word " * 400

    replies = [*(f"Action: read({n})" for n in range(3)), "Hm", 'Action: phone("c1")', "Answer: 7"]

    class Server:
        source = "live"

        def __call__(self, messages):
            return Reply(replies.pop(0), source="live")

    tools, path = [read, *Billing().tools], tmp_path / "run.jsonl"
    assert Run("Find the door code", tools, Server(), path).go(react).status == "paused"
    run = Run.open(path, tools, model=Server())
    assert run.decide(run.pending.key, "approve").go().answer == "7"
    *earlier, last = history.requests(run.events).values()
    assert [last[: len(request)] for request in earlier] == earlier
    assert last[-1]["content"].count("Find the door code") == 1


@pytest.mark.parametrize(
    "said", ["Ann sent it last week.", "It ends with </think>, as a tag does."]
)
@pytest.mark.parametrize(("agent", "replies"), [(rewoo, [REMIND, "{}"]), (react, ["Answer: {}"])])
def test_nothing_edits_an_answer(agent, replies, said):
    model = saying(*(reply.format(said) for reply in replies))
    assert Billing(bouncing=["c1"]).run(model).go(agent).answer == said


def test_a_model_is_only_a_function():
    class Server:
        source = "live"

        def __call__(self, messages):
            return "Answer: 7" if "word" in messages[-1]["content"] else "Action: read()"

    read, server = tool(lambda: "word " * 1500, name="read"), Server()
    runs = [Run("Read", [read], each).go(react) for each in (server, server.__call__)]
    assert history.requests(runs[0].events) == history.requests(runs[1].events)
