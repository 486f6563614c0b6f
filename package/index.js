// safelab for Node and browsers. index.d.ts documents the interface.

import init, * as module from "./module/safelab.js";

const inNode = typeof process === "object" && Boolean(process.versions?.node);
const platform = inNode ? import("./node.js") : import("./browser.js");

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;
/** @type {ReturnType<typeof startPool> | undefined} */
let pool;
let running = 0;

function load() {
  compiled ??= platform.then(async ({ readModule }) => {
    const code = await WebAssembly.compile(await readModule(new URL("module/safelab_bg.wasm", import.meta.url)));
    await init({ module_or_path: code });
    return code;
  });
  return compiled;
}

async function startPool() {
  const [code, { cores, startWorker }] = await Promise.all([load(), platform]);
  /** Ends each run that is under way. @type {Set<(reason: unknown) => void>} */
  const endings = new Set();
  /** @param {unknown} error */
  const fail = (error) => {
    pool = undefined;
    for (const worker of workers) worker.stop();
    for (const end of endings) end(error);
  };
  const lines = Array.from({ length: cores }, () => new MessageChannel());
  const runner = new module.Runner(lines.map((line) => line.port1));
  const workers = lines.map((line) => startWorker(code, line, fail));
  return { runner, workers, endings };
}

/** @param {Iterable<import("./index.js").Input>} files */
async function read(files) {
  const all = Array.from(files);
  const contents = all.map(async (file) =>
    "bytes" in file && ArrayBuffer.isView(file.bytes)
      ? file.bytes
      : new Uint8Array(await /** @type {File} */ (file).arrayBuffer()),
  );
  return { names: all.map((file) => file.name), contents: await Promise.all(contents) };
}

/** @type {typeof import("./index.js").list} */
export async function list() {
  await load();
  return JSON.parse(module.list());
}

/** @type {typeof import("./index.js").run} */
export async function run(link, { files = [], signal, onProgress = () => {} } = {}) {
  pool ??= startPool();
  const [{ runner, workers, endings }, { names, contents }] = await Promise.all([pool, read(files)]);
  signal?.throwIfAborted();
  /** @type {(reason: unknown) => void} */
  let end = () => {};
  const ended = new Promise((resolve) => {
    end = resolve;
  });
  const abort = () => end(signal?.reason);
  endings.add(end);
  signal?.addEventListener("abort", abort);
  running++;
  for (const worker of workers) worker.keepAlive(true);
  try {
    return JSON.parse(await runner.run(link, names, contents, onProgress, ended));
  } finally {
    endings.delete(end);
    signal?.removeEventListener("abort", abort);
    // Idle workers must not keep a script from ending.
    if (--running === 0) for (const worker of workers) worker.keepAlive(false);
  }
}

/** @type {typeof import("./index.js").inspect} */
export async function inspect(files) {
  const [{ names, contents }] = await Promise.all([read(files), load()]);
  return JSON.parse(module.inspect(names, contents));
}
