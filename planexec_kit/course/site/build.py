"""Put the site together: the reading pages at its root, and JupyterLite under run/."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from planexec_kit.course import lab, translations
from planexec_kit.course.export import reading_pages
from planexec_kit.course.notebook_file import read_cells
from planexec_kit.course.output_folder import OutputFolder
from planexec_kit.course.quiz import quizzes_as_html
from planexec_kit.course.site.downloads import fetch
from planexec_kit.course.workspace import (
    EARLIER,
    MANIFEST,
    PACKAGE,
    START_PAGE,
    course_names,
    digest,
    digests,
)
from planexec_kit.errors import KitError

HERE = Path(__file__).parent
MARKER = ".planexec-site"
PYODIDE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")

EXTENSION = {
    "name": "planexec-kit",
    "version": "1.0.0",
    "jupyterlab": {"_build": {"load": "entry.js", "extension": "./page.js"}},
}
LANGUAGES = {  # for page/language.js
    "languages": {code: each._asdict() for code, each in translations.LANGUAGES.items()},
    "choice": translations.CHOICE,
    "record": translations.RECORD,
}
CONFIG = {
    "appName": "planexec-kit",
    "startPage": START_PAGE,
    "courseStyle": lab.STYLE,
    # It exists only under https or localhost, so not in a room. files.js does its work.
    "disabledExtensions": ["@jupyterlite/application-extension:service-worker-manager"],
    # A reload opens one notebook, since each tab that came back would start a Python of its own.
    "enableMemoryStorage": True,
    "workspacesStorageDrivers": ["memoryStorageDriver"],
    # Never memory, where work would seem to be saved.
    "contentsStorageDrivers": ["asyncStorage"],
    "litePluginSettings": {
        "@jupyterlite/pyodide-kernel-extension:kernel": {
            "pyodideUrl": "./python/worker.js",
            "disablePyPIFallback": True,
            # The kernel installs none that is named here. worker.js loads those that we have.
            "loadPyodideOptions": {"packages": ["micropip", "comm", "ipython", "jedi"]},
        }
    },
    "settingsOverrides": {
        "@jupyterlab/docmanager-extension:plugin": {
            **lab.SETTINGS["@jupyterlab/docmanager-extension:plugin"],
            "autosaveInterval": 2,
        },
        "@jupyterlab/notebook-extension:tracker": {
            "autoStartDefaultKernel": True,
            "kernelShutdown": True,
        },
    },
}


def build_site(course: Path, site: Path) -> None:
    """Nothing is written to `site` until all of it has been made."""
    folder = OutputFolder(site, MARKER)
    for name in course_names(course):
        if set(name) & set("%#?") or not name.isprintable():
            raise KitError(f"Rename {name!r}. JupyterLite needs plain names, with no %, # or ?.")
    pages = reading_pages(course, runner="run/lab/index.html")
    npm, extensions, wheels = fetch("npm"), fetch("extensions"), fetch("wheels")
    run = jupyterlite(course, [*extensions.values()], npm) | python(npm, wheels)
    pages[".nojekyll"] = b""  # or GitHub Pages would drop the files whose names begin with _
    folder.fill(pages | {f"run/{name}": content for name, content in run.items()})


def jupyterlite(course: Path, extensions: list[Path], npm: dict[str, Path]) -> dict[str, bytes]:
    with TemporaryDirectory(prefix="planexec-site-") as scratch:
        ours, output = Path(scratch, "ours"), Path(scratch, "output")
        shutil.copytree(HERE / "page", ours)
        (ours / "package.json").write_bytes(as_json(EXTENSION))
        (ours / "fflate.js").write_bytes(member(npm["fflate"], "esm/browser.js"))
        versions = {"site": digests(course), "manifest": MANIFEST, "earlier": EARLIER}
        config = CONFIG | {"courseVersions": json.dumps(versions)}  # for page/versions.js
        config["courseLanguages"] = json.dumps(LANGUAGES)
        Path(scratch, "jupyter-lite.json").write_bytes(as_json({"jupyter-config-data": config}))
        options = {
            "output_dir": str(output),
            "contents": [str(course)],
            "ignore_contents": [],  # or it would drop a lib/ or a build/ without a word
            "apps": ["lab"],
            "no_sourcemaps": True,
            "no_unused_shared_packages": True,
            "ignore_sys_prefix": True,  # the extensions installed here stay here
            "federated_extensions": [str(path.absolute()) for path in (*extensions, ours)],
        }
        Path(scratch, "jupyter_lite_config.json").write_bytes(as_json({"LiteBuildConfig": options}))
        command = [sys.executable, "-m", "jupyterlite_core", "build"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
        if done.returncode != 0:
            said = done.stderr.decode(errors="replace").strip()[-500:]
            raise KitError(f"JupyterLite could not build the site. It said: {said}")
        return files_under(output) | {
            f"languages/{code}.json": as_json(language_table(course, code))
            for code in translations.LANGUAGES
        }


def language_table(course: Path, language: str) -> dict[str, Any]:
    """For page/language.js: by file, the translation of each text cell or of the whole text."""
    files = {}
    for name in filter(translations.is_translated, course_names(course)):
        path = course / name
        if path.suffix == ".md":
            texts = [path.read_text(encoding="utf-8")]
        else:
            texts = [cell.source for cell in read_cells(path) if cell.cell_type == "markdown"]
        pairs = ((text, translations.translate_text(text, language)) for text in texts)
        files[name.removesuffix(path.suffix)] = {text: new for text, new in pairs if new != text}
    return {"files": files, "quizzes": quizzes_as_html(language)}


def python(npm: dict[str, Path], wheels: dict[str, Path]) -> dict[str, bytes]:
    """Pyodide, Graphviz, the kit and its packages, with the list by which Pyodide loads them."""
    archives = {name: (file.name, file.read_bytes()) for name, file in wheels.items()}
    kit = the_kit()
    archives["planexec-kit"] = f"planexec_kit-{digest(kit)[:12]}.zip", kit  # never a stale copy
    lock = json.loads(member(npm["pyodide"], "pyodide-lock.json"))
    lock["packages"] = {
        name: {"name": name, "file_name": file, "sha256": digest(content), "version": "0"}
        | {"install_dir": "site", "package_type": "package", "imports": [], "depends": []}
        for name, (file, content) in archives.items()
    }
    files = {name: member(npm["pyodide"], name) for name in PYODIDE} | dict(archives.values())
    files["pyodide-lock.json"] = as_json(lock)
    files["viz.js"] = member(npm["@viz-js/viz"], "dist/viz.js")
    files |= {name: (HERE / name).read_bytes() for name in ("worker.js", "compile_once.py")}
    return {f"python/{name}": content for name, content in files.items()}


def the_kit() -> bytes:
    """The package without its own copy of the course, which holds the solutions."""
    packed, files = io.BytesIO(), files_under(PACKAGE)
    for name in [name for name in files if name.endswith(".po")]:  # Babel would add 10 MB
        entries = translations.usable_entries(files.pop(name))
        files[name.removesuffix(".po") + ".json"] = as_json(entries)
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            if not {"_course", "__pycache__"} & set(name.split("/")):
                undated = zipfile.ZipInfo(f"{PACKAGE.name}/{name}")
                archive.writestr(undated, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def files_under(folder: Path) -> dict[str, bytes]:
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def member(tarball: Path, name: str) -> bytes:
    with tarfile.open(tarball) as archive:
        file = archive.extractfile(f"package/{name}")
        assert file, name
        return file.read()


def as_json(value: Any) -> bytes:
    return json.dumps(value).encode()
