"""The course as static HTML, made from the stored outputs. Reading it needs no network."""

import posixpath
import re
from base64 import b64decode
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from functools import partial
from html import escape
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import nbformat
from bs4 import BeautifulSoup, Tag
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook
from pygments.formatters import HtmlFormatter

from planexec_kit.course.exercises.catalogue import TITLES
from planexec_kit.course.export_search import HEADINGS, Section, index_script, sections
from planexec_kit.course.output_folder import OutputFolder
from planexec_kit.course.saving import CONSTRUCTOR, drop_widget
from planexec_kit.course.slides import deck
from planexec_kit.course.translations import (
    ENGLISH,
    LANGUAGES,
    is_translated,
    translate_cells,
    translator,
)
from planexec_kit.course.workspace import PACKAGE, START_PAGE, course_names, read_in_english
from planexec_kit.errors import KitError

SECTIONS = ("notebooks", "exercises", "solutions", "docs", "")  # the folders, in reading order
PARTS = {"part one": range(9), "part two": range(9, 16)}  # by the numbers of their lessons
_INDEX = "index.html"
_PICTURE = "notebooks/images/agent.svg"
_PAGE_SUFFIXES = (".ipynb", ".md")
_MARKER = ".planexec-export"  # Only a folder that holds this may be written over.
_TITLE_END = " · planexec-kit</title>"
_WIDGET_NOTE = '<p class="widget-note"></p>'
_INSTALLING = "docs/installing.md"
_LEAST_SCALE = 0.8  # A diagram that would have to be smaller than this scrolls instead.
_LONG_CELL = 60  # characters; a column with such a cell is not squeezed to a word a line
_SVG_DATA = "data:image/svg+xml;base64,"
_SVG_WIDTH = re.compile(rb'<svg[^>]*?\swidth="(\d+(?:\.\d+)?)(pt|px|)"')

