import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from planexec_kit import Reply
from planexec_kit.errors import ModelError
from planexec_kit.models import LiveModel, RecordedModel, get_model
from planexec_kit.models.recorded import prune, recorded_keys, request_key

KEY = "sk-made-up-0123456789abcdef"


def ask(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lesson.jsonl"


@pytest.fixture
def recorder(server, path):
    model = RecordedModel(path, LiveModel("tiny", server.url, KEY))
    model(ask("one"))
    model(ask("two"))
    return model


def test_a_replay_equals_what_was_recorded(server, recorder, path):
    text = " 返金\u2028\r\n\ud83d "
    server.answer = lambda _: server.says(text, "length")
    recorded = recorder(ask("three"))
    assert RecordedModel(path)(ask("three")) == recorded
    assert (recorded.text, recorded.cut_off, recorded.source) == (text, True, "recorded")
    assert (recorded.model, recorded.prompt_tokens, recorded.completion_tokens) == ("tiny", 11, 3)
    assert repr(RecordedModel(path)) == repr(recorder) == "recorded replies of tiny"


def test_the_format(recorder, path):
    header, first, _ = map(json.loads, path.read_bytes().splitlines())
    assert header == {"format": "planexec-recording", "version": 2}
    assert first.pop("seconds") >= 0
    assert first == {
        "key": "d9b37987d1a4140fd9882bea",
        "reply": "echo one",
        "model": "tiny",
        "settings": {"max_tokens": 16384, "temperature": 0, "seed": 0},
        "usage": {"prompt_tokens": 11, "completion_tokens": 3},
        "cut_off": False,
        "messages": ask("one"),
    }


def test_only_what_is_missing_is_recorded(server, recorder, path):
    again = RecordedModel(path, recorder.live)
    recorder(ask("three"))
    assert [again(ask(text)).text for text in ("one", "three")] == ["echo one", "echo three"]
    assert len(server.requests) == 3


@pytest.mark.parametrize("said", ["Yes.", Reply("Yes.")])
def test_any_function_can_be_recorded(path, said):
    def mine(messages, *, tools=()):
        return said

    model, tools = RecordedModel(path, mine), [{"name": "find"}]
    assert repr(model) == "recorded replies of mine"
    assert model(ask("one")).text == model(ask("one"), tools).text == "Yes."
    assert RecordedModel(path)(ask("one"), tools).model == "mine"


@pytest.mark.parametrize("said", [None, Reply(None)])
def test_what_is_no_reply_is_not_recorded(path, said):
    with pytest.raises(ModelError, match="must return a str"):
        RecordedModel(path, lambda messages: said)(ask("one"))
    assert recorded_keys(path) == set()


def test_a_miss_says_how_to_go_live(recorder, path):
    with pytest.raises(ModelError, match=r'"lesson" has no reply.*PLANEXEC_MODEL'):
        RecordedModel(path)(ask("one "))


def test_the_key_is_never_stored(recorder, path):
    recorder(ask(f"my key is {KEY}"))
    RecordedModel(path, lambda messages: recorder.live(messages).text)(ask(f"or {KEY}"))
    assert KEY not in path.read_text(encoding="utf-8")


def test_a_file_cut_at_any_byte_keeps_its_whole_lines(recorder, path):
    content = path.read_bytes()
    for size in range(len(content)):
        path.write_bytes(content[:size])
        assert len(recorded_keys(path)) == max(0, content[: size + 1].count(b"\n") - 1)


@pytest.mark.parametrize(("size", "kept"), [(-1, 2), (-20, 1), (10, 0)])
def test_recording_goes_on_after_a_torn_line(recorder, path, size, kept):
    path.write_bytes(path.read_bytes()[:size])
    recorder(ask("three"))
    assert len(recorded_keys(path)) == kept + 1


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b'"echo one"', b'"echo', "Line 2 .* damaged"),
        (b'"echo two"', b"7", "Line 3 .* damaged"),
        (b'"version": 2', b'"version": 3', "Line 1 .* version 3"),
        (b"planexec-recording", b"other", "not a recording"),
    ],
)
def test_damage_is_refused_and_the_file_left_alone(recorder, path, old, new, expected):
    damaged = path.read_bytes().replace(old, new)
    path.write_bytes(damaged)
    with pytest.raises(ModelError, match=expected):
        recorder(ask("three"))
    assert path.read_bytes() == damaged


def test_windows_line_endings(recorder, path):
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert RecordedModel(path)(ask("two")).text == "echo two"


def test_threads_and_processes_share_a_file(server, recorder, path):
    code = (
        "import sys; from planexec_kit.models import LiveModel, RecordedModel\n"
        "model = RecordedModel(sys.argv[1], LiveModel('tiny', sys.argv[2]))\n"
        "print(flush=True, end='.'); model([{'role': 'user', 'content': 'one more'}])\n"
        "for n in range(20): model([{'role': 'user', 'content': str(n)}])"
    )
    command = [sys.executable, "-c", code, str(path), server.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.read(1)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: recorder(ask(str(n // 2))), range(60)))
    assert child.returncode == 0
    assert len(recorded_keys(path)) == len(path.read_bytes().splitlines()) - 1 == 33


def test_unused_replies_can_be_found_and_pruned(recorder, path, tmp_path, monkeypatch):
    log = tmp_path / "used.txt"
    monkeypatch.setenv("PLANEXEC_USED_LOG", str(log))
    recorder(ask("two"))
    recorder(ask("three"))
    used = [request_key(ask("two")), request_key(ask("three"))]
    assert log.read_text(encoding="utf-8").splitlines() == [f"lesson {key}" for key in used]
    assert prune(path, used) == 1
    assert recorded_keys(path) == set(used)


def test_get_model_follows_the_environment(server, tmp_path, monkeypatch):
    monkeypatch.setattr("planexec_kit.models.RECORDINGS", tmp_path)
    monkeypatch.setenv("PLANEXEC_BASE_URL", server.url)
    monkeypatch.setenv("PLANEXEC_RECORD", "1")
    with pytest.raises(ModelError, match="Set PLANEXEC_MODEL"):
        get_model("lesson")
    monkeypatch.setenv("PLANEXEC_MODEL", "tiny")
    get_model("lesson")(ask("one"))
    monkeypatch.delenv("PLANEXEC_RECORD")
    assert (get_model("lesson").source, repr(get_model("lesson"))) == (
        "live",
        "live replies of tiny",
    )
    monkeypatch.delenv("PLANEXEC_MODEL")
    assert get_model("lesson")(ask("one")).text == "echo one"
    assert len(server.requests) == 1
