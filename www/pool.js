// Starts the workers: one that coordinates, and one that computes for each core, up to four.

const MOST_WORKERS = 4;

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/** Compiles the compute module once for all workers. Bytes are used, as not every host names their type. */
export function precompile() {
  if (!compiled) {
    compiled = fetch(new URL("safelab-worker_bg.wasm", import.meta.url))
      .then((response) => (response.ok ? response.arrayBuffer() : Promise.reject(new Error(response.statusText))))
      .then(WebAssembly.compile);
    compiled.catch(() => {
      compiled = undefined;
    });
  }
  return compiled;
}

/**
 * Returns a port to the coordinator at once; messages wait in it until the workers are up.
 * @param {(cause: string) => void} onFailure called once, after every worker has been ended
 */
export function connect(onFailure) {
  const count = Math.min(navigator.hardwareConcurrency || 2, MOST_WORKERS);
  const [page, ...lines] = Array.from({ length: count + 1 }, () => new MessageChannel());
  const roles = [[page.port2, ...lines.map((line) => line.port1)], ...lines.map((line) => [line.port2])];
  const workers = roles.map(() => new Worker(new URL("worker.js", import.meta.url), { type: "module" }));

  /** @param {string} cause */
  const fail = (cause) => {
    if (workers.length === 0) return;
    for (const worker of workers.splice(0)) worker.terminate();
    page.port1.close();
    onFailure(cause);
  };
  for (const worker of workers) {
    worker.onerror = (event) => fail(event.message ?? "their code could not be downloaded; reload the page");
  }
  precompile().then(
    (module) => {
      for (const [index, worker] of workers.entries()) worker.postMessage(module, roles[index]);
    },
    (error) => fail(`their module could not be loaded (${error.message}); reload the page`),
  );
  return page.port1;
}
