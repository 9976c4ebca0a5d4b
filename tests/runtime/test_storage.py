import errno
import json
import math
import os
import shutil
import zlib
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest
from till import AGENTS, GOAL, PLAN, REPORT, Order, Till, roles, start
from version_1 import agent

from planexec_kit import Reply, Run, execute, parse_plan, plan_and_execute, react, tool
from planexec_kit.analysis import history
from planexec_kit.errors import JournalError, UsageError
from planexec_kit.runtime import journal as json_lines
from planexec_kit.runtime.journal import State
from planexec_kit.runtime.values import without_keys

FIXTURE = Path(__file__).parents[1] / "fixtures" / "journal_v1.jsonl"


def lines_of(path):
    return path.read_bytes().splitlines(keepends=True)


def test_a_version_1_journal_opens_whole_and_resumes(path, till):
    shutil.copy(FIXTURE, path)
    run = Run.open(path, till.tools)
    every_kind = {name.removeprefix("on_") for name in vars(State) if name.startswith("on_")}
    assert len(run.events) == len(lines_of(FIXTURE))
    assert {event["event"] for event in run.events} == every_kind - {"stop", "preview"}
    assert (run.status, run.pending.key) == ("paused", "approve:2/sent")
    assert run.context["order"] == Order("A-1", 40)
    assert [e["value"] for e in run.events if e.get("own")] == ["é" * 1_000] * 2
    assert run.state.goals == [GOAL, "Post it instead."]
    run.decide("approve:2/sent", "approve").go(agent)
    assert (run.status, run.answer, till.log) == ("done", "posted", ["post A-1"])
    assert path.read_bytes().startswith(FIXTURE.read_bytes())


def test_a_stopped_version_1_journal_stays_stopped(path, till):
    shutil.copy(FIXTURE.with_name("journal_v1_stopped.jsonl"), path)
    run = Run.open(path, till.tools).go(agent)
    assert [event["event"] for event in run.events[-2:]] == ["stop", "end"]
    assert (run.status, run.pending, till.log) == ("stopped", [], [])


def test_the_file_is_json_lines_that_start_with_a_version(path, till):
    start("replan", till, path)
    events = [json.loads(line) for line in lines_of(path)]
    assert list(events[0].items())[:2] == [("format", "planexec-journal"), ("version", 3)]


def test_a_write_is_on_the_disk_before_its_tool_runs(path, monkeypatch):
    synced, when_charged = [], []
    monkeypatch.setattr(json_lines, "sync", lambda _: synced.append(lines_of(path)[-1]))
    start("execute", Till(while_charging=lambda: when_charged.append(synced[-1])), path)
    assert json.loads(when_charged[0])["event"] == "write"
    assert synced == lines_of(path)


def test_a_file_cut_at_any_point_resumes_or_is_in_doubt(path):
    start("execute", Till(), path)
    whole = path.read_bytes()
    ends = [n for n, byte in enumerate(whole) if byte == ord("\n")]
    till = Till()
    for size in sorted({*range(0, len(whole), 41), *ends, *(n - 1 for n in ends), 1}):
        path.write_bytes(whole[:size])
        till.lines.clear()
        run = start("execute", till, path)
        assert run.status == "done" or run.pending.kind == "doubt"
        assert Run.open(path).events == run.events
        if whole[:size].count(b'"tool":"charge"') == 2:
            assert till.count("charge") == 0


def test_a_torn_last_line_is_dropped_with_a_warning(path, till, caplog):
    start("execute", till, path)
    path.write_bytes(path.read_bytes()[:-20])
    assert start("execute", till, path).status == "done"
    assert "incomplete last line" in caplog.text
    assert till.count("charge") == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: b"garbage\n",
        lambda line: b"",
        lambda line: b"{}\n",
        lambda line: line.replace(b"40", b"41"),
        lambda line: line[:30] + b"\n",
        lambda line: b"\xff\xfe" + line,
    ],
)
def test_damage_in_the_middle_is_refused_by_line_number(path, till, damage):
    start("execute", till, path)
    lines = lines_of(path)
    lines[3] = damage(lines[3])
    path.write_bytes(damaged := b"".join([lines[0], b"\n", *lines[1:]]))
    with pytest.raises(JournalError, match="damaged at line 5"):
        start("execute", till, path)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
        lambda data: data + b"\0" * 50,
    ],
)
def test_a_file_saved_again_by_an_editor_still_resumes(path, till, resave):
    start("execute", till, path, writes="ask")
    path.write_bytes(resave(path.read_bytes()))
    watcher = till.run(path)
    till.run(path).decide("approve:1/paid", "approve").go()
    assert (watcher.go().status, till.count("charge")) == ("done", 1)


