// The page's side of the worker that holds the files. Calls are answered in order.

/** @typedef {(share: number, preview?: Uint8Array) => void} Progress */

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

async function compile() {
  const response = await fetch(new URL("../inspect-worker_bg.wasm", import.meta.url));
  if (!response.ok)
    throw new Error(`The inspector could not be loaded (HTTP ${response.status}). Reload to try again.`);
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Engine {
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  #controller = new AbortController();
  /** @type {{resolve: (value: any) => void, reject: (reason: unknown) => void, progress?: Progress}[]} */
  #calls = [];
  #ready;

  constructor() {
    compiled ??= compile();
    this.#ready = compiled.then((module) => this.#worker.postMessage({ module }));
    this.#worker.onerror = (event) => this.stop(new Error(event.message ?? "The inspector's worker could not start."));
    this.#worker.onmessage = ({ data }) => {
      if ("share" in data) this.#calls[0]?.progress?.(data.share, data.preview);
      else if (data.isFatal) this.stop(new Error(data.error));
      else if ("error" in data) this.#calls.shift()?.reject(new Error(data.error));
      else this.#calls.shift()?.resolve(data.value);
    };
  }

  /** Aborts when the engine stops. */
  get signal() {
    return this.#controller.signal;
  }

  /** @param {"start" | "load" | "answer" | "report"} method @param {unknown[]} values @param {Progress} [progress] */
  async call(method, values, progress) {
    await this.#ready;
    this.signal.throwIfAborted();
    this.#worker.postMessage({ method, values });
    return new Promise((resolve, reject) => this.#calls.push({ resolve, reject, progress }));
  }

  /** Frees the worker's memory, and rejects every call now and later. @param {unknown} reason */
  stop(reason) {
    this.#worker.terminate();
    this.#controller.abort(reason);
    for (const call of this.#calls.splice(0)) call.reject(reason);
  }
}
