// Fetches a file with progress, and keeps it for later visits for as long as the server says that it is current.
async (url, report) => {
  const version = (response) => response.headers.get("ETag") ?? response.headers.get("Last-Modified");
  const cache = await globalThis.caches?.open("onnx-wgsl").catch(() => null);

  let response = await cache?.match(url);
  if (response) {
    const now = await fetch(url, { method: "HEAD", cache: "no-store" }).catch(() => null); // null when offline
    if (now && !(now.ok && version(now) === version(response))) response = null;
  }
  const fresh = !response;
  response ??= await fetch(url, { cache: "no-store" });
  if (!response.ok) throw new Error(`HTTP Error ${response.status}: ${response.statusText}`);

  const total = response.headers.has("Content-Encoding") ? 0 : Number(response.headers.get("Content-Length"));
  const pieces = [];
  let done = 0;
  for (const reader = response.body.getReader(); ; ) {
    const { value } = await reader.read();
    if (!value) break;
    pieces.push(value);
    report((done += value.length), total);
  }

  const data = new Uint8Array(done);
  pieces.reduce((offset, piece) => (data.set(piece, offset), offset + piece.length), 0);
  if (fresh && version(response)) {
    const headers = { ETag: version(response), "Content-Length": done };
    await cache?.put(url, new Response(data, { headers })).catch(() => cache.delete(url)); // over the quota
  } else if (fresh) {
    await cache?.delete(url); // or an older version would come back when offline
  }
  return data;
};
