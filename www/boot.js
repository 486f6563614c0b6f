// Loads the page, and offers `window.safelab` from the first moment.

import { connect, precompile } from "./pool.js";
import init, { run, start } from "./safelab-page.js";

const folder = new URL(".", import.meta.url).href;
const loading = document.getElementById("loading");

precompile();
const manifest = fetch(`${folder}manifest.json`).then((response) => response.json());
const ready = Promise.all([manifest, init()]).then(([labs]) => {
  start(labs, folder, connect);
  loading.remove();
});
ready.catch((error) => {
  loading.textContent = `safelab could not start: ${error.message}. Reload to try again.`;
  document.body.dataset.state = "error";
});

window.safelab = {
  /**
   * Runs a link, and resolves to the report that `safelab run --json` prints.
   * @param {string} link
   * @param {{files?: Iterable<File>, signal?: AbortSignal, onProgress?: (share: number) => void}} options
   */
  async run(link, { files = [], signal, onProgress } = {}) {
    await ready;
    const names = Array.from(files, (file) => file.name);
    const contents = await Promise.all(Array.from(files, async (file) => new Uint8Array(await file.arrayBuffer())));
    return run(String(link), names, contents, signal, onProgress);
  },
};