_templates = Environment(
    loader=PackageLoader(__name__.rpartition(".")[0]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_markdown = MarkdownIt()
_templates.filters["markdown"] = lambda text: Markup(_markdown.renderInline(text))


@dataclass(frozen=True)
class Page:
    name: str  # of its source, such as "notebooks/01_first_plan.ipynb"
    title: str
    language: str = ENGLISH

    @property
    def tag(self) -> str:
        return LANGUAGES[self.language].tag

    @property
    def path(self) -> str:
        return posixpath.splitext(self.name)[0] + ".html"

    @property
    def slides(self) -> str:
        return posixpath.splitext(self.name)[0] + ".slides.html"

    @property
    def folder(self) -> str:
        return _folder(self.name)

    @property
    def group(self) -> str:
        """Where the first page lists it: a part of the course, or else its folder."""
        number = re.match(r"notebooks/(\d\d)_", self.name)
        parts = [part for part, numbers in PARTS.items() if number and int(number[1]) in numbers]
        return parts[0] if parts else self.folder

    @property
    def is_solution(self) -> bool:
        return self.folder == "solutions" and self.name.endswith(".ipynb")

    @property
    def label(self) -> str:
        """The title to show. A solution's notebook has the same heading as its exercise."""
        return f"Solution · {self.title}" if self.is_solution else self.title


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
    names = course_names(root)
    exporter = HTMLExporter(
        template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True
    )
    english = {name: _render(exporter, root, name, ENGLISH) for name in names if _is_page(name)}
    pages = {name: Page(name, _title(english[name], name)) for name in _reading_order(english)}
    shared = {_PICTURE: (root / _PICTURE).read_bytes()} if _PICTURE in names else {}
    for page in pages.values():
        shared |= _finish(english[page.name], page, root, pages) | _slides(page, root, pages)
    written: dict[str, bytes] = {}
    for language in LANGUAGES:  # Each has a folder with every page, so that no link leaves it.
        bodies, its_pages, its_files = dict(english), dict(pages), dict(shared)
        for name in filter(is_translated, pages if language != ENGLISH else ()):
            body = bodies[name] = _render(exporter, root, name, language)
            its_pages[name] = Page(name, _title(body, name), language)
            _finish(body, pages[name], root, pages)
            _match_the_english(body, english[name])
            its_files |= _slides(its_pages[name], root, pages)
        its_files |= _pages_in(language, its_pages, bodies, its_files, runner)
        written |= {_folder_of(language) + name: content for name, content in its_files.items()}
    return written


def _pages_in(
    language: str,
    pages: dict[str, Page],
    bodies: dict[str, BeautifulSoup],
    beside: Container[str],
    runner: str | None,
) -> dict[str, bytes]:
    _ = translator(language)
    index = Page(_INDEX, _("Contents"), language)
    order = [index, *pages.values(), None]
    written: dict[str, bytes] = {}
    searched: list[Section] = []
    for before, page, after in zip(order, pages.values(), order[2:], strict=False):
        body, run = bodies[page.name], _run_link(page, page.name, runner, language)
        _fill_widget_notes(body, run, page.language)
        searched += sections(body, quote(page.path), page.label, spoils=page.is_solution)
        written[page.path] = _fill(
            "page.html",
            page,
            language,
            title=page.label,
            before=before,
            after=after,
            run=run,
            slides=page.slides if page.slides in beside else None,
            body=Markup(str(body)),
        )
    written[index.path] = _fill(
        "index.html",
        index,
        language,
        before=None,
        after=order[1],
        picture=_PICTURE if _PICTURE in beside else None,
        start=pages.get(START_PAGE),
        run=_run_link(index, START_PAGE, runner, language) if START_PAGE in pages else None,
        installing=pages.get(_INSTALLING),
        pages=pages.values(),
    )
    colours = HtmlFormatter().get_style_defs(".highlight").encode()
    return written | {
        "style.css": colours + b"\n" + files(__package__).joinpath("export.css").read_bytes(),
        "reading.js": files(__package__).joinpath("export.js").read_bytes(),
        "search-index.js": index_script(searched),
    }


def heading_id(heading: str) -> str:
    """GitHub's id for a heading. JupyterLab's id for it reduces to the same, so both links work."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def _reading_order(bodies: dict[str, BeautifulSoup]) -> list[str]:
    """Lessons by number, exercises in the course's order, and docs as the README lists them."""
    lessons = [name for name in bodies if _folder(name) == "notebooks"]
    exercises = [f"{at}/{name}.ipynb" for at in ("exercises", "solutions") for name in TITLES]
    links = bodies["README.md"].select("td a[href]") if "README.md" in bodies else []
    listed = [_target("README.md", str(link["href"])) for link in links]
    names = dict.fromkeys([*lessons, *exercises, *listed, *bodies])
    return sorted(
        (name for name in names if name in bodies), key=lambda name: SECTIONS.index(_folder(name))
    )


def _is_page(name: str) -> bool:
    return name.endswith(_PAGE_SUFFIXES)


def _folder(name: str) -> str:
    return posixpath.dirname(name).partition("/")[0]


def _render(exporter: HTMLExporter, root: Path, name: str, language: str) -> BeautifulSoup:
    notebook, _ = _as_notebook(root, name, language), translator(language)
    label = _("Make your prediction first. Then click here to see the output.")
    body = BeautifulSoup(exporter.from_notebook_node(notebook)[0], "html.parser")
    with_output = [cell for cell in notebook.cells if cell.get("outputs")]
    for cell, output in zip(with_output, body.select("div.output_wrapper"), strict=False):
        if cell.metadata.get("jupyter", {}).get("outputs_hidden"):
            fold = output.wrap(body.new_tag("details"))
            fold.insert(0, body.new_tag("summary", string=label))
    for element in body.select("a.anchor-link, script"):
        element.decompose()
    seen: Counter[str] = Counter()
    for heading in body.select(", ".join(HEADINGS)):
        slug = heading_id(heading.get_text())
        heading["id"] = f"{slug}-{seen[slug]}" if seen[slug] else slug  # as GitHub numbers them
        seen[slug] += 1
    return body


def _finish(
    body: BeautifulSoup, page: Page, root: Path, pages: dict[str, Page]
) -> dict[str, bytes]:
    """Make a body fit for the site. Returns the files that it needs."""
    brought: dict[str, bytes] = {}
    if page.is_solution and body.h1:
        body.h1.string = page.label
    for element in body.select("a[href], img[src]"):
        brought |= _relink(element, page.name, root, pages)
    _let_scroll(body, page, brought)
    return brought


def _slides(page: Page, root: Path, pages: dict[str, Page]) -> dict[str, bytes]:
    """The page's deck, if it has one, and the files that the deck needs."""
    notebook = _as_notebook(root, page.name, page.language)
    if not (slides := deck(notebook, posixpath.basename(page.name), page.language)):
        return {}
    brought: dict[str, bytes] = {}
    for element in slides.select("a[href], img[src]"):
        brought |= _relink(element, page.name, root, pages)
    _fill_widget_notes(slides, None, page.language)
    return brought | {page.slides: slides.encode()}


def _match_the_english(body: BeautifulSoup, english: BeautifulSoup) -> None:
    """Give each heading its English id, for links and the switch. Mark what is still English."""
    for ours, theirs in zip(body.find_all(HEADINGS), english.find_all(HEADINGS), strict=False):
        ours["id"] = theirs["id"]
    blocks = (*HEADINGS, "p", "li", "tr", "summary", "pre")
    unchanged = {block.get_text() for block in english.find_all(blocks)} - {""}
    for block in body.find_all(blocks):
        if block.get_text() in unchanged:
            block["lang"] = LANGUAGES[ENGLISH].tag


def _as_notebook(root: Path, name: str, language: str) -> NotebookNode:
    source = root / name
    try:
        text = read_in_english(root, name).decode("utf-8-sig")
        if source.suffix == ".md":
            notebook: NotebookNode = new_notebook(cells=[new_markdown_cell(text)])
        else:
            notebook = nbformat.reads(text, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise KitError(
            f"{name} is damaged, or is not saved as UTF-8. If it came with the kit, "
            f"`planexec lab --fresh {source.stem}` gives a clean copy."
        ) from error
    if language != ENGLISH and is_translated(name):
        translate_cells(notebook.cells, language)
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
    title = body.h1.get_text().strip() if body.h1 else Path(name).stem
    return title.removeprefix("Exercise · ") if _folder(name) == "solutions" else title


def _relink(element: Tag, page: str, root: Path, pages: dict[str, Page]) -> dict[str, bytes]:
    """Point a link at the exported page, or return the file that it names, to bring along."""
    attribute = "href" if element.name == "a" else "src"
    try:
        link = urlsplit(str(element[attribute]))
    except ValueError:  # such as http://[host]/, which is no address of ours
        return {}
    if link.scheme or link.netloc:
        return {}
    fragment = f"#{heading_id(unquote(link.fragment))}" if link.fragment else ""
    target = _target(page, link.path)
    if not link.path:
        element[attribute] = fragment
    elif target in pages:
        element[attribute] = _path_between(page, pages[target].path) + fragment
    elif target in SECTIONS:
        element[attribute] = _path_between(page, _INDEX) + f"#{target}"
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


def _target(page: str, link: str) -> str:
    """The file that a link on this page names, as a path inside the course."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(link)))


def _let_scroll(body: BeautifulSoup, page: Page, brought: dict[str, bytes]) -> None:
    """Give diagrams and tables a least width, and a box to scroll in. An output has its own."""
    for picture in body.select("img[src]"):
        source = str(picture["src"])
        if source.startswith(_SVG_DATA):
            content = _decoded(source.removeprefix(_SVG_DATA))
        else:
            content = brought.get(_target(page.name, source), b"")
        if (width := _SVG_WIDTH.search(content)) and not picture.has_attr("width"):
            least = f"{float(width[1]) * _LEAST_SCALE:.0f}{width[2].decode() or 'px'}"
            picture["style"] = f"min-width:{least};{picture.get('style', '')}"
    for cell in body.select("td"):
        if len(cell.get_text()) > _LONG_CELL:
            cell["class"] = " ".join([*cell.get_attribute_list("class"), "long"])
    for element in body.select(".text_cell_render :is(table, img[style^=min-width])"):
        box = "div" if element.name == "table" else "span"  # a picture is inside a paragraph
        element.wrap(body.new_tag(box, attrs={"class": "wide"}))


def _decoded(data: str) -> bytes:
    try:
        return b64decode(data)
    except ValueError:  # The browser will show it as a broken picture.
        return b""


def _folder_of(language: str) -> str:
    return "" if language == ENGLISH else f"{language}/"


def _run_link(page: Page, notebook: str, runner: str | None, language: str) -> str | None:
    if runner is None or not notebook.endswith(".ipynb"):
        return None
    address = _path_between(_folder_of(language) + page.path, runner)
    return f"{address}?language={language}&path={quote(notebook)}"


def _fill_widget_notes(body: BeautifulSoup, run: str | None, language: str) -> None:
    _ = translator(language)
    for note in body.find_all("p", class_="widget-note"):
        if run:
            note.string = _("A widget goes here.") + " "
            note.append(body.new_tag("a", href=run, string=_("Run this in your browser")))
        else:
            note.string = _("A widget goes here. Run the notebook to use it.")


def _fill(template: str, page: Page, language: str, **values: object) -> bytes:
    here = _folder_of(language) + page.path
    values |= {
        "page": page,
        "tag": LANGUAGES[language].tag,
        "languages": {
            each: _path_between(here, _folder_of(code) + page.path)
            for code, each in LANGUAGES.items()
        },
        "to": partial(_path_between, page.path),
        "_": translator(language),
    }
    return _templates.get_template(template).render(values).encode()
