// Runs crate/inspect-worker. Files are read synchronously and in slices, which only a worker may do.

const LARGE_READ_BYTES = 1 << 20;

const reader = new /** @type {any} */ (self).FileReaderSync();
const loading = import(new URL("../inspect-worker.js", import.meta.url).href);
/** @type {any} */
let inspector;
/** The file that was read last, to name if the module crashes. */
let lastPath = "";
/** @type {string[]} Files that crashed an earlier worker, and are refused without being read. */
let damaged = [];
let queue = Promise.resolve();

/**
 * Chromium keeps each read's buffers until a full garbage collection, and undercounts them, so a long load
 * would hold most of its file. An array that is never touched takes no memory but does count.
 */
function hastenCollection() {
  return new ArrayBuffer(32 << 20);
}

/** @param {import("./files.js").Named} named */
function readable({ path, file }) {
  /** @param {number} start @param {number} end */
  const read = (start, end) => {
    if (damaged.includes(path)) throw "it is damaged, or needs more memory than the browser allows";
    lastPath = path;
    if (end - start >= LARGE_READ_BYTES) hastenCollection();
    return new Uint8Array(reader.readAsArrayBuffer(file.slice(start, end)));
  };
  return { path, size: file.size, read };
}

/** @param {{module?: WebAssembly.Module, crashes?: string[], method?: string, values: any[]}} message */
async function handle({ module, crashes = [], method = "", values }) {
  const { default: init, Inspector } = await loading;
  if (module) {
    damaged = crashes;
    await init({ module_or_path: module });
    inspector = new Inspector("inspect");
    return;
  }
  let value;
  if (method === "start") {
    inspector = new Inspector(values[0]);
  } else if (method === "load") {
    /** @type {import("./engine.js").Progress} */
    const progress = (share, preview) => postMessage({ share, preview });
    inspector.load(values[0], values[1].map(readable), progress);
  } else {
    value = inspector[method](...values);
  }
  postMessage({ value });
}

/** @param {Error} error */
function fail(error) {
  const isFatal = error instanceof WebAssembly.RuntimeError || !inspector;
  const crash = `${lastPath}: the inspector stopped (${error.message}). The file is damaged, or needs too much memory.`;
  postMessage({ isFatal, path: lastPath, error: isFatal && lastPath ? crash : error.message });
}

self.onmessage = ({ data }) => {
  queue = queue.then(() => handle(data)).catch(fail);
};
