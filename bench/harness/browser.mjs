// Times the built site and the JavaScript peers in one Chromium, each in a page of its own.

import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { chromium } from "playwright-core";
import { BENCH, ROOT } from "./native.mjs";

const DIST = process.env.DIST ?? join(ROOT, "dist");
const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".mjs": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** The site is under /site/, and this folder at the root. Neither gets the headers that shared memory needs. */
async function respond(request, response) {
  const { pathname } = new URL(request.url, "http://localhost");
  if (pathname === "/") return response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html>");
  const inSite = pathname.match(/^\/site\/(.*)/);
  const path = inSite ? join(DIST, inSite[1] || "index.html") : join(BENCH, pathname);
  const body = await readFile(path).catch(() => undefined);
  response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain" }).end(body);
}

export async function openBrowser() {
  const find = ["-c", 'command -v "$0"', process.env.CHROMIUM ?? "chromium"];
  const browser = await chromium.launch({ executablePath: execFileSync("sh", find, { encoding: "utf8" }).trim() });
  const server = createServer(respond);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const origin = `http://127.0.0.1:${server.address().port}`;
  let site;
  return {
    async timePage(link) {
      if (!site) {
        site = await browser.newPage();
        await site.goto(`${origin}/site/#/`);
        await site.waitForFunction(() => window.safelab?.run);
      }
      return site.evaluate(async (link) => {
        const start = performance.now();
        const { metrics } = await window.safelab.run(link);
        return { seconds: (performance.now() - start) / 1000, metrics };
      }, link);
    },
    /** From choosing a file in the inspector to its scores being on the page. */
    async timeFile(path) {
      const page = await browser.newPage();
      await page.goto(`${origin}/site/#/inspect`);
      await page.waitForSelector("body[data-state=done]");
      await page.evaluate(() => {
        const keep = ({ target }) => Object.assign(window, { files: [...target.files], start: performance.now() });
        addEventListener("change", keep, true);
        new MutationObserver(() => {
          window.end ??= document.querySelector(".score") && performance.now();
        }).observe(document.body, { childList: true, subtree: true });
      });
      await page.getByLabel("Choose files").setInputFiles(path);
      await page.waitForFunction(() => window.end);
      const result = page.evaluate(async () => {
        const { metrics } = await window.safelab.run("inspect", { files: window.files });
        return { seconds: (window.end - window.start) / 1000, metrics };
      });
      return result.finally(() => page.close());
    },
    async timePeer(workload, repeats) {
      const page = await browser.newPage();
      await page.goto(origin);
      const time = async (asked) => (await import("/harness/team.js")).timePeer(...asked);
      return page.evaluate(time, [`/${workload}/browser.js`, repeats]).finally(() => page.close());
    },
    async close() {
      await browser.close();
      server.close().closeAllConnections();
    },
  };
}
