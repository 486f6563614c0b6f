// Starts a page module: one that shows labs, and needs their manifest and a way to start workers.

import * as host from "./host.js";

const folder = new URL(".", import.meta.url).href;
const loading = new Map();

/**
 * @param {string} name
 * @param {string} [lab]
 */
async function load(name, lab) {
  const manifest = host.manifest(lab);
  const module = fetch(`${folder}${name}_bg.wasm`);
  const page = await import(`./${name}.js`);
  await page.default({ module_or_path: module });
  page.start(await manifest, folder, host);
  return page;
}

/**
 * @param {string} name
 * @param {string} [lab] The lab that the page opens on. The others are declared only when they are needed.
 */
export function loadPage(name, lab) {
  if (!loading.has(name)) loading.set(name, load(name, lab));
  return loading.get(name);
}
