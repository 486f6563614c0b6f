// Starts a page module: one that shows labs, and needs their manifest and a way to start workers.

import * as host from "./host.js";

const folder = new URL(".", import.meta.url).href;
const loading = new Map();

/** @param {string} name */
async function load(name) {
  const manifest = fetch(`${folder}manifest.bin`).then((response) => response.arrayBuffer());
  const module = fetch(`${folder}${name}_bg.wasm`);
  const page = await import(`./${name}.js`);
  await page.default({ module_or_path: module });
  page.start(new Uint8Array(await manifest), folder, host);
  return page;
}

/** @param {string} name */
export function loadPage(name) {
  if (!loading.has(name)) loading.set(name, load(name));
  return loading.get(name);
}
