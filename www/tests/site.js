// Serves the built site under a nested path with no special headers, and opens it in real browsers.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const DIST = process.env.DIST ?? join(ROOT, "dist");
export const SAFELAB = join(ROOT, "target/release/safelab");
const PREFIX = "/some/nested/path/";
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** `served` maps each path that was asked for to its bytes. `alter` may change or withhold a file. */
export async function serve(alter = (_path, body) => body, headers = {}) {
  const served = new Map();
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const path = pathname.startsWith(PREFIX) ? pathname.slice(PREFIX.length) || "index.html" : "missing";
    const body = alter(path, await readFile(join(DIST, path)).catch(() => undefined));
    if (!body) return response.writeHead(404).end();
    served.set(path, body);
    response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "text/plain", ...headers }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}${PREFIX}`,
    served,
    compressedBytes: () => [...served.values()].reduce((sum, body) => sum + gzipSync(body).length, 0),
    close: () => server.close().closeAllConnections(),
  };
}

export function findProgram(name) {
  return execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
}

/** With `gpu`, Chromium has a software WebGPU adapter; without it, none. */
export function launch({ gpu = false, flags = [] } = {}) {
  const executablePath = findProgram(process.env.CHROMIUM ?? "chromium");
  return chromium.launch({ executablePath, args: gpu ? ["--enable-unsafe-webgpu", ...flags] : flags });
}

/**
 * The largest tab's process, which holds its workers too: its share of memory now, and its peak resident size.
 * Linux only.
 */
export async function megabytes(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const tabs = processInfo.filter(({ type }) => type === "renderer" && process.platform === "linux");
  const largest = (file, key) => {
    const read = ({ id }) => readFileSync(`/proc/${id}/${file}`, "utf8").match(`\n${key}:\\s+(\\d+)`)?.[1] ?? 0;
    return Math.round(Math.max(0, ...tabs.map(read)) / 1000);
  };
  return { now: largest("smaps_rollup", "Pss"), peak: largest("status", "VmHWM") };
}

/** Opens a URL in a fresh profile. The page's `faults` collects its errors, and any request to another host. */
export async function open(browser, url, options = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: { width: 1360, height: 900 }, permissions, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 120_000));
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && page.faults.push(message.text()));
  context.on(
    "request",
    (request) => new URL(request.url()).origin !== new URL(url).origin && page.faults.push(request.url()),
  );
  await page.goto(url);
  return page;
}

/** Waits until the page has stopped running, and gives its state. */
export async function settled(page) {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  await page.waitForSelector("body:not([data-state=running])");
  return page.getAttribute("body", "data-state");
}

export function run(page, link) {
  return page.evaluate((link) => window.safelab.run(link), link);
}

export async function copyLink(page) {
  await page.getByRole("button", { name: /Copy link|Copied/ }).click();
  await page.getByRole("button", { name: "Copied" }).waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Runs the native command with `--json`. */
export function cli(...words) {
  const options = { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" };
  return JSON.parse(execFileSync(SAFELAB, [...words, "--json"], options));
}
