// Runs crate/inspect-worker. Files are read synchronously and in slices, which only a worker may do.

const reader = new /** @type {any} */ (self).FileReaderSync();
const loading = import(new URL("../inspect-worker.js", import.meta.url).href);
/** @type {any} */
let inspector;
/** The file that was read last, to name if the module crashes. */
let lastPath = "";
/** @type {any} */
let lastSlice;
let queue = Promise.resolve();

/** @param {import("./files.js").Named} named */
function readable({ path, file }) {
  /** @param {number} start @param {number} end */
  const read = (start, end) => {
    lastPath = path;
    // The module has copied the last slice. Left to the garbage collector, slices pile up for a whole load.
    lastSlice?.transfer?.(0);
    lastSlice = reader.readAsArrayBuffer(file.slice(start, end));
    return new Uint8Array(lastSlice);
  };
  return { path, size: file.size, read };
}

/** @param {{module?: WebAssembly.Module, method?: string, values: any[]}} message */
async function handle({ module, method = "", values }) {
  const { default: init, Inspector } = await loading;
  if (module) {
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
  postMessage({ isFatal, error: isFatal && lastPath ? crash : error.message });
}

self.onmessage = ({ data }) => {
  queue = queue.then(() => handle(data)).catch(fail);
};
