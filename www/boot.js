// Loads the part of the site that the address names, and offers `window.safelab` from the first moment.

import { compile } from "./pool.js";
import { loadPage } from "./start.js";

const CLASS_SECTIONS = ["lessons", "lesson", "write", "mark", "claims", "speed", "sweep", "present", "embed"];
/** Offline caching waits for this long a pause, so that it never competes with a run. */
const IDLE_MS = 5000;

/** The first word of the route. */
const section = () => location.hash.match(/^#\/?([\w-]+)/)?.[1] ?? "";

/** Each part is a module of its own, so that a lab does not wait for code that it never uses. */
function part() {
  if (section() === "inspect") return "inspect";
  if (CLASS_SECTIONS.includes(section())) return "class";
  return /[?&]view\.embed=/.test(location.hash) ? location.hash : "labs";
}

const opened = part();
const parent = /** @type {HTMLElement} */ (document.getElementById("app"));

function followAddress() {
  if (part() !== opened) return location.reload();
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${section()}` ? "page" : null;
  }
}

let idleTimer = 0;

function keepOfflineWhenIdle() {
  clearTimeout(idleTimer);
  idleTimer = setTimeout(async () => {
    if (document.body.dataset.state === "running") return keepOfflineWhenIdle();
    try {
      await navigator.serviceWorker.register("offline.js");
    } catch {
      // Where storage is blocked, the site simply needs the network.
    }
  }, IDLE_MS);
}

new MutationObserver(() => idleTimer && keepOfflineWhenIdle()).observe(document.body, {
  attributeFilter: ["data-state"],
});

async function show() {
  document.body.classList.toggle("framed", window.name === "framed");
  const embedded = opened.startsWith("#");
  if (embedded || opened === "class") import("./fit.js").then(({ keepFitted }) => keepFitted(parent));
  if (embedded) await (await import("./embed.js")).prepare(parent);
  else keepOfflineWhenIdle();
  // The lab in the address is fetched beside the page, not after it.
  const lab = document.body.dataset.labs?.split(" ").find((id) => id === section());
  const isHeavy = (/** @type {string} */ pair) => document.body.dataset.heavy?.split(" ").includes(`${lab}?${pair}`);
  if (lab) compile(location.hash.split(/[?&]/).some(isHeavy) ? `${lab}-full` : lab);
  const { mount } = await (opened === "inspect"
    ? import("./inspect/main.js")
    : loadPage(opened === "class" ? "class" : "safelab-page", lab));
  parent.replaceChildren();
  await mount(parent);
}

/**
 * Clears the page, since nothing on it can be trusted to be current.
 * @param {string} message
 */
function giveUp(message) {
  const textContent = `${message} Reload to try again: the address holds your settings.`;
  parent.replaceChildren(Object.assign(document.createElement("p"), { id: "loading", role: "alert", textContent }));
  document.body.dataset.state = "error";
}

/** @param {unknown} error */
function stopOnTrap(error) {
  if (error instanceof WebAssembly.RuntimeError) giveUp("The page ran out of memory, or met a fault.");
}

addEventListener("error", (event) => stopOnTrap(event.error));
addEventListener("unhandledrejection", (event) => stopOnTrap(event.reason));
addEventListener("hashchange", followAddress);
followAddress();
show().catch((error) => giveUp(`safelab could not start: ${error.message}.`));

Object.assign(window, {
  safelab: {
    /**
     * Runs a link, and resolves to the report that `safelab run --json` prints.
     * @param {string} link
     * @param {{files?: Iterable<File>, signal?: AbortSignal, onProgress?: (share: number) => void}} options
     */
    async run(link, { files = [], signal, onProgress } = {}) {
      if (/^([^#]*#)?\/?inspect\b/.test(link)) {
        return (await import("./inspect/main.js")).run(link, { files, signal, onProgress });
      }
      const { run } = await loadPage(opened === "class" ? "class" : "safelab-page");
      keepOfflineWhenIdle();
      const names = Array.from(files, (file) => file.name);
      const contents = await Promise.all(Array.from(files, async (file) => new Uint8Array(await file.arrayBuffer())));
      return run(String(link), names, contents, signal, onProgress);
    },
  },
});
