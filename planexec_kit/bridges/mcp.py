"""The tools of an MCP server, through the official SDK."""

import atexit
import json
import os
import threading
import warnings
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self
from urllib.parse import urlsplit

from planexec_kit.bridges.json_schema import schema_tool
from planexec_kit.errors import UsageError
from planexec_kit.models.server import LOOPBACK
from planexec_kit.runtime.tools import Tool, ToolError

try:
    import httpx2
    import mcp
    import mcp_types as types
    from anyio.from_thread import start_blocking_portal
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client
except ImportError:
    raise UsageError('MCP needs its SDK, 2.4 or later: pip install "mcp>=2.4"') from None

__all__ = ["MCPTools"]

# A gateway's 502 comes as an internal error, and does not say what the server behind it did.
NO_VERDICT = (types.INTERNAL_ERROR, types.PARSE_ERROR)


class MCPTools(list[Tool]):
    """A list of a server's tools. It holds the connection, until `close()` or the end of `with`.

    server: an address, or the command that starts it, as a list of words.
    read_only: the names of the tools that only read. By default, those that the server declares so.
    env, headers: for a command's process, and for requests to an address.
    timeout: seconds to wait for each answer.
    """

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        *,
        read_only: Collection[str] | None = None,
        env: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 60,
    ) -> None:
        read_only = [read_only] if isinstance(read_only, str) else read_only
        self._connection = Connection(server, env, headers, timeout)
        try:
            offered = self._connection.list_tools()
            if unknown := sorted(set(read_only or ()) - {each.name for each in offered}):
                names = ", ".join(each.name for each in offered)
                raise UsageError(f'{self._connection} has no tool "{unknown[0]}". It has: {names}.')
            for each in offered:
                try:
                    self.append(self._tool(each, read_only))
                except UsageError as error:
                    warnings.warn(f"A tool is left out. {error}", stacklevel=2)
        except BaseException:
            self.close()
            raise

    def _tool(self, offered: types.Tool, read_only: Collection[str] | None) -> Tool:
        is_declared = bool(offered.annotations and offered.annotations.read_only_hint)
        reads = is_declared if read_only is None else offered.name in read_only
        output = offered.output_schema or {"type": "string"}
        # The official SDKs wrap a result that is no object as {"result": ...}.
        is_wrapped = list(output.get("properties", ())) == output.get("required") == ["result"]
        if is_wrapped:
            output = {"$defs": output.get("$defs", {}), **output["properties"]["result"]}

        def call(**arguments: Any) -> Any:
            result = self._connection.call(offered.name, arguments)
            if result.is_error:
                # The Python SDK keeps a crash's cause to itself. A write may have acted first.
                if text_of(result) in ("", f"Error executing tool {offered.name}"):
                    raise RuntimeError(f"{self._connection} failed, and gave no cause.")
                raise ToolError(text_of(result))
            if offered.output_schema is None:
                return text_of(result)
            return result.structured_content["result"] if is_wrapped else result.structured_content

        definition = offered.model_dump(by_alias=True) | {"outputSchema": output}
        return schema_tool(definition, call, writes=not reads)

    def close(self) -> None:
        """Disconnect, and end a server that was started here. A later call connects again."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()


def text_of(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    parts: list[Any] = [getattr(part, "resource", part) for part in result.content]
    return "\n".join(
        part.text if hasattr(part, "text") else f"[{getattr(part, 'uri', part.mime_type)}: no text]"
        for part in parts
    )


class Connection:
    """The SDK's async client, behind plain calls. One that is lost is opened by the next call."""

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        env: Mapping[str, str] | None,
        headers: Mapping[str, str] | None,
        timeout: float,
    ) -> None:
        if not server or (isinstance(server, str) and not server.startswith(("http:", "https:"))):
            raise UsageError(
                'Give an address, "http://...", or a command: ["python", "server.py"].'
            )
        self.server = server if isinstance(server, str) else [os.fspath(word) for word in server]
        self.env, self.headers, self.timeout = dict(env or {}), dict(headers or {}), timeout
        self.folder = Path.cwd()  # so that a later start finds the same files
        self.ask: Callable[..., Any] | None = None
        self.held, self.lock = ExitStack(), threading.RLock()

    def __repr__(self) -> str:
        """Not the whole address or command, which may hold a key."""
        if isinstance(self.server, str):
            return f"The MCP server at {urlsplit(self.server).netloc.rpartition('@')[2]}"
        return f"The MCP server run by {Path(self.server[0]).name}"

    def list_tools(self) -> list[types.Tool]:
        try:
            pages = [self.connected()(mcp.Client.list_tools)]
            while cursor := pages[-1].next_cursor:
                pages.append(self.connected()(partial(mcp.Client.list_tools, cursor=cursor)))
        except (ToolError, mcp.MCPError) as error:
            raise UsageError(str(error)) from None
        return [offered for page in pages for offered in page.tools]

    def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        ask = self.connected()
        try:
            result: types.CallToolResult = ask(mcp.Client.call_tool, name, arguments)
        except mcp.RequestTimeoutError:
            raise TimeoutError(f"{self} gave no answer within {self.timeout:g} s.") from None
        except mcp.MCPError as error:
            if isinstance(error, mcp.ConnectionClosedError | mcp.SessionNotFoundError):
                self.close(only=ask)
            if isinstance(error, mcp.ConnectionClosedError) or error.code in NO_VERDICT:
                raise ConnectionError(f"{self} gave no result: {error}") from None
            raise ToolError(f"{self} refused the call: {error}") from None
        return result

    def connected(self) -> Callable[..., Any]:
        """What calls a method of the client. A ToolError if there is none: nothing was sent."""
        with self.lock, ExitStack() as opening:
            if self.ask is None:
                log = opening.enter_context(TemporaryFile("w+", errors="replace"))
                portal = opening.enter_context(start_blocking_portal())
                try:
                    client = opening.enter_context(
                        portal.wrap_async_context_manager(self.open(log))
                    )
                except Exception as error:
                    log.seek(0)
                    cause = log.read().strip().rpartition("\n")[2] or first_cause(error)
                    raise ToolError(f"{self} could not be reached: {cause[:300]}") from None
                self.ask = lambda method, *args: portal.call(method, client, *args)
                self.held = opening.pop_all()
                atexit.register(self.close)
            return self.ask

    @asynccontextmanager
    async def open(self, log: Any) -> AsyncIterator[mcp.Client]:
        async with AsyncExitStack() as stack:
            if isinstance(self.server, str):
                is_remote = urlsplit(self.server).hostname not in LOOPBACK  # a proxy may serve it
                web = httpx2.AsyncClient(headers=self.headers, timeout=None, trust_env=is_remote)
                await stack.enter_async_context(web)
                transport = streamable_http_client(
                    self.server, http_client=web, keep_open_on_network_error=True
                )
            else:  # A log of its own, since a process cannot write to Jupyter's stderr.
                command, *args = self.server
                process = mcp.StdioServerParameters(
                    command=command, args=args, env=self.env, cwd=self.folder
                )
                transport = stdio_client(process, errlog=log)
            client = mcp.Client(transport, read_timeout_seconds=self.timeout)
            yield await stack.enter_async_context(client)

    def close(self, only: object = None) -> None:
        with self.lock, suppress(Exception):  # a dead server cannot say goodbye
            if only in (None, self.ask):
                self.ask = None
                atexit.unregister(self.close)
                self.held.close()


def first_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error.__cause__ or error) or type(error).__name__
