// The plumbing that the page's Rust code calls: see crate/page/src/host.rs.

export { connect } from "./pool.js";

/** @param {string} [lab] The only lab to declare. */
export async function manifest(lab) {
  const response = await fetch(new URL(lab ? `manifest-${lab}.bin` : "manifest.bin", import.meta.url));
  if (!response.ok) throw new Error(`the manifest could not be downloaded (status ${response.status})`);
  return new Uint8Array(await response.arrayBuffer());
}

/**
 * @param {string} name
 * @param {string} type
 * @param {BlobPart} content
 */
export function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Some browsers read the blob only after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {string} name
 * @param {string} svg
 * @param {string} link
 */
export async function downloadPng(name, svg, link) {
  const { toPng } = await import("./png.js");
  download(name, "image/png", await toPng(svg, link));
}

/** See crate/files-page. */
async function files() {
  const module = await import(new URL("files.js", import.meta.url).href);
  await module.default();
  return module;
}

/** @type {(checkpoints: File[], layer: string) => Promise<Uint8Array[]>} */
export const excerpts = async (checkpoints, layer) => (await files()).excerpts(checkpoints, layer);

/** @param {File} file */
export const openSaved = async (file) => (await files()).open_saved(file);

/** @type {(name: string, link: string, names: string[], contents: Uint8Array[]) => Promise<void>} */
export async function save(name, link, names, contents) {
  try {
    download(name, "application/json", (await files()).write_saved(link, names, contents));
  } catch (error) {
    alert(`The experiment could not be saved: ${error}`);
  }
}

/**
 * Only a secure page has a clipboard, and a frame may be denied it.
 * @param {string} text
 */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

export const describeMachine = async () => (await import("./machine.js")).describe();

/**
 * A host that keeps its releases lists them in releases.json: see docs/host.md.
 * @param {string} lab
 * @param {number} revision
 */
export function findRelease(lab, revision) {
  return fetch("releases.json")
    .then((response) => response.json())
    .then((releases) => releases[`${lab}-${revision}`])
    .catch(() => undefined);
}
