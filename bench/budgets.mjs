// How each lab feels in Chromium with no GPU: the first figure, a slider's preview, long tasks, bytes and memory.

import { cli, launch, megabytes, serve, settled } from "../www/tests/site.js";

const MOVES = 5;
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
  /** Resolves with the time of the first frame that shows the progress bar. */
  window.nextProgress = async () => {
    const frame = () => new Promise(requestAnimationFrame);
    do await frame();
    while (document.querySelector(".standing progress").hidden);
    return performance.now();
  };
}

async function moveSlider(orProgress) {
  const slider = document.querySelector("aside .setting:not([hidden]) input[type=range]");
  const [start, figure] = [performance.now(), window.nextFigure()];
  if (slider.value === slider.max) slider.value = slider.min;
  else slider.stepUp();
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  return (await (orProgress ? Promise.race([figure, window.nextProgress()]) : figure)) - start;
}

/** Adds a point to a stroke, on a lab that can be drawn on. */
async function paint() {
  const surface = document.querySelector(".surface");
  const [start, figure] = [performance.now(), window.nextFigure()];
  surface.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", shiftKey: true, bubbles: true }));
  return (await figure) - start;
}

async function timeEach(page, action, count, argument) {
  const times = [];
  // Each action interrupts the run that the last one started, as in a drag.
  for (let index = 0; index < count; index++) {
    times.push(Math.round(await page.evaluate(action, argument)));
    await page.waitForTimeout(300);
  }
  times.sort((a, b) => a - b);
  return count === 1 ? times[0] : `${times[count >> 1]}, worst ${times[count - 1]}`;
}

const rows = {};
const asked = process.argv.slice(2);
for (const { id } of cli("list").filter((lab) => asked.length === 0 || asked.includes(lab.id))) {
  const [site, browser] = await Promise.all([serve(), launch()]);
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  await page.addInitScript(instrument);
  await page.goto(`${site.url}#/${id}`);
  const first = await page.evaluate(() => window.firstFigure);
  const bytes = site.compressedBytes();
  await settled(page);
  const memory = (await megabytes(browser)).now;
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
  const progress = await timeEach(page, moveSlider, 1, true);
  const moves = await timeEach(page, moveSlider, MOVES, false);
  rows[id] = {
    "first figure (ms)": Math.round(first),
    "slider (ms)": moves,
    "or progress (ms)": progress,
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
