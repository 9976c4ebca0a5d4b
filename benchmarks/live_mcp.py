"""A live model uses an MCP server: a fact from the end of a 5 KB text, and an Enum from a listing.

Set PLANEXEC_MODEL and PLANEXEC_BASE_URL, then: python benchmarks/live_mcp.py
"""

import enum
import sys
import tempfile
from functools import partial
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

from planexec_kit import Run, plan_and_execute, react
from planexec_kit.analysis.metrics import measure
from planexec_kit.bridges.mcp import MCPTools
from planexec_kit.models import LiveModel

GOAL = (
    "A pipe has burst in the Attic. Call the caretaker there as urgently as possible. "
    "Then read the handbook, and report the code of the stopcock cupboard."
)
CODE = "7741"
RULE = "Room {} is cleaned every week, and its windows must be shut by whoever leaves it last. "
HANDBOOK = "".join(map(RULE.format, range(1, 59))) + f"The stopcock cupboard's code is {CODE}."
AGENTS = {
    "plan_and_execute": plan_and_execute,
    "react": react,
    "react, native": partial(react, native=True),
}


class Urgency(enum.Enum):
    ROUTINE = "p3-routine"
    SOON = "p2-soon"
    EMERGENCY = "p1-emergency"


def serve(log: Path) -> None:
    server = MCPServer("building")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def read_handbook() -> str:
        """Read the building's handbook."""
        return HANDBOOK

    @server.tool()
    def call_caretaker(room: str, urgency: Urgency) -> str:
        """Call the caretaker to a room."""
        log.write_text(f"{log.read_text()}{room} {urgency.value};")
        return "The caretaker is on the way."

    server.run()


def trial(name: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (log := Path(folder, "calls")).touch()
        with MCPTools([sys.executable, __file__, log]) as tools:
            run = Run(GOAL, tools, LiveModel.from_env(), writes="allow").go(AGENTS[name])
        called = log.read_text().rstrip(";") or "none"
    has_code = "yes" if CODE in str(run.answer) else "no"
    return f"| {name} | {run.status} | {called} | {has_code} | {measure(run.events).model_calls} |"


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(Path(sys.argv[1]))
    elif LiveModel.from_env() is None:
        sys.exit("This needs a live model. Set PLANEXEC_MODEL and PLANEXEC_BASE_URL.")
    else:
        print(f"The handbook has {len(HANDBOOK):,} characters.\n")
        print("| Agent | Status | The server's writes | Answer has the code | Model calls |")
        print("|---|---|---|---|---|")
        for agent in AGENTS:
            print(trial(agent), flush=True)
