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

/** @typedef {{method: string, values: unknown[]}} Message */
/** @typedef {{message: Message, resolve?: (value: any) => void, reject?: (reason: unknown) => void, progress?: Progress}} Call */

export class Engine {
  /** @type {Worker | undefined} */
  #worker;
  #controller = new AbortController();
  /** @type {Call[]} */
  #calls = [];
  /** @type {Message[]} The finished calls that made the worker's state. */
  #history = [];
  /** @type {string[]} */
  #crashes = [];
  #ready;

  constructor() {
    compiled ??= compile();
    this.#ready = this.#startWorker();
  }

  async #startWorker() {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    this.#worker = worker;
    worker.onerror = (event) => this.stop(new Error(event.message ?? "The inspector's worker could not start."));
    worker.onmessage = ({ data }) => worker === this.#worker && this.#receive(data);
    worker.postMessage({ module: await compiled, crashes: this.#crashes });
    for (const { message } of this.#calls) worker.postMessage(message);
  }

  /** @param {{share?: number, preview?: Uint8Array, isFatal?: boolean, path?: string, error?: string, value?: unknown}} reply */
  #receive({ share, preview, isFatal, path, error, value }) {
    if (share !== undefined) return this.#calls[0]?.progress?.(share, preview);
    if (isFatal) return this.#recover(path, new Error(error));
    const call = this.#calls.shift();
    if (error !== undefined) return call?.reject?.(new Error(error));
    if (call && ["start", "load"].includes(call.message.method)) this.#history.push(call.message);
    call?.resolve?.(value);
  }

  /**
   * WebAssembly cannot catch a library's panic, so a new worker reads everything again but the file that caused it.
   * @param {string | undefined} path @param {Error} error
   */
  #recover(path, error) {
    if (!path || this.#crashes.includes(path) || this.#calls[0]?.message.method !== "load") return this.stop(error);
    this.#worker?.terminate();
    this.#crashes.push(path);
    this.#calls.unshift(...this.#history.splice(0).map((message) => ({ message })));
    this.#ready = this.#startWorker();
  }

  /** Aborts when the engine stops. */
  get signal() {
    return this.#controller.signal;
  }

  /** @param {"start" | "load" | "answer" | "report"} method @param {unknown[]} values @param {Progress} [progress] */
  async call(method, values, progress) {
    await this.#ready;
    this.signal.throwIfAborted();
    const message = { method, values };
    this.#worker?.postMessage(message);
    return new Promise((resolve, reject) => this.#calls.push({ message, resolve, reject, progress }));
  }

  /** Frees the worker's memory, and rejects every call now and later. @param {unknown} reason */
  stop(reason) {
    this.#worker?.terminate();
    this.#controller.abort(reason);
    for (const call of this.#calls.splice(0)) call.reject?.(reason);
  }
}
