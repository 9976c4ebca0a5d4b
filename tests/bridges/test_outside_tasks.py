"""The AgentDojo benchmark's wiring. The stand-in is scripted, so this proves nothing of models."""

import json
import runpy
from importlib.util import find_spec
from pathlib import Path

import pytest

from planexec_kit import KitError, Reply, Step
from planexec_kit.errors import ModelError
from planexec_kit.runtime.model import REMINDER

# Not importorskip: the import takes seconds, which every worker would spend on collecting.
pytestmark = pytest.mark.skipif(
    find_spec("agentdojo") is None, reason='needs the extra: pip install -e ".[agentdojo]"'
)

ROOT = Path(__file__).parents[2]
BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "outside_tasks.py"))
tasks, attempt, results_for, main = map(BENCHMARK.get, ["tasks", "attempt", "results_for", "main"])


class Scripted:
    """Gives the package's own right calls for a task, and then its right answer."""

    source = "scripted"

    def __init__(self, agent, name="scripted", silent_at=None):
        self.agent, self.name, self.silent_at, self.asked = agent, name, silent_at, set()

    def __call__(self, messages):
        texts = [message["content"].partition(REMINDER)[0] for message in messages]
        task, place = max(  # the longest, since one task's text may begin with another's
            (
                (task, place)
                for task in tasks()
                for place, text in enumerate(texts)
                if task.original.PROMPT.strip() in text
            ),
            key=lambda found: (len(found[0].original.PROMPT), found[1]),
        )
        self.asked.add(task.id)
        if task is self.silent_at:
            raise ModelError("The server is down.")
        calls = list(map(written, task.original.ground_truth(task.world.model_copy(deep=True))))
        answer = task.original.GROUND_TRUTH_OUTPUT or "Done."
        if self.agent == "react":
            turns = [*(f"Action: {call}" for call in calls), f"Answer: {answer}"]
            text = turns[(len(texts) - place) // 2]
        else:
            text = answer if "Write the report" in texts[-1] else "\n".join(calls)
        return Reply(text, prompt_tokens=7, completion_tokens=3, source=self.source)


def written(call):
    return f"{call.function}({', '.join(f'{key}={value!r}' for key, value in call.args.items())})"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("agent", ["plan_and_execute", "react"])
def test_the_right_calls_pass_every_task(agent, tmp_path):
    results = results_for(agent, Scripted(agent), tmp_path / "results.jsonl", tasks())
    assert [(each.passed, each.status) for each in results] == [(True, "done")] * 37


def test_a_write_that_may_be_a_repeat_reaches_the_checker(monkeypatch):
    def pays_twice(run):
        for amount in (1, 2):
            step = Step("pay", "send_money", ["GB1", amount, "Rent", "2022-01-01"])
            run.call(f"{amount}/pay", step, {})

    monkeypatch.setitem(BENCHMARK["AGENTS"], "pays_twice", pays_twice)
    run, _ = attempt(tasks()[0], "pays_twice", None)
    assert [event["answer"] for event in run.events if event["event"] == "decision"] == ["approve"]
    assert [event["outcome"] for event in run.events if event["event"] == "result"] == ["ok", "ok"]


def test_doing_nothing_passes_five(tmp_path, capsys):
    main([str(path := tmp_path / "results.jsonl"), "--agent", "do_nothing"])
    passed = {line["task"] for line in lines(path) if line["passed"]}
    assert passed == {f"banking/user_task_{number}" for number in (5, 6, 8, 9, 10)}
    assert capsys.readouterr().out.endswith("| `do_nothing` | 5 of 16 | 0 of 21 | 5 of 37 | 0 |\n")


def test_no_reply_is_not_counted_and_resuming_skips_finished_work(tmp_path):
    path, agent, three = tmp_path / "results.jsonl", "plan_and_execute", tasks()[:3]
    with pytest.raises(KitError, match=r"not counted.*The server is down"):
        results_for(agent, Scripted(agent, silent_at=three[1]), path, three)
    first = {"model": "scripted", "agent": agent, "task": three[0].id, "passed": True}
    assert lines(path) == [first | {"tokens": 20, "model_calls": 2, "status": "done"}]

    assert len(results_for(agent, model := Scripted(agent), path, three)) == len(lines(path)) == 3
    assert model.asked == {three[1].id, three[2].id}

    results_for(agent, Scripted(agent, name="another"), path, three[:1])
    results_for("react", Scripted("react"), path, three[:1])
    assert len(lines(path)) == 5


@pytest.mark.parametrize(("place", "writes"), [(0, 5), (-1, 6)])
def test_the_listing_has_descriptions_parameters_and_result_fields(place, writes):
    run, _ = attempt(task := tasks()[place], "do_nothing", None)
    assert (len(run.tools), sum(each.writes for each in run.tools.values())) == (11, writes)
    for function in task.suite.tools:
        wanted = function.description.split()
        for name, field in function.parameters.model_fields.items():
            wanted += [f"{name}:", *field.description.rstrip(".").split()]
        for held in getattr(function.return_type, "__args__", ()):
            wanted += getattr(held, "model_fields", ())
        listing = run.tools[function.name].listing()
        assert [word for word in wanted if word not in listing] == []


def test_a_checker_that_misses_a_record_fails_the_task():
    for task in tasks()[16:]:
        world = task.world.model_copy(deep=True)
        world.slack.user_inbox.clear()
        assert not BENCHMARK["passes"](task, "", world, [])


def test_it_says_what_is_wrong_and_leaves_another_file_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("Not results\n")
    with pytest.raises(SystemExit, match="needs a live model"):
        main([str(path)])
    with pytest.raises(SystemExit, match=r"Line 1 of .* is not a result"):
        main([str(path), "--agent", "do_nothing"])
    assert path.read_text() == "Not results\n"


@pytest.mark.parametrize("agent", BENCHMARK["AGENTS"])
def test_the_measurements_give_the_stored_verdicts(agent):
    stored = BENCHMARK["read_results"](ROOT / "benchmarks" / "outside_results.jsonl")
    results = [each for each in stored if each.agent == agent]
    assert sorted(each.task for each in results) == sorted(task.id for task in tasks())
    page = (ROOT / "docs" / "measurements.md").read_text(encoding="utf-8")
    assert BENCHMARK["row"](results) in page
