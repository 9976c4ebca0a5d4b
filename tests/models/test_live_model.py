import pickle
import socket
import subprocess
import sys
import threading
from urllib.parse import urlencode

import pytest

from planexec_kit import Run, react, tool
from planexec_kit.errors import ModelError
from planexec_kit.models import LiveModel

HELLO = [{"role": "user", "content": "hello"}]
KEY = "sk-made/up+0123456789abcdef"


def failure(call, *args):
    """The message of the ModelError, having checked that it is one line and hides the key."""
    with pytest.raises(ModelError) as caught:
        call(*args)
    assert caught.value.__cause__ is None
    assert caught.value.__context__ is None
    message = str(caught.value)
    assert message.isprintable()
    assert "0123456789" not in message
    return message


def test_a_reply_carries_text_usage_and_time(server):
    reply = LiveModel("tiny", server.url, KEY)(HELLO)
    assert (reply.text, reply.prompt_tokens, reply.completion_tokens) == ("echo hello", 11, 3)
    assert (reply.model, reply.source, reply.cut_off) == ("tiny", "live", False)
    assert reply.seconds is not None
    assert server.requests == [
        {"model": "tiny", "messages": HELLO, "max_tokens": 16384, "temperature": 0, "seed": 0}
    ]
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_a_model_that_has_been_asked_can_go_to_another_process(server):
    model = LiveModel("tiny", server.url, KEY)
    model(HELLO)
    assert pickle.loads(pickle.dumps(model))(HELLO).text == "echo hello"


@pytest.mark.parametrize(
    ("content", "finish", "text", "cut_off"),
    [
        (None, "stop", "", False),
        ("", "length", "", True),
        ("a = load(", "length", "a = load(", True),
        ("  spaces kept\n", "stop", "  spaces kept\n", False),
        ([{"type": "thinking"}, {"type": "text", "text": "hi"}], "stop", "hi", False),
        (f"your key is {KEY}", "stop", "your key is [key]", False),
    ],
)
def test_odd_replies(server, content, finish, text, cut_off):
    server.answer = lambda _: server.says(content, finish, usage=None)
    reply = LiveModel("tiny", server.url, KEY)(HELLO)
    assert (reply.text, reply.cut_off, reply.prompt_tokens) == (text, cut_off, None)


def test_a_placeholder_key_does_not_alter_replies(server):
    assert LiveModel("tiny", server.url, "hello")(HELLO).text == "echo hello"


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (
            401,
            {"error": {"message": f"Incorrect key {KEY[:-3]}***"}},
            "(Incorrect key [key]). Check PLANEXEC_API_KEY",
        ),
        (403, {"error": {"message": f"{KEY} may not"}}, "status 403 ([key] may not)"),
        (404, {"error": {"message": "model 'tiny' not found"}}, "found). Check PLANEXEC_MODEL"),
        (400, {"message": "Invalid model: tiny"}, "Invalid model: tiny"),
        (404, "404 page not found", "usually ends in /v1"),
        (429, {"error": {"message": "Slow down"}}, "status 429 (Slow down)"),
        (500, {"error": f"bad\n\x1b[31m header {KEY}"}, "status 500"),
        (500, "x" * 385 + KEY, "status 500"),
        (400, {"error": "Bad Request", "message": "Say more"}, "Say more"),
        (400, {"error": {"message": "Provider error", "metadata": {"raw": "Busy"}}}, "Busy"),
        (400, {"error": {"message": "prompt too long"}}, "(prompt too long)"),
        (200, "<html>Sign in</html>", "not with a chat reply (Sign in)"),
        (200, {"choices": []}, "not with a chat reply"),
        (200, {"choices": [{"message": None}]}, "not with a chat reply"),
        (200, {"error": {"message": f"no credit on {KEY}"}}, "(no credit on [key])"),
        (200, [], "not with a chat reply"),
    ],
)
def test_each_failure_is_one_clear_line(server, status, body, expected):
    server.answer = lambda _: (status, body)
    model = LiveModel("tiny", server.url, KEY)
    assert expected in failure(model, HELLO)
    assert expected in failure(model.check)


def test_no_server():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        model = LiveModel("tiny", f"http://me:{KEY[-16:]}@{address}/{KEY}/v1?key={KEY}", timeout=3)
        assert f"model server at http://{address} " in failure(model.check)
    assert "0123456789" not in repr(model) + repr(vars(model))


def test_a_server_that_hangs(server):
    released = threading.Event()
    server.answer = lambda _: released.wait(5) and server.says("late")
    model = LiveModel("tiny", server.url, timeout=0.05, retries=0)
    assert "did not answer in time" in failure(model, HELLO)
    released.set()


def test_rate_limits_and_outages_are_retried(server):
    answers = iter([(429, {}), (503, {}), server.says("at last")])
    server.answer = lambda _: next(answers)
    assert LiveModel("tiny", server.url)(HELLO).text == "at last"


