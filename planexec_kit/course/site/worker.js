// JupyterLite's kernel calls this in place of Pyodide's own loadPyodide, in a worker of its own.
import { loadPyodide as loadPlainPyodide } from "./pyodide.mjs";
import { instance } from "./viz.js";

// Importing IPython would compile its terminal too, which is half of its time and of no use here.
const NO_TERMINAL = `
import sys, types
sys.modules["IPython.terminal.embed"] = types.SimpleNamespace(embed=None)`;
const START = `
from planexec_kit.course.site.in_kernel import start
await start()`;

async function beside(name) {
  return (await fetch(new URL(name, import.meta.url), { cache: "no-cache" })).text();
}

async function shareCompiledModules(FS, { sitePackages }) {
  FS.writeFile(`${sitePackages}/sitecustomize.py`, await beside("compile_once.py"));
  FS.mkdir("/compiled");
  FS.mount(FS.filesystems.IDBFS, { autoPersist: true }, "/compiled");
  await new Promise((done) => FS.syncfs(true, done)); // if this fails, they are compiled again
}

export async function loadPyodide(options) {
  const { port1: page, port2 } = new MessageChannel();
  self.postMessage({ planexecFiles: port2 }, [port2]); // page/files.js answers

  const lock = JSON.parse(await beside("pyodide-lock.json"));
  const [pyodide, graphviz] = await Promise.all([
    loadPlainPyodide({
      ...options,
      lockFileContents: lock,
      packageBaseUrl: options.indexURL,
      packages: Object.keys(lock.packages),
      fsInit: shareCompiledModules,
    }),
    instance(),
  ]);

  pyodide.runPython(NO_TERMINAL);
  pyodide.registerJsModule("planexec_page", {
    svg: (dot) => graphviz.render(dot, { format: "svg" }).output,
    send: (changes) => page.postMessage(changes),
    receive: () =>
      new Promise((resolve) => {
        page.onmessage = ({ data }) => resolve(data);
        page.postMessage("what has changed?");
      }),
  });
  // The kernel runs its last lines of set-up through this, once it has installed itself.
  const run = pyodide.runPythonAsync;
  pyodide.runPythonAsync = async (code) => {
    await run(code);
    if (code.includes("import pyodide_kernel")) await run(START);
  };
  return pyodide;
}
