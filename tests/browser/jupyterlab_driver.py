"""Drive real JupyterLab in Chromium, as a learner would."""

import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
OFFLINE_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--disable-sync"]
# No name or address resolves but loopback's. The room's name is for site_driver.py.
ROOM = "room.test"
OFFLINE_FLAGS += [
    f"--host-resolver-rules=MAP {ROOM} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
PATIENCE_MS = 120_000
MOST_CHOICES = 6  # Of a long list of options, only this many are tried.

SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},  # Draw every cell.
}

KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"

# An exception in a widget's callback reaches no cell, so listen to the kernel's own messages.
# JupyterLab asks a new kernel for its widgets over a comm of its own, whose id has dashes. Until
# ipywidgets is imported the kernel complains of that, and on a busy machine it does so late.
WATCH_KERNEL = f"""() => {{
  const watch = window.watch = {{errors: [], busy: new Set(), last: 0}};
  {KERNEL}.anyMessage.connect((_, {{msg, direction}}) => {{
    const kind = msg.header.msg_type;
    watch.last = performance.now();
    if (direction === 'send' && ['execute_request', 'comm_msg'].includes(kind))
      watch.busy.add(msg.header.msg_id);
    if (kind === 'status' && msg.content.execution_state === 'idle')
      watch.busy.delete(msg.parent_header.msg_id);
    if (kind === 'error') watch.errors.push(`${{msg.content.ename}}: ${{msg.content.evalue}}`);
    const isLoud = kind === 'stream' && msg.content.name === 'stderr';
    if (isLoud && !/^No such comm(: \\w+-| target registered)/.test(msg.content.text))
      watch.errors.push(msg.content.text);
  }});
}}"""
RUN_ALL = """() => {
  watch.busy.add('all');
  jupyterapp.commands.execute('notebook:run-all-cells').finally(() => watch.busy.delete('all'));
}"""
OPEN = "async path => void await jupyterapp.commands.execute('docmanager:open', {path})"
CLOSE = """async keepCurrent => {
  for (const widget of [...jupyterapp.shell.widgets('main')]) {
    if (keepCurrent && widget === jupyterapp.shell.currentWidget) continue;
    await widget.sessionContext?.shutdown();
    widget.dispose();
  }
}"""
SETTLED = "since => !watch.busy.size && performance.now() - Math.max(since, watch.last) > 120"


def find_chromium():
    """The browser that CHROMIUM names, else the first on PATH, else None."""
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else BROWSER_NAMES
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE_FLAGS)
        yield browser
        browser.close()


@dataclass
class Lab:
    """A running `planexec lab`. `address` is the one it printed."""

    course: Path
    address: str
    base: str
    token: str


