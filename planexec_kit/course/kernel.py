"""Run a notebook on this environment's Python, whatever other kernels the machine has."""

from collections.abc import Mapping
from pathlib import Path

import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

# Without it, each kernel prints an alarming warning as it starts.
ENCRYPTION = "auto" if zmq.has("curve") else "disabled"


def run_notebook(
    notebook: NotebookNode, folder: Path, env: Mapping[str, str], cell_seconds: int | None
) -> None:
    """Fill in the notebook's outputs from a new kernel, or raise at the first cell that fails."""
    # With no folder to search, "python3" can only mean the running interpreter.
    kernels = KernelSpecManager(kernel_dirs=[])
    client = NotebookClient(
        notebook,
        km=AsyncKernelManager(
            kernel_name="python3", kernel_spec_manager=kernels, transport_encryption=ENCRYPTION
        ),
        timeout=cell_seconds,
        force_raise_errors=True,
        record_timing=False,
        store_widget_state=False,
    )
    client.execute(cwd=str(folder), env=dict(env), cleanup_kc=True)
