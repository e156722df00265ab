// The page's end of the worker: one call at a time, and a new worker after a stop or a crash.
export class Python {
  #worker;
  #pending;

  constructor(onNews, onLost) {
    Object.assign(this, { onNews, onLost });
  }

  call(action, ...args) {
    this.#worker ??= this.#start();
    this.#worker.postMessage([action, ...args]);
    return new Promise((resolve, reject) => (this.#pending = { resolve, reject }));
  }

  stop(reason) {
    this.#worker?.terminate();
    this.#worker = null;
    this.#pending?.reject(new Error(reason));
    this.onLost();
  }

  #start() {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onerror = (event) => this.stop(event.message ?? "The worker did not load. Build the site with scripts/build-web.");
    worker.onmessage = ({ data }) => {
      if (data.lost) this.stop(data.error);
      else if (data.error) this.#pending.reject(new Error(data.error));
      else if (data.result) this.#pending.resolve(data.result);
      else this.onNews(data);
    };
    return worker;
  }
}
