"""A user's recording from release 0.1 still answers the runs that it was made for.

The replies are SmolLM3's, unedited. The outcomes are what the release made of them.
"""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from returns_desk import FIXTURES, RECORDED_AGENTS, RECORDED_GOALS, Desk

from planexec_kit import Run
from planexec_kit.models import RecordedModel
from planexec_kit.models.recorded import prune, recorded_keys

OUTCOMES = json.loads((FIXTURES / "recording_outcomes.json").read_bytes())


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(FIXTURES / "recording.jsonl", tmp_path))


def test_it_opens_whole(path):
    header, *records = map(json.loads, path.read_bytes().splitlines())
    assert header == {"format": "planexec-recording", "version": 1}
    assert recorded_keys(path) == {record["key"] for record in records}
    model = RecordedModel(path)
    for record in records:
        reply = model(record["messages"])
        usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
        assert (reply.text, reply.source, usage) == (record["reply"], "recorded", record["usage"])


@pytest.mark.parametrize("agent", RECORDED_AGENTS)
@pytest.mark.parametrize("goal", RECORDED_GOALS)
def test_it_replays_to_the_same_answer_and_writes(goal, agent, path):
    desk, before = Desk(), path.read_bytes()
    run = Run(RECORDED_GOALS[goal], desk.few_tools, RecordedModel(path), writes="allow")
    assert run.go(RECORDED_AGENTS[agent]).status == "done", run.reason
    replies = [event["text"] for event in run.events if event["event"] == "model"]
    outcome = {"answer": run.answer, "writes": desk.writes, "replies": replies}
    assert outcome == OUTCOMES[f"{goal}/{agent}"]
    assert path.read_bytes() == before


@pytest.mark.parametrize("agent", RECORDED_AGENTS)
@pytest.mark.parametrize("goal", RECORDED_GOALS)
def test_it_replays_from_behind_a_function_of_the_users(goal, agent, path):
    desk, model = Desk(), RecordedModel(path)
    run = Run(RECORDED_GOALS[goal], desk.few_tools, partial(model), writes="allow")
    assert run.go(RECORDED_AGENTS[agent]).answer == OUTCOMES[f"{goal}/{agent}"]["answer"]
    assert desk.writes == OUTCOMES[f"{goal}/{agent}"]["writes"]


def test_it_is_still_of_version_1_when_pruned(path):
    assert prune(path, keep=sorted(recorded_keys(path))[1:]) == 1
    assert RecordedModel(path).recording_version == 1
