"""A recording that a release left answers each request that it holds."""

import json
import shutil
from pathlib import Path

import pytest

from planexec_kit.models import RecordedModel
from planexec_kit.models.recorded import prune, recorded_keys

FIXTURES = Path(__file__).parent / "fixtures"

pytestmark = pytest.mark.parametrize(
    ("version", "name"), [(1, "recording"), (2, "recording"), (2, "scripted_recording")]
)


@pytest.fixture
def path(version, name, tmp_path):
    return Path(shutil.copy(FIXTURES / f"version_{version}" / f"{name}.jsonl", tmp_path))


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def assert_answers(path, records):
    assert recorded_keys(path) == {record["key"] for record in records}
    model = RecordedModel(path)
    for record in records:
        offered = {"tools": record["tools"]} if "tools" in record else {}
        reply = model(record["messages"], **offered)
        usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
        assert (reply.text, reply.source, usage) == (record["reply"], "recorded", record["usage"])
        assert (reply.model, reply.cut_off) == (record["model"], record["cut_off"])
        assert list(reply.tool_calls) == record.get("tool_calls", [])


def test_it_answers_the_requests_that_it_holds(version, path):
    before, (header, *records) = path.read_bytes(), lines_of(path)
    assert header == {"format": "planexec-recording", "version": version}
    assert any("tools" in record for record in records) == (version == 2)
    assert_answers(path, records)
    assert path.read_bytes() == before


def test_it_answers_the_rest_when_pruned(path):
    _, _, *kept = lines_of(path)
    assert prune(path, keep=[record["key"] for record in kept]) == 1
    assert_answers(path, kept)
