// A worker's entry point. It coordinates if it is given ports to other workers, and computes otherwise.

import init, { coordinate, work } from "./safelab-worker.js";

// Thrown again, a rejection reaches the page as this worker's error.
self.onunhandledrejection = (event) => {
  throw event.reason;
};

self.onmessage = async ({ data: module, ports: [port, ...workers] }) => {
  await init({ module_or_path: module });
  if (workers.length > 0) coordinate(port, workers);
  else work(port);
};