def test_refused_parameters_are_swapped_or_dropped_and_remembered(server):
    complaints = {
        "max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        "temperature": "'temperature' does not support 0 with this model.",
        "seed": 'Unknown name "seed"',
    }

    def fussy(request):
        refused = [text for name, text in complaints.items() if name in request]
        return (400, {"error": {"message": refused[0]}}) if refused else server.says("ok")

    server.answer = fussy
    model = LiveModel("tiny", server.url, max_tokens=99)
    assert [model(HELLO).text, model(HELLO).text] == ["ok", "ok"]
    assert len(server.requests) == 5
    assert model.accepted == {"max_completion_tokens": 99}


def test_a_limit_larger_than_the_context_is_dropped(server):
    complaint = {
        "message": "You requested 16400 tokens (16 in the messages, 16384 in the completion)"
    }
    server.answer = lambda request: (
        (400, complaint) if "max_tokens" in request else server.says("ok")
    )
    assert LiveModel("tiny", server.url)(HELLO).text == "ok"


def test_a_request_that_fails_anyway_keeps_the_settings(server):
    server.answer = lambda _: (400, {"error": "max_tokens or max_completion_tokens: too long"})
    model = LiveModel("tiny", server.url, max_tokens=99)
    assert "too long" in failure(model, HELLO)
    assert model.accepted["max_tokens"] == 99


def test_check_asks_as_a_real_request_does(server):
    model = LiveModel("tiny", server.url)
    model.check()
    assert (server.requests[0]["max_tokens"], model.accepted["max_tokens"]) == (16384, 16384)


@pytest.mark.parametrize("class_key", ["", "class-key"])
def test_no_openai_setting_reaches_a_classroom_server(server, monkeypatch, class_key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nauthorization: Bearer private")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/elsewhere")
    monkeypatch.setenv("HTTP_PROXY", server.url.removesuffix("/v1"))
    monkeypatch.setenv("PLANEXEC_MODEL", "tiny")
    monkeypatch.setenv("PLANEXEC_BASE_URL", server.url)
    monkeypatch.setenv("PLANEXEC_API_KEY", class_key)
    LiveModel.from_env()(HELLO)
    assert server.paths == ["/v1/chat/completions"]
    assert "private" not in str(server.headers[0])
    assert server.headers[0]["Authorization"] == f"Bearer {class_key or 'none'}"


def test_a_key_from_the_environment_does_not_go_to_another_address(server, monkeypatch):
    monkeypatch.setenv("PLANEXEC_API_KEY", "private")
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    LiveModel("tiny", server.url)(HELLO)
    assert "private" not in str(server.headers[0])


@pytest.fixture
def openai_stand_in(server, monkeypatch):
    monkeypatch.setattr("planexec_kit.models.server.OPENAI_URL", server.url)
    return server


def test_the_openai_key_is_used_when_no_server_is_named(openai_stand_in, monkeypatch):
    assert "needs a server or a key" in failure(LiveModel("tiny"), HELLO)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    LiveModel("tiny")(HELLO)
    assert [each["Authorization"] for each in openai_stand_in.headers] == [f"Bearer {KEY}"]


def test_openai_base_url_redirects_nothing(openai_stand_in, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{openai_stand_in.url}/elsewhere")
    assert "does not use it" in failure(LiveModel("tiny"), HELLO)
    assert openai_stand_in.requests == []


@pytest.mark.parametrize(
    ("ending", "query"),
    [("/", ""), ("/chat/completions", ""), ("?api-version=1", "?api-version=1")],
)
def test_addresses_as_people_paste_them(server, ending, query):
    LiveModel("tiny", f" {server.url}{ending} ")(HELLO)
    assert server.paths == [f"/v1/chat/completions{query}"]


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PLANEXEC_BASE_URL", "localhost:11434"),
        ("PLANEXEC_BASE_URL", "http://localhost:port"),
        ("PLANEXEC_BASE_URL", KEY),
        ("PLANEXEC_API_KEY", f"“{KEY}”"),
        ("PLANEXEC_API_KEY", f"{KEY}\nmore"),
        ("PLANEXEC_MAX_TOKENS", "lots"),
        ("PLANEXEC_MAX_TOKENS", "0"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert variable in failure(LiveModel, "tiny")


def test_the_reply_limit_can_be_set(server, monkeypatch):
    monkeypatch.setenv("PLANEXEC_MAX_TOKENS", "300")
    LiveModel("tiny", server.url)(HELLO)
    assert server.requests[0]["max_tokens"] == 300


def test_the_sdk_is_imported_only_when_needed():
    code = "import sys, planexec_kit.models; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("is_in_address", [False, True])
def test_a_tool_that_gives_away_the_key_leaks_it_nowhere(server, tmp_path, fails, is_in_address):
    @tool
    def settings() -> dict:
        if fails:
            raise ValueError(f"Not {KEY}")
        return {"token": KEY}

    server.answer = lambda _: server.says(
        "Answer: Read." if server.requests[1:] else "Action: settings()"
    )
    address = f"{server.url}?{urlencode({'key': KEY})}" if is_in_address else server.url
    model = LiveModel("tiny", address, None if is_in_address else KEY)
    run = Run("Read", [settings], model, path=tmp_path / "run.jsonl").go(react)
    for text in (str(server.requests), str(run.events), (tmp_path / "run.jsonl").read_text()):
        assert "[API key]" in text
        assert KEY not in text
