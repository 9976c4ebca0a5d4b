"""Read a notebook that a learner saved. It may have been through any editor, or be damaged."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planexec_kit.errors import KitError

MAX_MEGABYTES = 100
IS_CODE = {"code": True, "markdown": False, "raw": False}  # any other kind of cell is damage


@dataclass(frozen=True)
class CodeCell:
    source: str
    shown: list[str]  # the plain text of each value that it displayed


def read_code_cells(path: Path) -> list[CodeCell]:
    """The code cells. nbformat is not used: it refuses much that JupyterLab opens."""
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise KitError(f"{path.name} is over {MAX_MEGABYTES} MB. Clear its outputs.")
        notebook = json.loads(path.read_bytes())  # finds UTF-8, -16 or -32, with or without a BOM
        return [code_cell(cell) for cell in notebook["cells"] if IS_CODE[cell["cell_type"]]]
    except OSError as error:
        raise KitError(f"{path.name} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        cause = "it is not UTF-8 text"
    except json.JSONDecodeError as error:
        cause = f"it is not JSON at line {error.lineno}" if error.doc.strip() else "it is empty"
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        cause = "it does not hold a notebook's cells"
    raise KitError(f"{path.name} cannot be read: {cause}. Save it again from JupyterLab.")


def code_cell(cell: dict[str, Any]) -> CodeCell:
    bundles = [output.get("data", {}) for output in cell.get("outputs") or []]
    return CodeCell(
        "".join(cell["source"]), ["".join(bundle.get("text/plain", "")) for bundle in bundles]
    )
