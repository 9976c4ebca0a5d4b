"""The course as static HTML, made from the stored outputs. Reading it needs no network."""

import posixpath
import re
from html import escape
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import nbformat
from bs4 import BeautifulSoup, Tag
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook
from pygments.formatters import HtmlFormatter

from planexec_kit.course.output_folder import OutputFolder
from planexec_kit.course.saving import CONSTRUCTOR, drop_widget
from planexec_kit.course.workspace import PACKAGE, START_PAGE, course_files
from planexec_kit.errors import KitError

SECTIONS = {
    "notebooks": "Lessons",
    "exercises": "Exercises",
    "solutions": "Solutions",
    "docs": "Reference",
    "": "About",
}
_PAGE_SUFFIXES = (".ipynb", ".md")
_MARKER = ".planexec-export"  # Only a folder that holds this may be written over.
_TITLE_END = " · planexec-kit</title>"
_WIDGET_NOTE = '<p class="widget-note">A widget goes here. Run the notebook to use it.</p>'
_FOLD_LABEL = "Make your prediction, then open this to see the output."


def export_course(root: Path, site: Path) -> Path:
    """Write a page for each notebook and document under `root`, and return the index."""
    folder = OutputFolder(site, _MARKER)
    written = reading_pages(root)
    for page in site.glob("solutions/*.html"):  # release 0.1 kept no list of what it wrote
        if _TITLE_END.encode() in page.read_bytes():
            page.unlink()
    folder.fill(written)
    return site / "index.html"


def reading_pages(root: Path, runner: str | None = None) -> dict[str, bytes]:
    """Every file of the pages, by name. `runner` is the path of a JupyterLite beside them."""
    written: dict[str, bytes] = {}
    names = [path.relative_to(root).as_posix() for path in course_files(root)]
    exporter = HTMLExporter(
        template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True
    )
    bodies = {name: _render(exporter, root / name) for name in names if _is_page(name)}
    titles = {name: _title(bodies[name], name) for name in _reading_order(bodies)}
    for name, body in bodies.items():
        for element in body.select("a[href], img[src]"):
            written |= _relink(element, name, root, titles)
        written |= _page(_page_name(name), titles[name], _navigation(name, titles), str(body))
    written |= _page("index.html", "The course", "", _index(titles))
    style = files(__package__).joinpath("export.css").read_text(encoding="utf-8")
    colours = HtmlFormatter().get_style_defs(".highlight")
    return written | {"style.css": f"{colours}\n{style}".encode()}


def heading_id(heading: str) -> str:
    """GitHub's id for a heading. JupyterLab's id for it reduces to the same, so both links work."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def _reading_order(bodies: dict[str, BeautifulSoup]) -> list[str]:
    """The start page's tables give the order, since lesson 13 follows 05. The rest come after."""
    links = bodies[START_PAGE].select("td a[href]") if START_PAGE in bodies else []
    listed = [posixpath.normpath(f"notebooks/{link['href']}") for link in links]
    return [name for name in dict.fromkeys([START_PAGE, *listed, *bodies]) if name in bodies]


def _is_page(name: str) -> bool:
    return name.endswith(_PAGE_SUFFIXES)


def _page_name(name: str) -> str:
    return posixpath.splitext(name)[0] + ".html"


def _render(exporter: HTMLExporter, source: Path) -> BeautifulSoup:
    notebook = _as_notebook(source)
    html, _ = exporter.from_notebook_node(notebook)
    body = BeautifulSoup(html, "html.parser")
    with_output = [cell for cell in notebook.cells if cell.get("outputs")]
    for cell, output in zip(with_output, body.select("div.output_wrapper"), strict=False):
        if cell.metadata.get("jupyter", {}).get("outputs_hidden"):
            fold = output.wrap(body.new_tag("details"))
            fold.insert(0, body.new_tag("summary", string=_FOLD_LABEL))
    for element in body.select("a.anchor-link, script"):
        element.decompose()
    for heading in body.select("h1, h2, h3, h4, h5, h6"):
        heading["id"] = heading_id(heading.get_text())
    return body


