"""Serve the browser edition as a room would, and open its notebooks in Chromium."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from jupyterlab_driver import KERNEL, ROOM, Notebook

RUN = f"""async code => {{
  const said = [], request = {KERNEL}.requestExecute({{code}});
  request.onIOPub = ({{content}}) => said.push(content.text ?? content.evalue ?? '');
  await request.done;
  return said.join('');
}}"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(site, handler=Quiet):
    """What `python -m http.server` does, one folder up. Gives the site's address.

    It is plain http under a name other than localhost, as from an instructor's laptop. A browser
    then withholds service workers.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{ROOM}:{server.server_port}/{quote(site.name)}/"
        finally:
            server.shutdown()


def make_drivable(site):
    """Let scripts reach the app, and draw every cell."""
    file = site / "run" / "jupyter-lite.json"
    whole = json.loads(file.read_bytes())
    config = whole["jupyter-config-data"]
    config["exposeAppInBrowser"] = True
    config["settingsOverrides"]["@jupyterlab/notebook-extension:tracker"]["windowingMode"] = "none"
    file.write_text(json.dumps(whole), encoding="utf-8")


class Visit(Notebook):
    """One learner's window on the site."""

    def __init__(self, context, address):
        super().__init__(context.new_page())
        self.address = address
        self.strays = []
        context.on("request", self._note)

    def _note(self, request):
        if not request.url.startswith((self.address, "blob:", "data:")):
            self.strays.append(request.url)

    def open(self, path):
        self.load(f"{self.address}run/lab/index.html?path={path}")
        return self

    def errors(self):
        """Also each request that was for another place, and each complaint of the page's."""
        complaints = self.page.locator(".jp-Notification-Toast-error").all_inner_texts()
        return [*super().errors(), *self.strays, *complaints]

    def command(self, name):
        self.awaited("async name => void await jupyterapp.commands.execute(name)", name)

    def switch_to(self, path):
        if not self.page.url.startswith(self.address):
            return self.open(path)
        self.command("docmanager:save-all")
        return super().switch_to(path)

    def type_in(self, source, text):
        """Replace the first cell that holds `source`, by the keyboard."""
        self.panel.locator(".jp-CodeCell .cm-content", has_text=source).first.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def run(self, code):
        """What the code prints, or raises, in a cell of its own."""
        return self.awaited(RUN, code)

    def evaluate(self, expression):
        return self.run(f"print(repr(({expression})), end='')")

    def cells(self):
        return self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells")

    def wait_until_saved(self):
        self.page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")

    def download(self, name, folder):
        self.menu("Download my work")
        self.page.locator(".jp-Dialog input").fill(name)
        assert "run from the top" in self.page.locator(".jp-Dialog").inner_text()
        with self.page.expect_download() as started:
            self.page.keyboard.press("Enter")
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def menu(self, label):
        self.page.get_by_role("menuitem", name="My work", exact=True).click()
        self.page.get_by_role("menuitem", name=label).click()


@contextmanager
def visit(browser, address):
    """A new browser profile, with nothing cached or stored."""
    with browser.new_context(viewport={"width": 1280, "height": 1000}) as context:
        yield Visit(context, address)
