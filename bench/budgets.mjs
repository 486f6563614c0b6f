// How each lab feels in Chromium with no GPU: the first figure, a slider's preview, long tasks, bytes and memory.

import { readFileSync } from "node:fs";
import { cli, launch, serve, settled } from "../www/tests/site.js";

const MOVES = 9;

/** Runs in the page before its own code. */
function instrument() {
  window.longest = 0;
  new PerformanceObserver((list) => {
    for (const task of list.getEntries()) window.longest = Math.max(window.longest, task.duration);
  }).observe({ type: "longtask" });
  /** Resolves with the time of the frame after a panel is next redrawn. */
  window.nextFigure = () =>
    new Promise((resolve) => {
      const observer = new MutationObserver((changes) => {
        if (!changes.some(({ target }) => target.matches?.(".panel > div") && target.firstChild)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now()));
      });
      observer.observe(document, { childList: true, subtree: true });
    });
  window.firstFigure = window.nextFigure();
}

async function moveSlider() {
  const slider = document.querySelector("aside .setting:not([hidden]) input[type=range]");
  const [start, figure] = [performance.now(), window.nextFigure()];
  slider.stepUp();
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  return (await figure) - start;
}

/** The tab's process, which holds its workers too. Linux only. */
async function megabytes(browser) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const tabs = processInfo.filter(({ type }) => type === "renderer");
  const kilobytes = ({ id }) => Number(readFileSync(`/proc/${id}/smaps_rollup`, "utf8").match(/^Pss:\s+(\d+)/m)[1]);
  return process.platform === "linux" ? Math.round(Math.max(...tabs.map(kilobytes)) / 1000) : undefined;
}

const rows = {};
for (const { id } of cli("list")) {
  const [site, browser] = await Promise.all([serve(), launch()]);
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  await page.addInitScript(instrument);
  await page.goto(`${site.url}#/${id}`);
  const first = await page.evaluate(() => window.firstFigure);
  const bytes = site.compressedBytes();
  await settled(page);
  const memory = await megabytes(browser);
  const moves = [];
  // Each move interrupts the run that the last one started, as in a drag.
  for (let move = 0; move < MOVES; move++) {
    moves.push(await page.evaluate(moveSlider));
    await page.waitForTimeout(300);
  }
  moves.sort((a, b) => a - b);
  rows[id] = {
    "first figure (ms)": Math.round(first),
    "preview, median (ms)": Math.round(moves[MOVES >> 1]),
    "worst (ms)": Math.round(moves[MOVES - 1]),
    "longest task over 50 (ms)": await page.evaluate(() => window.longest),
    "gzip (kB)": Math.round(bytes / 1000),
    "memory (MB)": memory,
  };
  await browser.close();
  site.close();
}
console.table(rows);
