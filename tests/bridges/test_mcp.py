"""Against a real server, which each test starts."""

import asyncio
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from planexec_kit import Run, check_plan, execute, parse_plan
from planexec_kit.errors import UsageError

pytest.importorskip("mcp")

from planexec_kit.bridges.mcp import MCPTools

SERVER = Path(__file__).with_name("office_server.py")


@contextmanager
def served(transport, log):
    command = [sys.executable, SERVER, log]
    if transport == "stdio":
        yield command
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, str(port)]) as process:
        try:
            while process.poll() is None and not is_listening(port):
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module", params=["stdio", "http"])
def office(request, tmp_path_factory):
    log = tmp_path_factory.mktemp("office") / "log"
    with served(request.param, log) as server, MCPTools(server) as tools:
        yield tools, log


def ran(plan, tools, writes="allow", **options):
    return Run("A goal", tools, writes=writes).go(execute, parse_plan(plan), **options)


def test_the_listing_has_the_fields_and_the_allowed_values(office):
    tools, _ = office
    assert [(each.listing().partition("  #")[0], each.writes) for each in tools] == [
        ("list_rooms() -> list[Room(name, seats)]", False),
        ("get_room(name: str) -> Room(name, seats)", False),
        ("setting(name: str) -> Any", False),
        ("call_out(room: str, urgency: 'p3-routine' | 'p1-emergency' = ...) -> str", True),
    ]
    assert tools[3].listing().endswith('urgency: Default: "p3-routine".')
    [problem] = check_plan(parse_plan('x = call_out("Hall", "now")'), tools)
    assert "'p1-emergency'" in str(problem)


def test_a_plan_reads_side_by_side_and_its_write_waits_for_a_person(office):
    tools, log = office
    plan = 'a = get_room("Attic")\nb = list_rooms()\nc = call_out(b[1].name, "p1-emergency")'

    async def in_a_notebook():
        return ran(plan, tools, "ask", workers=2)

    run = asyncio.run(in_a_notebook())
    assert run.context["a"] == {"name": "Attic", "seats": 4}
    log.write_text("")
    assert run.decide(run.pending.key, "approve").go().answer == "On the way."
    assert log.read_text() == "Hall EMERGENCY\n"


@pytest.mark.parametrize(
    ("plan", "said"), [('x = get_room("Loft")', "no Loft"), ('x = call_out("Roof")', "Nobody goes")]
)
def test_an_error_is_a_failed_step(office, plan, said):
    run = ran(plan, office[0])
    assert (run.status, run.context) == ("failed", {})
    assert said in run.reason


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_server_that_dies_in_a_write_leaves_it_in_doubt(transport, tmp_path):
    with served(transport, tmp_path / "log") as server, MCPTools(server) as tools:
        run = ran('x = call_out("Cellar")\ny = get_room("Attic")', tools)
        assert (run.status, run.pending.kind) == ("paused", "doubt")
        run.decide(run.pending.key, "done").go()
    assert (tmp_path / "log").read_text() == "Cellar ROUTINE\n"
    assert run.status == ("done" if transport == "stdio" else "failed")  # a command starts anew


def test_a_late_write_is_in_doubt(tmp_path):
    with MCPTools([sys.executable, SERVER, tmp_path / "log"]) as tools:
        tools.close()
        tools._timeout = 3
        assert ran('x = call_out("Tower")', tools).pending.kind == "doubt"


def test_the_user_may_say_what_only_reads_and_what_the_server_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANEXEC_API_KEY", "private")
    command = [sys.executable, SERVER, tmp_path / "log"]
    with MCPTools(command, read_only=["setting"], env={"SITE": "north"}) as tools:
        assert [each.name for each in tools if not each.writes] == ["setting"]
        run = ran('a = setting("SITE")\nb = setting("PLANEXEC_API_KEY")', tools, "deny")
    assert run.context == {"a": "north", "b": "unset"}
    with pytest.raises(UsageError, match=r'no tool "seting"\. There are: list-rooms'):
        MCPTools(command, read_only=["seting"])


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ("python server.py", "or a command"),
        (["no-such-program-at-all"], "could not be used: .*no-such-program"),
        ([sys.executable, "-c", "import no_such_module"], "No module named 'no_such_module'"),
    ],
)
def test_a_server_that_does_not_start_says_why(server, said):
    with pytest.raises(UsageError, match=said):
        MCPTools(server)


def test_a_write_that_crashes_is_in_doubt(office):
    assert ran('x = call_out("Yard")', office[0]).pending.kind == "doubt"


def test_one_faulty_schema_does_not_cost_the_other_tools(tmp_path):
    with pytest.warns(UserWarning, match="left out. The JSON schema of spell"):
        tools = MCPTools([sys.executable, SERVER, tmp_path / "log"], env={"ODD_TOOL": "1"})
    tools.close()
    assert len(tools) == 4
