// What the browser edition adds to JupyterLab: files for the kernel, and ways to keep one's work.
import { download, everything, isFolder, read, serve } from "./files.js";
import { zipSync } from "./fflate.js"; // now, since the site may be gone by the time it is needed

const WARNING = // a notification shows 140 characters
  "Your work is saved in this browser only. Clearing the browser's data, or closing a private " +
  "window, loses it. So download it.";
const SITE_GONE =
  "The download has what you saved. It lacks course files that you never changed, since the " +
  "site did not answer.";
const NO_PYTHON = "Python did not start. Check the connection and reload, in a recent browser.";
const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";

export async function plugin(library) {
  const { IKernelSpecs } = await library("@jupyterlite/services");
  const { IDocumentManager } = await library("@jupyterlab/docmanager");
  const { IMainMenu } = await library("@jupyterlab/mainmenu");
  const { InputDialog, Notification } = await library("@jupyterlab/apputils");
  const { PageConfig, URLExt } = await library("@jupyterlab/coreutils");
  const { Menu } = await library("@lumino/widgets");
  const complain = (message) => Notification.error(message, { autoClose: false });

  async function activate(app, kernels, documents, menuBar) {
    const { commands, shell } = app;
    const { contents } = app.serviceManager;
    const pathOf = (widget) => widget && documents.contextForWidget(widget)?.path;

    async function downloadWork() {
      const { value: name } = await InputDialog.getText({
        title: "Download my work",
        label: "Your name, which becomes the file's name:",
        required: true,
      });
      if (!name?.trim()) return;
      const open = [...shell.widgets("main")].map((widget) => documents.contextForWidget(widget));
      for (const document of open) if (document?.model.dirty) await document.save();
      const files = (await everything(contents)).filter((item) => !isFolder(item));
      // What the learner has never saved is fetched from the site, which may be out of reach.
      const found = {}, missed = [];
      const add = ({ path }) =>
        read(contents, path).then((bytes) => (found[path] = bytes), () => missed.push(path));
      await Promise.all(files.map(add));
      if (missed.length) Notification.warning(SITE_GONE, { autoClose: false });
      const zip = new Blob([zipSync(found)]);
      const link = { href: URL.createObjectURL(zip), download: `${name.trim()}.zip` };
      Object.assign(document.createElement("a"), link).click();
    }

    async function cleanCopy() {
      const path = pathOf(shell.currentWidget).replace(/(\.fresh(-\d+)?)?\.ipynb$/, "");
      const address = URLExt.join(PageConfig.getBaseUrl(), "files", URLExt.encodeParts(path));
      const content = await new Response(await download(`${address}.ipynb`)).json();
      const taken = new Set((await everything(contents)).map((item) => item.path));
      let copy = `${path}.fresh.ipynb`;
      for (let number = 2; taken.has(copy); number++) copy = `${path}.fresh-${number}.ipynb`;
      await contents.save(copy, { type: "notebook", format: "json", content });
      documents.openOrReveal(copy);
    }

    const menu = new Menu({ commands });
    menu.title.label = "My work";
    function offer(command, label, action, isEnabled) {
      const execute = () => action().catch((error) => complain(`${label}: ${error.message}`));
      commands.addCommand(command, { label, execute, isEnabled });
      menu.addItem({ command });
    }
    const isNotebook = () => Boolean(pathOf(shell.currentWidget)?.endsWith(".ipynb"));
    offer("planexec:download", "Download my work", downloadWork);
    offer("planexec:fresh", "Get a clean copy of this notebook", cleanCopy, isNotebook);
    offer("planexec:read", "Read and search the course", async () => open("../../index.html"));
    menuBar.addMenu(menu, true, { rank: 2000 });

    await app.activatePlugin("@jupyterlite/pyodide-kernel-extension:kernel");
    startKernelsOurWay(kernels, contents, complain);
    refusePercentSigns(contents);
    oneKernelEach(app.serviceManager.sessions);
    saveWithoutWidgets(contents);
    const style = { textContent: PageConfig.getOption("courseStyle") };
    document.head.append(Object.assign(document.createElement("style"), style));

    const asked = new URLSearchParams(location.search).has("path");
    app.restored.then(() => {
      if (!asked) documents.openOrReveal(PageConfig.getOption("startPage"));
      // The address names the open notebook, so that a reload comes back to it.
      const follow = () => {
        const path = pathOf(shell.currentWidget);
        if (path) history.replaceState(null, "", `?${new URLSearchParams({ path })}`);
      };
      shell.currentPathChanged.connect(follow);
      follow();
      const actions = [{ label: "Download", callback: () => commands.execute("planexec:download") }];
      Notification.info(WARNING, { autoClose: 20_000, actions });
    });
  }

  const requires = [IKernelSpecs, IDocumentManager, IMainMenu];
  return { id: "planexec-kit:page", autoStart: true, requires, activate };
}

function startKernelsOurWay(kernels, contents, complain) {
  const create = kernels.factories.get("python");
  async function start() {
    const kernel = await create({ name: "python", location: "" });
    const folder = new Promise((resolve) => (kernel.workIn = resolve));
    kernel._worker.addEventListener("message", ({ data }) => {
      if (data?.planexecFiles) serve(data.planexecFiles, contents, folder, complain);
    });
    // JupyterLite would only go on showing that it is starting.
    kernel.ready.catch((why) => {
      if (!kernel.isDisposed) complain(`${NO_PYTHON} ${why.trim().split("\n").pop()}`);
    });
    return kernel;
  }

  // The first one starts while the page is still being drawn, and is told later whose it is.
  const early = [start()];
  kernels.factories.set("python", async ({ id, location, sendMessage }) => {
    const kernel = await (early.pop() ?? start());
    kernel.workIn(location);
    return Object.assign(kernel, { _id: id, _location: location, _sendMessage: sendMessage });
  });
}

/** JupyterLite would store such a file, and then fail to open, rename or delete it. */
function refusePercentSigns(contents) {
  for (const [method, newName] of [["save", 0], ["rename", 1]]) {
    const plain = contents[method].bind(contents);
    contents[method] = async (...given) => {
      if (given[newName].includes("%")) throw new Error("A name cannot hold a % here.");
      return plain(...given);
    };
  }
}

/** JupyterLite shares a kernel between notebooks of one name, such as an exercise and its solution. */
function oneKernelEach(sessions) {
  const startNew = sessions.startNew.bind(sessions);
  sessions.startNew = (options, ...rest) => startNew({ ...options, name: options.path }, ...rest);
}

/** As course/saving.py does on a server: a widget's id means nothing to the next kernel. */
function saveWithoutWidgets(contents) {
  const save = contents.save.bind(contents);
  contents.save = (path, model) => {
    if (model?.type !== "notebook" || model.content.metadata?.widgets) return save(path, model);
    const content = structuredClone(model.content);
    for (const { data } of content.cells?.flatMap((cell) => cell.outputs ?? []) ?? []) {
      if (!data?.[WIDGET_VIEW]) continue;
      delete data[WIDGET_VIEW];
      if (/^\w+\(/.test(data["text/plain"])) data["text/plain"] = "A widget (run this cell to use it)";
    }
    return save(path, { ...model, content });
  };
}
