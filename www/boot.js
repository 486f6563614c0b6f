// Loads the page, and offers `window.safelab` from the first moment.

import { compile, connect } from "./pool.js";
import init, { run, start } from "./safelab-page.js";

const folder = new URL(".", import.meta.url).href;
const loading = document.getElementById("loading");

// The lab in the address is fetched beside the page, not after it.
const opening = location.hash.match(/^#\/?([\w-]+)/)?.[1] ?? "";
if (document.body.dataset.labs?.split(" ").includes(opening)) compile(opening);

const manifest = fetch(`${folder}manifest.bin`).then((response) => response.arrayBuffer());
const ready = Promise.all([manifest, init()]).then(([labs]) => {
  start(new Uint8Array(labs), folder, connect);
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