def _as_notebook(source: Path) -> NotebookNode:
    try:
        text = source.read_text(encoding="utf-8")
        if source.suffix == ".md":
            notebook: NotebookNode = new_notebook(cells=[new_markdown_cell(text)])
        else:
            notebook = nbformat.reads(text, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise KitError(
            f"{source} is damaged. `planexec lab --fresh {source.stem}` gives a clean copy."
        ) from error
    for cell in notebook.cells:
        if "outputs" in cell:  # a folded cell begins with an empty one
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
        for output in cell.get("outputs", []):
            if drop_widget(output) or "widget" in output.get("metadata", {}):
                output.data = {"text/html": _still_of_widget(output.data) + _WIDGET_NOTE}
    return notebook


def _still_of_widget(data: dict[str, str]) -> str:
    """What a widget says of itself, unless that is only its constructor: `VBox(children=...`."""
    text = data.get("text/plain", "")
    return data.get("text/html", "" if CONSTRUCTOR.match(text) else f"<pre>{escape(text)}</pre>")


def _title(body: BeautifulSoup, name: str) -> str:
    return body.h1.get_text().strip() if body.h1 else Path(name).stem


def _relink(element: Tag, page: str, root: Path, titles: dict[str, str]) -> dict[str, bytes]:
    """Point a link at the exported page, or return the file that it names, to bring along."""
    attribute = "href" if element.name == "a" else "src"
    link = urlsplit(str(element[attribute]))
    if link.scheme or link.netloc:
        return {}
    fragment = f"#{heading_id(unquote(link.fragment))}" if link.fragment else ""
    target = posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(link.path)))
    if not link.path:
        element[attribute] = fragment
    elif target in titles:
        element[attribute] = _path_between(page, _page_name(target)) + fragment
    elif target in SECTIONS:
        element[attribute] = _path_between(page, "index.html") + f"#{target}"
    elif source := _linked_file(root, target):
        return {target: source.read_bytes()}
    else:
        element.unwrap()  # Such as a test, which no installed course has. Its words stay.
    return {}


def _linked_file(root: Path, target: str) -> Path | None:
    """A file of the course or of the library's source. Nothing hidden or outside is published."""
    if any(part.startswith(".") for part in target.split("/")):
        return None
    base = PACKAGE.parent if target.startswith(f"{PACKAGE.name}/") else root
    source = base / target
    return source if source.is_relative_to(base) and source.is_file() else None


def _path_between(page: str, target: str) -> str:
    return quote(posixpath.relpath(f"/{target}", f"/{posixpath.dirname(page)}"))


def _link(page: str, target: str, words: str) -> str:
    return f'<a href="{_path_between(page, _page_name(target))}">{escape(words)}</a>'


def _section(folder: str, titles: dict[str, str]) -> list[str]:
    return [name for name in titles if _folder(name) == folder]


def _folder(name: str) -> str:
    return posixpath.dirname(name).partition("/")[0]


def _navigation(page: str, titles: dict[str, str]) -> str:
    pages = _section(_folder(page), titles)
    here = pages.index(page)
    before = [_link(page, name, f"← {titles[name]}") for name in pages[:here][-1:]]
    after = [_link(page, name, f"{titles[name]} →") for name in pages[here + 1 : here + 2]]
    return "".join([*before, _link(page, "index.html", "Contents"), *after])


def _index(titles: dict[str, str]) -> str:
    parts = ["<h1>Plan-and-execute agents: the course</h1>"]
    for folder, heading in SECTIONS.items():
        items = [f"<li>{_link('', name, titles[name])}</li>" for name in _section(folder, titles)]
        if items:
            parts.append(f'<h2 id="{folder or "about"}">{heading}</h2><ul>{"".join(items)}</ul>')
    return "\n".join(parts)


def _page(name: str, title: str, navigation: str, body: str) -> dict[str, bytes]:
    page = f"""<!doctype html>
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}{_TITLE_END}
<link rel="stylesheet" href="{_path_between(name, "style.css")}">
</head>
<body><nav>{navigation}</nav><main>{body}</main><nav>{navigation}</nav></body>
</html>
"""
    return {name: page.encode()}
