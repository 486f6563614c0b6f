// How each lab feels in Chromium with no GPU: the first figure, a slider's preview, long tasks, bytes and memory.

import { readFileSync } from "node:fs";
import { cli, launch, serve, settled } from "../www/tests/site.js";

const MOVES = 9;
const STROKE_POINTS = 5;

/** Runs in the page before its own code. */
function instrument() {
  window.longest = 0;
  new PerformanceObserver((list) => {
    for (const task of list.getEntries()) window.longest = Math.max(window.longest, task.duration);
  }).observe({ type: "longtask" });
  // A change to moving marks leaves a panel's SVG as it was, but shows in the figure's notes.
  const isRedraw = ({ target }) =>
    (target.closest ? target : target.parentElement)?.closest(".panel > div, .notes")?.textContent;
  /** Resolves with the time of the frame after a panel is next redrawn. */
  window.nextFigure = () =>
    new Promise((resolve) => {
      const observer = new MutationObserver((changes) => {
        if (!changes.some(isRedraw)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now()));
      });
      observer.observe(document, { childList: true, characterData: true, subtree: true });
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

/** Adds a point to a stroke, on a lab that can be drawn on. */
async function paint() {
  const surface = document.querySelector(".surface");
  const [start, figure] = [performance.now(), window.nextFigure()];
  surface.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", shiftKey: true, bubbles: true }));
  return (await figure) - start;
}

async function timeEach(page, action, count) {
  const times = [];
  // Each action interrupts the run that the last one started, as in a drag.
  for (let index = 0; index < count; index++) {
    times.push(Math.round(await page.evaluate(action)));
    await page.waitForTimeout(300);
  }
  times.sort((a, b) => a - b);
  return `${times[count >> 1]}, worst ${times[count - 1]}`;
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
  const loading = await page.evaluate(() => window.longest);
  await page.evaluate(() => Object.assign(window, { longest: 0 }));
  const brush = page.getByRole("button", { name: "Draw data" });
  let strokes = "";
  if (await brush.count()) {
    await brush.click();
    await page.locator(".surface").first().press("Space");
    await settled(page);
    strokes = await timeEach(page, paint, STROKE_POINTS);
  }
  const moves = await timeEach(page, moveSlider, MOVES);
  rows[id] = {
    "first figure (ms)": Math.round(first),
    "slider (ms)": moves,
    "painting (ms)": strokes,
    "task over 50 ms, loading": loading,
    "in use": await page.evaluate(() => window.longest),
    "gzip (kB)": Math.round(bytes / 1000),
    "memory (MB)": memory,
  };
  await browser.close();
  site.close();
}
console.table(rows);
