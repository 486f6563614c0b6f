// Turns a drop, a choice of files or a URL into files with their paths.

/** @typedef {{path: string, file: Blob}} Named */
/** @typedef {string | DataTransfer | Iterable<File>} Source */

/** @param {FileSystemEntry} entry @returns {Promise<Named[]>} */
async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [{ path: entry.fullPath, file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const children = [];
  // A folder is listed in batches, until one is empty.
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return (await Promise.all(children.map(walk))).flat();
    children.push(...batch);
  }
}

/** @param {string} address @param {AbortSignal} signal @returns {Promise<Named>} */
async function fetchFile(address, signal) {
  const url = new URL(address, location.href);
  if (!["http:", "https:"].includes(url.protocol))
    throw new Error(`url is "${address}", but it must start with https://`);
  const response = await fetch(url, { signal, credentials: "omit", referrerPolicy: "no-referrer" }).catch(() => {
    signal.throwIfAborted();
    throw new Error(
      `${url} could not be fetched. Its host may not allow other sites to read it: download it and drop it here.`,
    );
  });
  if (!response.ok) throw new Error(`${url} could not be fetched: HTTP ${response.status}`);
  return { path: url.pathname.split("/").pop() || url.host, file: await response.blob() };
}

/** @param {Source} source @param {AbortSignal} signal @returns {Promise<Named[]>} */
export async function gather(source, signal) {
  if (typeof source === "string") return [await fetchFile(source, signal)];
  if (!(source instanceof DataTransfer)) {
    return Array.from(source, (file) => ({ path: file.webkitRelativePath || file.name, file }));
  }
  const entries = Array.from(source.items, (item) => item.webkitGetAsEntry()).filter((entry) => entry !== null);
  return entries.length > 0 ? (await Promise.all(entries.map(walk))).flat() : gather(source.files, signal);
}
