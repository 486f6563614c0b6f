// Workers and files in Node. This file is also what each worker runs.

import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { Worker, workerData } from "node:worker_threads";
import { initSync, work } from "./module/safelab.js";

export const cores = Math.min(availableParallelism(), 16);

/** @param {URL} url */
export const readModule = (url) => readFile(url);

/**
 * @param {WebAssembly.Module} module
 * @param {any} line a MessageChannel, whose second port goes to the worker
 * @param {(error: unknown) => void} onError
 */
export function startWorker(module, { port1, port2 }, onError) {
  const options = { workerData: { safelab: { module, port: port2 } }, transferList: [port2], execArgv: [] };
  const worker = new Worker(new URL(import.meta.url), options).on("error", onError);
  /** @param {boolean} alive */
  const keepAlive = (alive) => {
    for (const handle of [worker, port1]) alive ? handle.ref() : handle.unref();
  };
  keepAlive(false);
  return { keepAlive, stop: () => void worker.terminate() };
}

if (workerData?.safelab) {
  initSync({ module: workerData.safelab.module });
  work(workerData.safelab.port);
}
