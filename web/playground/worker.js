// Starts Python, and then calls the functions of actions.py for the page.
async function start() {
  const site = new URL("..", location);
  const get = (path) => fetch(new URL(path, site));
  const [wheels, total] = await Promise.all(["wheels.json", "playground/size.json"].map(async (path) => (await get(path)).json()));

  // Pyodide reports no progress, so its downloads are counted as they pass.
  let done = 0;
  const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
  const count = ({ length }) => {
    done += length;
    if (done < total) postMessage({ state: `Loading Python: ${megabytes(done)} of ${megabytes(total)} MB`, share: done / total });
    else postMessage({ state: "Starting Python…" });
  };
  const plainFetch = fetch;
  globalThis.fetch = async (...request) => {
    const response = await plainFetch(...request);
    response.clone().body?.pipeTo(new WritableStream({ write: count })).catch(() => {}); // The reader reports failures.
    return response;
  };
  const { loadPyodide } = await import(new URL("pyodide/pyodide.mjs", site));
  const pyodide = await loadPyodide({ packages: wheels.map((path) => new URL(path, site).href) });
  globalThis.fetch = plainFetch;

  pyodide.FS.writeFile("actions.py", await (await get("playground/actions.py")).text());
  return pyodide.pyimport("actions");
}

const started = start();
onmessage = ({ data }) =>
  started
    .then((actions) => actions.answer(data))
    .catch((error) => postMessage({ error: `Python stopped: ${error.message ?? error}`, lost: true }));