def test_a_newer_version_is_refused(path, till):
    start("execute", till, path)
    path.write_bytes(newer := path.read_bytes().replace(b'"version":3', b'"version":4', 1))
    with pytest.raises(JournalError, match=r"version 4.*Upgrade"):
        till.run(path)
    assert path.read_bytes() == newer
    path.write_bytes(newer.replace(b'"version":4', b'"version":"1"', 1))
    with pytest.raises(JournalError, match="damaged at line 1"):
        till.run(path)


@pytest.mark.parametrize("content", [b"my notes", b"a,b\n1,2\n", b'{"a": 1}\n', b"[1]"])
def test_somebody_elses_file_is_never_touched(path, till, content):
    path.write_bytes(content)
    with pytest.raises(JournalError, match="not a run's journal"):
        start("execute", till, path)
    assert path.read_bytes() == content


def test_another_goal_a_missing_file_and_a_replaced_file_are_named(path, till):
    with pytest.raises(JournalError, match="does not exist"):
        Run.open(path)
    run = start("execute", till, path)
    with pytest.raises(JournalError, match="another goal"):
        Run("Something else", till.tools, path=path)
    path.unlink()
    with pytest.raises(JournalError, match="deleted or replaced"):
        run.go()


def test_a_file_cannot_choose_code_to_run(path):
    header = {"format": "planexec-journal", "version": 1, "event": "run", "id": "1", "goal": GOAL}
    go = {"event": "go", "agent": "__loader__", "arguments": {"args": [], "options": {}}}
    checksum, data = 0, b""
    for event in (header, go):
        body = json.dumps(event).encode()[:-1]
        checksum = zlib.crc32(body, checksum)
        data += b'%s,"crc":"%08x"}\n' % (body, checksum)
    path.write_bytes(data)
    with pytest.raises(UsageError, match="name the agent"):
        Run.open(path).go()


