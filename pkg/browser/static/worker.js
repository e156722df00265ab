// Starts Pyodide with the site's wheels, then awaits `main()` of the Python module named in the URL.
try {
  const { loadPyodide } = await import("./pyodide/pyodide.mjs");
  const wheels = await (await fetch("wheels.json")).json();
  const pyodide = await loadPyodide({ packages: wheels.map((path) => new URL(path, location).href) });
  await pyodide.pyimport(new URLSearchParams(location.search).get("main")).main();
} catch (error) {
  postMessage({ error: String(error) });
}
