// Workers and files in a browser.

export const cores = Math.min(navigator.hardwareConcurrency || 2, 4);

/** @param {URL} url */
export const readModule = async (url) => (await fetch(url)).arrayBuffer();

/**
 * @param {WebAssembly.Module} module
 * @param {MessageChannel} line
 * @param {(error: unknown) => void} onError
 */
export function startWorker(module, { port2 }, onError) {
  const worker = new Worker(new URL("browser-worker.js", import.meta.url), { type: "module" });
  worker.onerror = (event) => onError(new Error(event.message ?? "a worker could not be loaded"));
  worker.postMessage(module, [port2]);
  return { keepAlive: (/** @type {boolean} */ _alive) => {}, stop: () => worker.terminate() };
}
