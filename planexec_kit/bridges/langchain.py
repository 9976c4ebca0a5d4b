"""A LangChain tool as a function. `tool(...)` comes here when it is given one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool

from planexec_kit.bridges import json_schema
from planexec_kit.errors import UsageError
from planexec_kit.plans.signature import hints_of
from planexec_kit.runtime.tools import Function, ToolError


def as_function(given: object) -> Function:
    if not isinstance(given, BaseTool):
        raise UsageError(f"This {type(given).__name__} is no tool. Make it one with .as_tool().")
    # A handled error would come back as text, and count as a result.
    theirs = given.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
    has_own_async = type(theirs)._arun is not BaseTool._arun
    may_be_async = has_own_async and getattr(theirs, "func", None) is None

    async def call_async(arguments: dict[str, Any]) -> Any:
        with as_tool_error():
            return await theirs.ainvoke(arguments)

    def call(**arguments: Any) -> Any:
        try:
            with as_tool_error():
                return theirs.invoke(arguments)
        except NotImplementedError:  # as a tool that is only async says
            if not may_be_async:
                raise
            return call_async(arguments)

    definition = convert_to_openai_tool(theirs)
    fields = getattr(theirs.args_schema, "model_fields", {})
    offered = definition["function"]["parameters"].get("properties", {})
    for name, field in fields.items():
        if field.is_required() and name not in offered and field.alias not in offered:
            raise UsageError(f'{theirs.name} needs "{name}" injected. Call it from a function.')
    return json_schema.as_function(definition, call, result_type(theirs))


@contextmanager
def as_tool_error() -> Iterator[None]:
    try:
        yield
    except ToolException as error:
        raise ToolError(str(error)) from error


def result_type(theirs: BaseTool) -> Any:
    """LangChain's schema leaves it out, but a planner needs a result's fields."""
    function = getattr(theirs, "func", None) or getattr(theirs, "coroutine", None) or theirs._run
    if theirs.response_format == "content":
        with suppress(NameError):
            return hints_of(function, ()).get("return", Any)
    return Any
