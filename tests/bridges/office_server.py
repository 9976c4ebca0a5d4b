"""A real MCP server for the tests: office_server.py LOG [PORT]. Without a port it uses stdio."""

import enum
import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("office")
READS = ToolAnnotations(read_only_hint=True)


class Urgency(enum.Enum):
    ROUTINE = "p3-routine"
    EMERGENCY = "p1-emergency"


class Room(BaseModel):
    name: str
    seats: int


def log(line):
    with Path(sys.argv[1]).open("a", encoding="utf-8") as file:
        print(line, file=file)


@server.tool(name="list-rooms", annotations=READS)
def list_rooms() -> list[Room]:
    """List the rooms."""
    return [Room(name="Attic", seats=4), Room(name="Hall", seats=40)]


@server.tool(annotations=READS)
def get_room(name: str) -> Room:
    """Look a room up."""
    if name != "Attic":
        raise ToolError(f"There is no {name}.")
    return Room(name=name, seats=4)


@server.tool(annotations=READS, structured_output=False)
def setting(name: str):
    """Read an environment variable."""
    return os.environ.get(name, "unset")


@server.tool()
def call_out(room: str, urgency: Urgency = Urgency.ROUTINE) -> str:
    """Call the caretaker to a room."""
    log(f"{room} {urgency.name}")
    if room == "Cellar":
        os._exit(1)
    if room == "Tower":
        time.sleep(5)
    if room == "Yard":
        raise KeyError(room)
    if room == "Roof":
        raise ToolError("Nobody goes there.")
    return "On the way."


if os.environ.get("ODD_TOOL"):

    @server.tool()
    def spell(word: str = Field(json_schema_extra={"type": "text"})) -> str:
        return word


if sys.argv[2:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
else:
    server.run()
