// Small files that outlast a visit. Unlike localStorage, the Cache API is open to workers.
({
  cacheName: "onnx-wgsl-tuning",

  // An adapter hides its driver here, but the browser's version names the shader compiler.
  key: (name) => `https://onnx-wgsl.invalid/${encodeURIComponent(navigator.userAgent)}/${name}`,

  async recall(name) {
    try {
      const response = await caches.match(this.key(name), { cacheName: this.cacheName });
      return response && new Uint8Array(await response.arrayBuffer());
    } catch {
      return undefined; // a page that may not store anything has stored nothing
    }
  },

  async remember(name, data) {
    await (await caches.open(this.cacheName)).put(this.key(name), new Response(data));
  },
});
