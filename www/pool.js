// Starts a lab's workers: one that coordinates, and one that computes for each core, up to four.

const MOST_WORKERS = 4;

/** @type {Map<string, Promise<WebAssembly.Module>>} */
const compiled = new Map();

/**
 * Compiles a lab's module once for all workers. It goes through bytes, as not every host names their type.
 * @param {string} lab
 */
export function compile(lab) {
  const module =
    compiled.get(lab) ??
    fetch(new URL(`lab-${lab}_bg.wasm`, import.meta.url))
      .then((response) =>
        response.ok ? response.arrayBuffer() : Promise.reject(new Error(`status ${response.status}`)),
      )
      .then(WebAssembly.compile);
  compiled.set(lab, module);
  module.catch(() => compiled.delete(lab));
  return module;
}

/**
 * Returns at once a port to the coordinator, in which messages wait until the workers are up, and a
 * function that ends the workers.
 * @param {string} lab
 * @param {(cause: string) => void} onFailure called once, after every worker has been ended
 */
export function connect(lab, onFailure) {
  // A page may hold many embeds, so each takes one core.
  const embedded = document.body.classList.contains("embedded");
  const count = embedded ? 1 : Math.min(navigator.hardwareConcurrency || 2, MOST_WORKERS);
  const [page, ...lines] = Array.from({ length: count + 1 }, () => new MessageChannel());
  const roles = [[page.port2, ...lines.map((line) => line.port1)], ...lines.map((line) => [line.port2])];
  const workers = roles.map(() => new Worker(new URL("worker.js", import.meta.url), { type: "module" }));

  const stop = () => {
    for (const worker of workers.splice(0)) worker.terminate();
    page.port1.close();
  };
  /** @param {string} cause */
  const fail = (cause) => {
    if (workers.length === 0) return;
    stop();
    onFailure(cause);
  };
  for (const worker of workers) {
    worker.onerror = (event) => {
      event.preventDefault();
      // A failed allocation and a panic end in the same trap.
      const isTrap = /unreachable|memory|allocation/i.test(event.message);
      const exhausted = "they ran out of memory, or met a fault; try fewer seeds or a smaller size";
      fail(isTrap ? exhausted : (event.message ?? "their code could not be downloaded; reload the page"));
    };
  }
  compile(lab).then(
    (module) => {
      for (const [index, worker] of workers.entries()) worker.postMessage({ lab, module }, roles[index]);
    },
    (error) =>
      fail(`their module could not be loaded (${error.message}); if the site has been updated, reload the page`),
  );
  return [page.port1, stop];
}
