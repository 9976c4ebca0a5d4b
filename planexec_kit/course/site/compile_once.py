"""Runs in the browser, before anything else is imported: worker.js makes it `sitecustomize`.

Compiling modules is half of a kernel's start, so the first kernel keeps the result for the others.
Python's own .pyc files would not do: it writes none for the zipped standard library, and each
kernel unpacks the packages with new dates.
"""

# ruff: noqa: PTH123 (pathlib would be imported, and so compiled, before this is ready)
import marshal
import sys
import zipimport
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from types import CodeType

KEPT = "/compiled"  # worker.js keeps this folder in the browser's storage


def compile_once(path: str, source: bytes, folder: str = KEPT) -> CodeType:
    file, stamp = f"{folder}/{source_hash(path.encode()).hex()}", source_hash(source)
    try:
        with open(file, "rb") as kept:
            if kept.read(len(stamp)) == stamp:
                code: CodeType = marshal.loads(kept.read())
                return code
    except FileNotFoundError:
        pass
    code = compile(source, path, "exec", dont_inherit=True)
    with open(file, "wb") as kept:
        kept.write(stamp + marshal.dumps(code))
    return code


if sys.platform == "emscripten":
    zipimport._compile_source = compile_once
    SourceFileLoader.source_to_code = lambda _, source, path: compile_once(str(path), source)
