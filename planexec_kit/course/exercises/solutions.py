"""A solution notebook is the one source of its exercise. Its cells' tags say what each is for.

starter         Markdown that holds one Python block: the exercise gets it as a code cell.
answer-N        The code of task N's solution.
explanation-N   Why that solution works.
solution-only   Anything else that the exercise leaves out.
"""

import copy
import re

import nbformat
from nbformat import NotebookNode

from planexec_kit.course.workspace import course_root
from planexec_kit.errors import KitError

PYTHON_BLOCK = re.compile(r"^```python\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
LEFT_OUT = re.compile(r"(answer|explanation)-\d+|solution-only")


def read_solution(name: str) -> NotebookNode:
    path = course_root() / "solutions" / f"{name}.ipynb"
    try:
        notebook: NotebookNode = nbformat.read(path, as_version=4)
    except (OSError, ValueError) as error:
        raise KitError(f"Cannot read {path} ({error}). Install planexec-kit again.") from None
    return notebook


def worked_answer(solution: NotebookNode, number: int) -> str:
    """One task's code and explanation, as Markdown."""
    return "\n\n".join(
        f"```python\n{cell.source}\n```" if cell.cell_type == "code" else cell.source
        for cell in solution.cells
        if {f"answer-{number}", f"explanation-{number}"} & set(tags(cell))
    )


def derive_exercise(solution: NotebookNode) -> NotebookNode:
    """The notebook that a learner starts from, not yet run."""
    exercise = copy.deepcopy(solution)
    kept = [cell for cell in exercise.cells if not any(map(LEFT_OUT.fullmatch, tags(cell)))]
    exercise.cells = [starter_code(cell) if "starter" in tags(cell) else cell for cell in kept]
    for cell in exercise.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    return exercise


def starter_code(cell: NotebookNode) -> NotebookNode:
    blocks = PYTHON_BLOCK.findall(cell.source)
    if len(blocks) != 1:
        raise KitError(f"Starter cell {cell.id} has {len(blocks)} Python blocks. Give it one.")
    code: NotebookNode = nbformat.v4.new_code_cell(blocks[0], id=cell.id)
    return code


def tags(cell: NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))
