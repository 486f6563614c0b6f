// The inspector: `mount(parent)` shows its page, and `run(link, options)` gives its report.

import { Engine } from "./engine.js";
import { download } from "./export.js";
import { gather } from "./files.js";

/** @param {string} name */
function addStylesheet(name) {
  const link = Object.assign(document.createElement("link"), {
    rel: "stylesheet",
    href: new URL(name, import.meta.url).href,
  });
  document.head.append(link);
  return new Promise((resolve, reject) => Object.assign(link, { onload: resolve, onerror: reject }));
}

/** What crate/inspect-page/src/host.rs expects. */
class Host {
  engine = new Engine();
  isUsed = false;

  /** @param {string} link */
  restart(link) {
    if (this.isUsed) {
      this.engine.stop(new Error("The files were closed"));
      this.engine = new Engine();
    }
    this.isUsed = true;
    return this.engine.call("start", [link]);
  }

  /** @param {string} link @param {import("./files.js").Source} source @param {import("./engine.js").Progress} progress */
  async load(link, source, progress) {
    const { engine } = this;
    await engine.call("load", [link, await gather(source, engine.signal)], progress);
  }

  /** @param {Uint8Array} question */
  answer(question) {
    return this.engine.call("answer", [question]);
  }

  download = download;

  /** @param {string} text */
  async copy(text) {
    try {
      await navigator.clipboard.writeText(text);
      return true;
    } catch {
      return false;
    }
  }

  /** Scrolls to an element unless its top is already well in view. @param {string} id */
  reveal(id) {
    const element = document.getElementById(id);
    if (element && element.getBoundingClientRect().top > 0.7 * innerHeight) element.scrollIntoView();
  }
}

/** @param {HTMLElement} parent */
export async function mount(parent) {
  const host = new Host();
  const page = await import(new URL("../inspect-page.js", import.meta.url).href);
  await Promise.all([page.default(), addStylesheet("page.css"), addStylesheet("blocks.css")]);
  page.mount(parent, host);
}

/**
 * Resolves to the report that `safelab inspect --json` prints. It has a worker of its own, so the page is untouched.
 * @param {string} link
 * @param {{files?: Iterable<File>, signal?: AbortSignal, onProgress?: (share: number) => void}} options
 */
export async function run(link, { files = [], signal, onProgress } = {}) {
  signal?.throwIfAborted();
  const engine = new Engine();
  signal?.addEventListener("abort", () => engine.stop(signal.reason), { signal: engine.signal });
  try {
    await engine.call("start", [link]);
    const url = new URLSearchParams(link.slice(link.indexOf("?", link.indexOf("#")) + 1)).get("url");
    const all = [...(await gather(files, engine.signal)), ...(url ? await gather(url, engine.signal) : [])];
    await engine.call("load", [link, all], (share) => onProgress?.(share));
    const report = JSON.parse(await engine.call("report", [link]));
    onProgress?.(1);
    return report;
  } finally {
    engine.stop(new Error("The run is over"));
  }
}
