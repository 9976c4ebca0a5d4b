// What JupyterLab expects of an extension's bundle, by hand, so that no Node.js need build one.
{
  const here = document.currentScript.src;
  let libraries;
  const library = async (name) => (await Object.values(libraries[name])[0].get())();
  (window._JUPYTERLAB ??= {})["planexec-kit"] = {
    init(shared) {
      libraries = shared;
    },
    async get(file) {
      const plugin = await (await import(new URL(file, here))).plugin(library);
      return () => plugin;
    },
  };
}