@pytest.mark.parametrize("room", range(9))
def test_a_full_disk_loses_nothing_and_never_pays_twice(path, till, monkeypatch, room):
    class FillingDisk(json_lines.FileIO):
        def write(self, data):
            if len(lines_of(path)) < room:
                return super().write(data)
            super().write(data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")

    run = till.run(path)
    with monkeypatch.context() as patch:
        patch.setattr(json_lines, "FileIO", FillingDisk)
        with pytest.raises(JournalError, match="No space left"):
            run.go(execute, parse_plan(PLAN))
    assert len(lines_of(path)) == room
    if run.go(execute, parse_plan(PLAN)).pending:
        run.decide(run.pending.key, "done").go()
    assert (run.status, till.count("charge"), till.count("post")) == ("done", 1, 1)


@pytest.mark.parametrize("name", AGENTS)
def test_a_cell_run_twice_adds_nothing(path, till, name):
    first = start(name, till, path)
    stored, log = path.read_bytes(), list(till.log)
    second = start(name, till, path, roles={})
    third = Run.open(path, till.tools).go()
    assert first.go().answer == second.answer == third.answer
    assert (path.read_bytes(), till.log) == (stored, log)


def test_an_old_run_object_reads_what_others_appended(path, till):
    old = start("execute", till, path, writes="ask")
    till.run(path, writes="ask").decide("approve:1/paid", "approve").go()
    assert (old.go().pending.key, till.count("charge")) == ("approve:1/sent", 1)


def run_returning(value, path=None, annotation=None, writes=False):
    def make():
        return value

    if annotation:
        make.__annotations__["return"] = annotation
    tools = [tool(writes=writes)(make)]
    return Run("g", tools, path=path, writes="allow").go(execute, parse_plan("x = make()"))


@dataclass
class Point:
    x: float


def endless():
    data = []
    data.append(data)
    return data


@pytest.mark.parametrize(
    ("value", "annotation"),
    [
        (object(), None),
        (print, None),
        (math.nan, None),
        (math.nan, float),
        ({"a": [math.inf]}, dict),
        (Point(math.nan), None),
        (b"\xff", None),
        (b"\xff", bytes),
        ({1: "a", "1": "b"}, None),
        ("\ud800", None),
        ("many", int),
        (endless(), None),
        ([1.0, -math.inf], list[float]),
        ([Point(math.nan)], list[Point]),
        ("\ud800", str),
    ],
    ids=range(15),
)
def test_a_result_that_cannot_be_stored_fails_its_step(path, value, annotation):
    run = run_returning(value, path, annotation)
    assert (run.status, run.context) == ("failed", {})
    assert '"x"' in run.reason
    assert "cannot be stored" in run.reason
    assert Run.open(path).reason == run.reason


def test_a_write_whose_result_cannot_be_stored_is_in_doubt():
    run = run_returning(object(), writes=True)
    assert "It ran to its end" in run.pending.question
    assert run.decide(run.pending.key, "done", result=1).go().answer == 1


@pytest.mark.parametrize(
    ("value", "annotation", "expected"),
    [
        ((1, 2), None, (1, 2)),
        ((1, 2), tuple[int, int], (1, 2)),
        ({1: "a"}, None, {1: "a"}),
        ({1: "a"}, dict[int, str], {1: "a"}),
        (b"ab", None, b"ab"),
        (b"ab", bytes, b"ab"),
        (Point(1.5), None, {"x": 1.5}),
        (Point(1.5), Point, Point(1.5)),
        (date(2026, 3, 2), date, date(2026, 3, 2)),
        ({3}, set[int], {3}),
        (10**30, None, 10**30),
        (["NaN", "Infinity"], None, ["NaN", "Infinity"]),
        (1, float, 1.0),
        (True, int, 1),
        ("a\u2028b\r\n😀", None, "a\u2028b\r\n😀"),
        (None, None, None),
    ],
)
def test_a_live_result_is_what_a_replay_gives(path, value, annotation, expected):
    live, replayed = run_returning(value, path, annotation), run_returning("no", path, annotation)
    for run in (live, replayed):
        assert repr((run.status, run.answer, run.context)) == repr(
            ("done", expected, {"x": expected})
        )


def test_a_large_value_is_stored_once(path):
    big = "needle" + "x" * 50_000

    @tool
    def load() -> str:
        return big

    @tool
    def hand_on(text: str) -> str:
        return text

    plan = parse_plan("s0 = load()\n" + "".join(f"s{n + 1} = hand_on(s{n})\n" for n in range(30)))
    Run("g", [load, hand_on], path=path).go(execute, plan)
    assert path.read_text(encoding="utf-8").count("needle") == 1
    assert Run.open(path, [load, hand_on]).go().answer == big


def test_a_conversation_is_stored_once_and_can_be_read_back(path, till):
    sent, model = [], AGENTS["react"][3]["executor"]
    run = till.run(path, model=lambda messages: sent.append(messages) or model(messages)).go(react)
    assert list(history.requests(run.events).values()) == sent
    assert path.read_text(encoding="utf-8").count('"role":"system"') == 1


def test_odd_text_from_a_model_survives_the_file(path, till):
    models = roles(moves=["\ud83d \0", "Action: find('A-1')", "Answer: 40"])
    run = till.run(path, roles=models).go(react)
    assert (run.status, Run.open(path).events) == ("done", run.events)


def test_api_keys_never_enter_the_file(path, monkeypatch):
    monkeypatch.setenv("PLANEXEC_API_KEY", key := "made-up-key-12345")

    @tool
    def fetch():
        raise RuntimeError(f"bad key {key}")

    def model(messages):
        if "FAILED" in messages[-1]["content"]:
            raise RuntimeError(f"bad key {key}")
        return "x = fetch()"

    assert "bad key" in Run("g", [fetch], model, path).go(plan_and_execute).reason
    assert key not in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        (" made/up+secret ", "bad made/up+secret", "bad [OPENAI_API_KEY]"),
        ("made/up+secret", "/v1?key=made%2Fup%2Bsecret", "/v1?key=[OPENAI_API_KEY]"),
        ("ollama", "ollama is down", "ollama is down"),
    ],
)
def test_a_key_is_hidden_and_a_placeholder_is_not(monkeypatch, key, text, expected):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    assert without_keys(text) == expected


@pytest.mark.parametrize("reply", [None, {"text": REPORT}, Reply(None), Reply("a", "many")])
def test_a_malformed_reply_does_not_damage_the_file(path, till, reply):
    till.run(path, model=lambda _: reply).go(react)
    assert Run.open(path).status == "failed"


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_journal_is_its_owners_alone(path, till):
    start("execute", till, path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_large_results_that_differ_only_in_their_types_stay_apart(path):
    @tool
    def numbers(as_tuple: bool):
        return (tuple if as_tuple else list)(range(400))

    plan = parse_plan("a = numbers(True)\nb = numbers(False)\nc = numbers(True)")
    Run("g", [numbers], path=path).go(execute, plan)
    assert list(map(type, Run.open(path, [numbers]).context.values())) == [tuple, list, tuple]