@contextmanager
def planexec_lab(folder, *, dark=False):
    """Serve a copy of the course from `folder`, with no settings and no trusted notebook."""
    course, config = folder / "course", folder / "config"
    theme = {"theme": "JupyterLab Dark" if dark else "JupyterLab Light"}
    for plugin, values in {**SETTINGS, "@jupyterlab/apputils-extension:themes": theme}.items():
        name = plugin.replace(":", "/") + ".jupyterlab-settings"
        _write_json(config / "lab" / "user-settings" / name, values)
    _write_json(config / "jupyter_lab_config.json", {"LabApp": {"expose_app_in_browser": True}})
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(config), "JUPYTER_DATA_DIR": str(folder / "data")}
    command = [sys.executable, "-m", "planexec_kit", "lab", course, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = (re.search(r"(http://\S+?/)lab\S+token=(\w+)", line) for line in server.stdout)
            found = next(filter(None, lines), None)
            assert found, "planexec lab ended without printing its address"
            yield Lab(course, found[0], found[1], found[2])
        finally:
            server.terminate()


def _write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


@contextmanager
def opened(browser, lab, path, *, height=1000):
    """One notebook, such as "notebooks/01_first_plan.ipynb", in a new window with a new kernel."""
    with browser.new_context(viewport={"width": 1280, "height": height}) as context:
        notebook = Notebook(context.new_page())
        notebook.load(f"{lab.base}lab/workspaces/{uuid.uuid4().hex}/tree/{path}?token={lab.token}")
        try:
            yield notebook
        finally:
            notebook.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")


class Notebook:
    """A notebook on screen. `page` is Playwright's page, and `panel` locates the notebook in it."""

    def __init__(self, page):
        self.page = page
        self.panel = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Notebook")
        self._page_errors = []
        page.on("pageerror", lambda error: self._page_errors.append(f"in the page: {error}"))

    def load(self, address):
        self.page.goto(address, timeout=PATIENCE_MS)
        self.wait_for_kernel()

    def awaited(self, function, argument=None):
        """As `page.evaluate`, which would wait for ever on a dialog."""
        late = f"new Promise((_, fail) => setTimeout(fail, {PATIENCE_MS}, 'The page is stuck.'))"
        return self.page.evaluate(f"it => Promise.race([({function})(it), {late}])", argument)

    def switch_to(self, path):
        """Open this, as a lesson's Next link does, and close the rest."""
        self.awaited(OPEN, path)
        current = "path => jupyterapp.shell.currentWidget?.context?.path === path"
        self.page.wait_for_function(current, arg=path, polling=40)
        self.wait_for_kernel()
        self.awaited(CLOSE, True)
        return self

    def close_all(self):
        """Leave no notebook or kernel for the next test, and no error but one that this causes."""
        self._page_errors.clear()
        self.awaited(CLOSE, False)

    def wait_for_kernel(self):
        self.page.wait_for_function(f"{KERNEL}?.status === 'idle'", polling=40, timeout=PATIENCE_MS)
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.page.evaluate(WATCH_KERNEL)
        self.settle()

    def run_all(self):
        # Not awaited: a cell that never ends must meet the time limit in `settle`.
        self.page.evaluate(RUN_ALL)
        self.settle()
        loading = self.panel.locator(".jp-OutputArea-output", has_text="Loading widget")
        loading.first.wait_for(state="detached")

    def settle(self):
        """Wait until the kernel has answered everything that the page has sent."""
        now = self.page.evaluate("performance.now()")
        self.page.wait_for_function(SETTLED, arg=now, polling=40, timeout=PATIENCE_MS)

    def output_of(self, source):
        """The output of the first code cell whose source contains `source`."""
        editor = self.page.locator(".jp-InputArea-editor", has_text=source)
        return self.panel.locator(".jp-CodeCell", has=editor).first.locator(".jp-Cell-outputArea")

    def click(self, label, within=None):
        """Press the first enabled widget button whose label contains `label`."""
        buttons = (within or self.panel).locator("button.jupyter-button:enabled", has_text=label)
        buttons.first.click()
        self.settle()

    def evaluate(self, expression):
        """The repr of a Python expression in the notebook's kernel."""
        script = f"""async it => (await {KERNEL}.requestExecute(
            {{code: '', silent: true, user_expressions: {{it}}}}
        ).done).content.user_expressions.it"""
        reply = self.page.evaluate(script, expression)
        assert reply["status"] == "ok", reply
        return reply["data"]["text/plain"]

    def pictures(self):
        """How many pictures in the outputs have really been drawn."""
        return self.panel.locator(".jp-OutputArea-output img").evaluate_all(
            "images => images.filter(image => image.complete && image.naturalWidth).length"
        )

    def errors(self):
        """Everything that has gone wrong so far, in the kernel, the page or a widget's view."""
        broken = re.compile("model not found|Error displaying widget|Failed to load (model|view)")
        views = self.panel.locator(".jp-OutputArea-output", has_text=broken).all_inner_texts()
        return [*self.page.evaluate("watch.errors"), *self._page_errors, *views]

    def work_every_widget(self):
        """Use each control of each cell, and return how many were used."""
        with_widgets = self.page.locator(".jupyter-widgets")
        used = 0
        for output in self.panel.locator(".jp-Cell-outputArea", has=with_widgets).all():
            used += self._work(output, CONTROLS)
            used += self._work(output, {FOLDS: self._unfold(output)})
        return used

    def _unfold(self, output):
        def unfold(header, settle):
            _click(header, settle)
            self._work(output, CONTROLS)

        return unfold

    def _work(self, output, actions):
        used = 0
        for selector, use in actions.items():
            controls = output.locator(selector)
            # Counted afresh each time, since one control may add or remove others.
            for index in range(100):
                if index >= controls.count():
                    break
                control = controls.nth(index)
                if control.is_visible() and control.is_enabled():
                    use(control, self.settle)
                    used += 1
        return used


def _click(control, settle):
    control.click()
    settle()


def _choose(select, settle):
    options = select.locator("option")
    for index in reversed(range(min(options.count(), MOST_CHOICES))):
        select.select_option(index=index)
        settle()


def _slide(handle, settle):
    for key in ("ArrowRight", "End", "Home"):
        handle.press(key)
        settle()


def _type(box, settle):
    text = box.input_value()
    for typed in (text[: len(text) // 2] + '("<b>', "", text):
        box.fill(typed)
        box.blur()
        settle()


def _count(box, settle):
    for typed in ("0", "7", box.input_value()):
        box.fill(typed)
        box.blur()
        settle()


FOLDS = ".lm-TabBar-tab, .jupyter-widget-Collapse-header"
CONTROLS = {
    ".jupyter-widgets select": _choose,
    ".jupyter-widgets .noUi-handle": _slide,
    ".jupyter-widgets :is(input[type=checkbox], input[type=radio])": _click,
    ".jupyter-widgets :is(textarea, input[type=text])": _type,
    ".jupyter-widgets input[type=number]": _count,
    "button.jupyter-button:not(.widget-upload)": _click,
}
