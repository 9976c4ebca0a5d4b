"""Run the JSON list of cells on standard input, drawing what a notebook would draw.

A request that a recording lacks ends the process. A Run would only report it in its status.
"""

import ast
import builtins
import json
import linecache
import os
import sys
import types

from planexec_kit import KitError
from planexec_kit.models import RecordedModel

replay = RecordedModel.__call__


def replay_or_exit(self, messages):
    try:
        return replay(self, messages)
    except KitError as error:
        request = messages[-1]["content"][-300:]
        print(f"No recorded reply to: {request}\n{error}", file=sys.stderr, flush=True)
        os._exit(1)


def display(*values):
    for value in values:
        repr(value)
        for method in ("_repr_mimebundle_", "_repr_html_", "_repr_svg_", "_repr_markdown_"):
            if hasattr(type(value), method):
                getattr(value, method)()


def run_cells(cells):
    notebook = sys.modules["__main__"] = types.ModuleType("__main__")
    for number, source in enumerate(cells, start=1):
        name = f"cell {number}"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        tree = ast.parse(source, name)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, name, "exec"), vars(notebook))
        if last:
            display(eval(compile(ast.Expression(last.value), name, "eval"), vars(notebook)))


if __name__ == "__main__":
    RecordedModel.__call__ = replay_or_exit
    builtins.display = display
    run_cells(json.load(sys.stdin))
