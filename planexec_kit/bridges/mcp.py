"""The tools of an MCP server, through the official SDK."""

import atexit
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

from pydantic_core import from_json

from planexec_kit.bridges.json_schema import schema_tool, usable_names
from planexec_kit.errors import UsageError
from planexec_kit.models.responses import error_text
from planexec_kit.models.server import LOOPBACK, SHORTEST_REAL_KEY, quote
from planexec_kit.runtime.values import hide
from planexec_kit.runtime.tools import Tool, ToolError

try:
    import httpx2
    import mcp
    import mcp_types as types
    from anyio.from_thread import start_blocking_portal
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client
    from mcp_types.methods import validate_server_result
except ImportError:
    raise UsageError('MCP needs its SDK, 2.4 or later: pip install "mcp>=2.4"') from None

__all__ = ["MCPTools"]

# The refusals that come before a tool is run. After any other, nobody knows what it did.
NOT_RUN = (types.METHOD_NOT_FOUND, types.INVALID_PARAMS)
NOT_LET_IN = (401, 403, 404)
MOST_PAGES = 1_000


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
            if unknown := sorted(set(read_only or ()) - set(offered)):
                names = ", ".join(offered)
                raise UsageError(f'{self._connection} has no tool "{unknown[0]}". It has: {names}.')
            for name, usable in usable_names(offered).items():
                try:
                    self.append(self._tool(offered[name], usable, read_only))
                except UsageError as error:
                    warnings.warn(f"A tool is left out. {error}", stacklevel=2)
        except BaseException:
            self.close()
            raise

    def _tool(self, offered: types.Tool, name: str, read_only: Collection[str] | None) -> Tool:
        is_declared = bool(offered.annotations and offered.annotations.read_only_hint)
        reads = is_declared if read_only is None else offered.name in read_only
        output = offered.output_schema or {}
        # The official SDKs wrap a result that is no object as {"result": ...}.
        is_wrapped = list(output.get("properties", ())) == output.get("required") == ["result"]
        if is_wrapped:
            output = {"$defs": output.get("$defs", {}), **output["properties"]["result"]}

        def call(**arguments: Any) -> Any:
            result = self._connection.call(offered.name, arguments)
            if result.is_error:
                words = hide(text_of(result), self._connection.keys, "[key]", SHORTEST_REAL_KEY)
                # The Python SDK keeps a crash's cause to itself. A write may have acted first.
                if words in ("", f"Error executing tool {offered.name}"):
                    raise RuntimeError(f"{self._connection} failed, and gave no cause.")
                raise ToolError(words)
            return data_of(result)["result"] if is_wrapped else data_of(result)

        definition = offered.model_dump(by_alias=True) | {"outputSchema": output}
        return schema_tool(definition, call, writes=not reads, name=name)

    def close(self) -> None:
        """Disconnect, and end a server that was started here. A later call connects again."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()


def data_of(result: types.CallToolResult) -> Any:
    """Its structured content, or else its text, which many servers use for JSON."""
    if result.structured_content is not None:
        return result.structured_content
    with suppress(ValueError):
        if isinstance(data := from_json(text_of(result), allow_inf_nan=False), dict | list):
            return data
    return text_of(result)


def text_of(result: types.CallToolResult) -> str:
    if not result.content:
        return str(result.structured_content or "")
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
        given = " ".join([*self.env.values(), *self.headers.values()]).split()
        self.keys = [word for word in given if len(word) >= SHORTEST_REAL_KEY]
        self.folder = Path.cwd()  # so that a later start finds the same files
        self.ask: Callable[..., Any] | None = None
        self.held, self.lock = ExitStack(), threading.RLock()

    def __repr__(self) -> str:
        """Not the whole address or command, which may hold a key."""
        if isinstance(self.server, str):
            return f"The MCP server at {urlsplit(self.server).netloc.rpartition('@')[2]}"
        return f"The MCP server run by {Path(self.server[0]).name}"

    def failed(self, what: str, words: object) -> str:
        address = self.server if isinstance(self.server, str) else ""
        whole = f"{words} {getattr(words, 'data', None) or ''}"
        return f"{self} {what}: {quote(whole, address, self.keys)}"

    def list_tools(self) -> dict[str, types.Tool]:
        pages: dict[str | None, types.ListToolsResult] = {}
        cursor = None  # of the first page, and also after the last
        try:
            while cursor not in pages and len(pages) < MOST_PAGES:
                pages[cursor] = self.connected()(mcp.Client.list_tools, cursor=cursor)
                cursor = pages[cursor].next_cursor or None
        except ToolError as error:
            raise UsageError(str(error)) from None
        except (mcp.MCPError, ValueError) as error:
            raise UsageError(self.failed("listed no tools", error)) from None
        return {offered.name: offered for page in pages.values() for offered in page.tools}

    def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        ask = self.connected()
        try:
            result: types.CallToolResult = ask(mcp.Client.call_tool, name, arguments)
        except mcp.MCPError as error:
            if isinstance(error, mcp.ConnectionClosedError | mcp.SessionNotFoundError):
                self.close(only=ask)
            if isinstance(error, mcp.SessionNotFoundError) or error.code in NOT_RUN:
                raise ToolError(self.failed("refused the call", error)) from None
            raise ConnectionError(self.failed("gave no result", error)) from None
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
                    cause = " ".join([first_cause(error), *log.read().strip().splitlines()[-1:]])
                    raise ToolError(self.failed("could not be used", cause)) from None
                self.ask = lambda method, *a, **k: portal.call(partial(method, client, *a, **k))
                self.held = opening.pop_all()
                atexit.register(self.close)
            return self.ask

    @asynccontextmanager
    async def open(self, log: Any) -> AsyncIterator[mcp.Client]:
        async with AsyncExitStack() as stack:
            if isinstance(self.server, str):
                is_remote = urlsplit(self.server).hostname not in LOOPBACK  # a proxy may serve it
                web = WebClient(headers=self.headers, timeout=None, trust_env=is_remote)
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
            client = mcp.Client(
                transport,
                read_timeout_seconds=self.timeout,
                middleware=[without_faulty_tools],
                validate_tool_results=False,  # A run does that, and the SDK refuses valid ones.
            )
            yield await stack.enter_async_context(client)

    def close(self, only: object = None) -> None:
        with self.lock, suppress(Exception):  # a dead server cannot say goodbye
            if only in (None, self.ask):
                self.ask = None
                atexit.unregister(self.close)
                self.held.close()


class WebClient(httpx2.AsyncClient):
    """The SDK drops an HTTP error's status and words, so hand it them as an MCP error."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        is_refused = (status := response.status_code) in NOT_LET_IN
        if not response.is_error or (b'"jsonrpc"' in await response.aread() and not is_refused):
            return response
        code = types.METHOD_NOT_FOUND if is_refused else types.INTERNAL_ERROR
        error = {"code": code, "message": f"status {status}, {error_text(response.text)}"}
        body = {"jsonrpc": "2.0", "id": None, "error": error}
        return httpx2.Response(status, json=body, request=request)


async def without_faulty_tools(message: Any, send: Callable[[Any], Any]) -> Any:
    """The SDK refuses a whole list for one tool that breaks the protocol."""
    result = await send(message)
    if message.method == "tools/list":
        offered, result["tools"] = result.get("tools") or [], []
        for each in offered:
            try:
                each["inputSchema"] = {"type": "object"} | (each.get("inputSchema") or {})
                alone = result | {"tools": [each]}
                validate_server_result(message.method, message.context.protocol_version, alone)
                result["tools"].append(each)
            except (ValueError, TypeError, AttributeError):
                warnings.warn(f"A tool is left out. MCP forbids {each!r:.200}", stacklevel=1)
    return result


def first_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error.__cause__ or error) or type(error).__name__
