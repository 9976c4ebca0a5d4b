"""What proxies, and servers that are not built on the Python SDK, may answer."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from planexec_kit import Run, execute, parse_plan
from planexec_kit.errors import UsageError

pytest.importorskip("mcp")

from planexec_kit.bridges.mcp import MCPTools

KEY = "tok-0123456789abcdef"


def offer(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


def result(**fields):
    return 200, {"jsonrpc": "2.0", "result": fields}


def says(text, **fields):
    return result(content=[{"type": "text", "text": text}], **fields)


def error(code, words="Upstream is unwell", status=200):
    return status, {"jsonrpc": "2.0", "error": {"code": code, "message": words}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        answer = self.server.answers.get(request["method"], error(-32601))
        status, body = answer(request.get("params") or {}) if callable(answer) else answer
        if "id" not in request:
            status, body = 202, ""
        is_text = isinstance(body, str)
        content = (body if is_text else json.dumps(body | {"id": request["id"]})).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}/mcp", []
        about = {"name": "stand-in", "version": "1"}
        self.answers = {
            "initialize": result(
                protocolVersion="2025-06-18", capabilities={"tools": {}}, serverInfo=about
            ),
            "tools/list": result(tools=[offer("act")]),
            "tools/call": says("ok"),
        }

    def sent(self, method):
        return [each.get("params") for each in self.requests if each["method"] == method]

    def tools(self):
        return MCPTools(self.url, headers={"Authorization": f"Bearer {KEY}"})

    def ran(self, plan):
        with self.tools() as tools:
            return Run("A goal", tools, writes="allow").go(execute, parse_plan(plan))


@pytest.fixture
def server():
    with StandIn() as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=(0.01,), daemon=True).start()
        yield stand_in
        stand_in.shutdown()


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        *[(error(code), "Upstream is unwell") for code in (-32001, -32000, -32600, -32603, 0, 7)],
        ((200, {"jsonrpc": "2.0", "error": {"code": 1, "message": "", "data": "Full"}}), "Full"),
        ((202, ""), "202"),
        ((200, "Queued"), "text/plain"),
        ((504, f"No answer for {KEY}"), "No answer for [key]"),
        ((409, {"detail": "Half done"}), "Half done"),
    ],
)
def test_a_write_with_any_other_answer_is_in_doubt_and_is_not_sent_again(server, answer, words):
    server.answers["tools/call"] = answer
    with server.tools() as tools:
        run = Run("A goal", tools).go(execute, parse_plan("x = act()"))
        run.decide(run.pending.key, "approve").go()
        assert (run.status, run.pending.kind) == ("paused", "doubt")
        assert words in run.pending.question
        run.go()
    assert len(server.sent("tools/call")) == 1


@pytest.mark.parametrize(
    "answer",
    [
        error(-32601, f"Not for {KEY}"),
        error(-32602, f"Not for {KEY}"),
        error(-32001, f"Not for {KEY}", status=401),
        (401, f"Not for {KEY}"),
        (403, {"error": f"Not for {KEY}"}),
        says(f"Not for {KEY}", isError=True),
        result(content=[], structuredContent={"why": f"Not for {KEY}"}, isError=True),
    ],
)
def test_the_answers_that_mean_nothing_happened(server, answer):
    server.answers["tools/call"] = answer
    run = server.ran("x = act()")
    assert run.status == "failed"
    assert "Not for [key]" in run.reason


@pytest.mark.parametrize("method", ["initialize", "tools/list"])
def test_a_refusal_at_the_start_has_the_server_s_own_words(server, method):
    server.answers[method] = 401, {"error": "invalid_token", "error_description": f"{KEY} expired"}
    with pytest.raises(UsageError, match=r"401.*\[key\] expired") as caught:
        server.tools()
    assert "reached" not in str(caught.value)


def test_only_what_the_plan_gave_is_sent(server):
    edit = offer("edit", title={"type": "string"}, private={"type": "boolean", "default": False})
    server.answers["tools/list"] = result(tools=[edit])
    server.ran('a = edit(title="New")\nb = edit(private=False)')
    sent = [call["arguments"] for call in server.sent("tools/call")]
    assert sent == [{"title": "New"}, {"private": False}]


@pytest.mark.parametrize(
    ("answer", "use"),
    [
        (says("Here is the stock.", structuredContent={"kettles": 3}), 's["kettles"]'),
        (result(content=[], structuredContent={"kettles": 3}), 's["kettles"]'),
        (says('{"kettles": 3}'), 's["kettles"]'),
        (says('[{"kettles": 3}]'), 's[0]["kettles"]'),
    ],
)
def test_the_plan_gets_data_that_has_no_schema(server, answer, use):
    server.answers["tools/call"] = answer
    assert server.ran(f"s = act()\nreport({use})").answer == 3


@pytest.mark.parametrize("text", ["1.10", "true", '"quoted"', "{not JSON}", "[NaN]", ""])
def test_other_text_stays_as_it_is(server, text):
    server.answers["tools/call"] = says(text)
    assert server.ran("s = act()").context == {"s": text}


def test_a_valid_result_is_not_refused_by_its_schema(server):
    fields = {"name": {"pattern": r"^\p{L}+$"}, "price": {"multipleOf": 0.01}}
    output = {"outputSchema": {"type": "object", "properties": fields}}
    server.answers["tools/list"] = result(tools=[offer("act") | output])
    server.answers["tools/call"] = says("", structuredContent={"name": "Zoë", "price": 19.99})
    assert server.ran("s = act()").answer == {"name": "Zoë", "price": 19.99}


@pytest.mark.parametrize("following", [{None: "a", "a": "a"}, {None: "a", "a": "b", "b": "a"}])
def test_pages_that_go_round_are_read_once(server, following):
    def page(params):
        if len(server.sent("tools/list")) > 20:
            return error(-32603, "Too many requests")
        cursor = params.get("cursor")
        return result(tools=[offer("act"), offer(f"on_{cursor}")], nextCursor=following[cursor])

    server.answers["tools/list"] = page
    with server.tools() as tools:
        assert [each.name for each in tools] == ["act", *(f"on_{each}" for each in following)]
    assert len(server.sent("tools/list")) == len(following)


def test_a_tool_with_an_empty_schema_takes_no_arguments(server):
    server.answers["tools/list"] = result(tools=[{"name": "ping", "inputSchema": {}}, offer("act")])
    assert server.ran("a = ping()\nb = act()").context == {"a": "ok", "b": "ok"}


@pytest.mark.parametrize(
    "fault", [{"inputSchema": "none"}, {"inputSchema": {"required": True}}, {"description": 7}]
)
def test_a_tool_that_breaks_the_protocol_does_not_cost_the_others(server, fault):
    server.answers["tools/list"] = result(tools=[offer("odd") | fault, offer("act")])
    with pytest.warns(UserWarning, match="left out.*odd"):
        assert server.ran("x = act()").answer == "ok"


def test_two_tools_whose_names_a_plan_would_write_alike_can_both_be_used(server):
    server.answers["tools/list"] = result(tools=[offer("get-room"), offer("get_room")])
    server.answers["tools/call"] = lambda params: says(params["name"])
    run = server.ran("a = get_room()\nb = get_room_()")
    assert run.context == {"a": "get_room", "b": "get-room"}
