// A job in the page, in a browser of its own. Starting a lab's workers counts, and loading the page does not.

import { launch, megabytes, open, serve, settled } from "../../www/tests/site.js";

async function timeRun(page, { link, file }) {
  await page.evaluate(() => document.body.append(Object.assign(document.createElement("input"), { type: "file" })));
  if (file) await page.locator("body > input").setInputFiles(file);
  return page.locator("body > input").evaluate(async ({ files }, link) => {
    const start = performance.now();
    const { metrics } = await window.safelab.run(link, { files });
    return { seconds: (performance.now() - start) / 1000, metrics };
  }, link);
}

async function timeSweep(page, { link, over }) {
  const start = performance.now();
  await page.evaluate((route) => location.assign(route), `#/sweep/${link}&view.over=${encodeURIComponent(over)}`);
  await page.locator("body[data-state=done] .cells").waitFor();
  return { seconds: (performance.now() - start) / 1000 };
}

/** From the click to the download, with the run already done. */
async function timeExport(page, { button }) {
  await page.getByText("Sweep, present, export").click();
  const target = await page.getByRole("button", { name: button }).first().elementHandle();
  const start = performance.now();
  await Promise.all([page.waitForEvent("download"), target.evaluate((element) => element.click())]);
  return { seconds: (performance.now() - start) / 1000 };
}

export async function timeInPage(job) {
  const [route, time] = job.over ? ["lessons", timeSweep] : job.button ? [job.link, timeExport] : ["", timeRun];
  // The offline copy would be made during the timing.
  const [site, browser] = await Promise.all([serve((path, body) => path !== "offline.js" && body), launch()]);
  try {
    const page = await open(browser, `${site.url}#/${route}`, { reducedMotion: "reduce" });
    await settled(page);
    return { ...(await time(page, job)), megabytes: (await megabytes(browser)).peak };
  } finally {
    await Promise.all([site.close(), browser.close()]);
  }
}
