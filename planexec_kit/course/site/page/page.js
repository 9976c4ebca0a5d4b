// What the browser edition adds to JupyterLab: files for the kernel, and ways to keep one's work.
import { download, everything, isFolder, read } from "./files.js";
import * as mends from "./mends.js";
import { zipSync } from "./fflate.js"; // now, since the site may be gone by the time it is needed

const WARNING = // a notification shows 140 characters
  "Your work is saved in this browser only. Clearing the browser's data, or closing a private " +
  "window, loses it. So download it.";
const SITE_GONE =
  "The download has what you saved. It lacks course files that you never changed, since the " +
  "site did not answer.";
const FROM_THE_TOP =
  "When it is marked, each notebook is run from the top. So first try Kernel ▸ Restart Kernel " +
  "and Run All Cells in each exercise, and see that its checks still pass.";
const LET_GO = "was saved and closed here, since you opened it in another of the browser's tabs.";
const LABELS_KEEP_LINES = ".jp-Input-Dialog label { white-space: pre-line; max-width: 32em }";
const NO_INTERRUPT = "A browser cannot interrupt a running cell. Use Kernel ▸ Restart Kernel.";

export async function plugin(library) {
  const { IKernelSpecs } = await library("@jupyterlite/services");
  const { IDocumentManager } = await library("@jupyterlab/docmanager");
  const { Context } = await library("@jupyterlab/docregistry");
  const { IMainMenu } = await library("@jupyterlab/mainmenu");
  const { InputDialog, Notification } = await library("@jupyterlab/apputils");
  const { PageConfig, URLExt } = await library("@jupyterlab/coreutils");
  const { Menu } = await library("@lumino/widgets");
  const complain = (message) => Notification.error(message, { autoClose: false });

  async function activate(app, kernels, documents, menuBar) {
    const { commands, shell } = app;
    const { contents } = app.serviceManager;
    const pathOf = (widget) => widget && documents.contextForWidget(widget)?.path;
    const openDocuments = () =>
      [...shell.widgets("main")].flatMap((widget) => documents.contextForWidget(widget) ?? []);

    // Two of the browser's tabs would save over each other, so the earlier one lets go of the file.
    const otherTabs = new BroadcastChannel(PageConfig.getBaseUrl());
    otherTabs.onmessage = async ({ data: path }) => {
      const document = openDocuments().find((each) => each.path === path);
      if (!document) return;
      if (document.model.dirty) await document.save();
      await documents.closeFile(path);
      Notification.info(`${path} ${LET_GO}`, { autoClose: false });
    };

    async function downloadWork() {
      const { value: name } = await InputDialog.getText({
        title: "Download my work",
        label: `${FROM_THE_TOP}\n\nYour name, which becomes the file's name:`,
        text: localStorage.planexecName ?? "",
      });
      if (name === null) return;
      localStorage.planexecName = name;
      for (const document of openDocuments()) if (document.model.dirty) await document.save();
      const files = (await everything(contents)).filter((item) => !isFolder(item));
      // What the learner has never saved is fetched from the site, which may be out of reach.
      const found = {}, missed = [];
      const add = ({ path }) =>
        read(contents, path).then((bytes) => (found[path] = bytes), () => missed.push(path));
      await Promise.all(files.map(add));
      if (missed.length) Notification.warning(SITE_GONE, { autoClose: false });
      const manifest = new TextEncoder().encode(PageConfig.getOption("manifest"));
      found[PageConfig.getOption("manifestName")] = manifest;
      const zip = new Blob([zipSync(found)]);
      const link = { href: URL.createObjectURL(zip), download: `${name.trim() || "no name"}.zip` };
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
    mends.startKernelsOurWay(kernels, contents, complain);
    mends.oneKernelEach(app.serviceManager.sessions);
    mends.oneSaveAtATime(Context);
    mends.refusePercentSigns(contents);
    mends.saveWithoutWidgets(contents);
    mends.joinPrintedLines(contents);
    commands.commandExecuted.connect((_, { id }) => {
      if (id.endsWith(":interrupt-kernel")) Notification.warning(NO_INTERRUPT, { autoClose: 9000 });
    });
    const style = { textContent: PageConfig.getOption("courseStyle") + LABELS_KEEP_LINES };
    document.head.append(Object.assign(document.createElement("style"), style));

    const asked = new URLSearchParams(location.search).has("path");
    app.restored.then(() => {
      if (!asked) documents.openOrReveal(PageConfig.getOption("startPage"));
      // The address names the open notebook, so that a reload comes back to it.
      const follow = () => {
        const path = pathOf(shell.currentWidget);
        history.replaceState(null, "", `?${new URLSearchParams(path ? { path } : {})}`);
        if (path) otherTabs.postMessage(path);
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
