"""Who may call what. A plan is not an authorisation: this is asked where tools are called."""

from collections.abc import Mapping

from planexec_kit.errors import UsageError
from planexec_kit.runtime.tools import Tool

LEVELS = ("ask", "allow", "deny")
READ_ONLY = "plan mode is read-only"


class Permissions:
    """Reads are allowed and writes follow `writes`, unless a tool has a setting of its own."""

    def __init__(self, writes: str, per_tool: Mapping[str, str], tools: Mapping[str, Tool]) -> None:
        for level in (writes, *per_tool.values()):
            if level not in LEVELS:
                raise UsageError(f'A permission is "ask", "allow" or "deny", not {level!r}.')
        for name in per_tool:
            if name not in tools:
                raise UsageError(f"permissions names {name!r}. The tools are: {', '.join(tools)}.")
        self.writes, self.per_tool = writes, dict(per_tool)
        self.read_only = False  # plan mode

    def level(self, tool: Tool) -> str:
        if tool.writes and self.read_only:
            return "deny"
        return self.per_tool.get(tool.name, self.writes if tool.writes else "allow")

    def refusal(self, tool: Tool) -> str:
        if tool.writes and self.read_only:
            return f"Permission denied: {tool.name} writes, and {READ_ONLY}."
        return f"Permission denied: {tool.name} is not allowed in this run."
