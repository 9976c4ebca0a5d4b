"""Pin the browser edition's downloads afresh: python scripts/pin_site.py

Python, its kernel and JupyterLite must agree, so their versions are chosen here and in the `site`
extra. The rest get their newest release that runs in a browser.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from planexec_kit.cli.site import JUPYTERLITE
from planexec_kit.course.site.downloads import FOR_PYODIDE, PINS, Pin, by_digest, from_npm

NPM = {"pyodide": "314.0.8", "@viz-js/viz": "3.31.0", "fflate": "0.8.4"}
EXTENSIONS = [f"jupyterlite-pyodide-kernel=={JUPYTERLITE}", "jupyterlab-widgets"]
WHEELS = [
    *("comm", "ipython", "micropip"),  # for the kernel
    *("beautifulsoup4", "chardet", "docstring-parser", "filelock", "graphviz", "ipywidgets"),
    *("jsonschema", "nbformat", "openpyxl", "pydantic", "tqdm"),
]
# Required by those, and of no use in a browser. Jedi alone would add a quarter to a first visit.
UNUSED = {"jedi", "parso", "pexpect", "ptyprocess", "jupyterlab-widgets", "widgetsnbextension"}


def wheels(*arguments):
    with TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
        subprocess.run([*pip, *FOR_PYODIDE, "--dest", folder, *arguments], check=True)
        for digest, file in by_digest(Path(folder)).items():
            name, version = file.name.split("-")[:2]
            yield Pin(name.replace("_", "-").lower(), version, digest)


def tarballs():
    for name, version in NPM.items():
        with TemporaryDirectory() as folder:
            from_npm([Pin(name, version, "")], Path(folder))
            yield Pin(name, version, *by_digest(Path(folder)))


groups = {
    "npm": tarballs(),
    "extensions": wheels("--no-deps", *EXTENSIONS),
    "wheels": (pin for pin in wheels(*WHEELS) if pin.name not in UNUSED),
}
lines = ["# What `planexec site` downloads. Written by scripts/pin_site.py."]
for group, pins in groups.items():
    lines.append(f"\n[{group}]")
    lines += [f'"{n}" = {{ version = "{v}", sha256 = "{d}" }}' for n, v, d in sorted(pins)]
PINS.write_text("\n".join(lines) + "\n", encoding="utf-8")
