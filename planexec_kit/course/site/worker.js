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

export async function loadPyodide(options) {
  const { port1: page, port2 } = new MessageChannel();
  self.postMessage({ planexecFiles: port2 }, [port2]); // page/files.js answers

  const list = await fetch(new URL("pyodide-lock.json", import.meta.url), { cache: "no-cache" });
  const lock = await list.json();
  const [pyodide, graphviz] = await Promise.all([
    loadPlainPyodide({
      ...options,
      lockFileContents: lock,
      packageBaseUrl: options.indexURL,
      packages: Object.keys(lock.packages),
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
