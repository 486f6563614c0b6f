// Long use: results stay right, and memory levels off.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { cli, launch, megabytes, open, serve, settled } from "./site.js";

const site = await serve((path, body) => path !== "offline.js" && body);
after(site.close);
/** Less than the cache of one lab's workers, which is what a leaked pool would hold. */
const DRIFT_MB = 40;

/** A browser of its own, so that its tab is the only one to measure. */
async function visit(t, route) {
  const browser = await launch();
  t.after(() => browser.close());
  const page = await open(browser, `${site.url}#/${route}`);
  await settled(page);
  const memory = async () => {
    await page.requestGC();
    await page.waitForTimeout(2000);
    return (await megabytes(browser)).now;
  };
  return { page, memory };
}

/** Moves the first slider once a frame, to and fro, and rests now and then as a hand does. */
async function dragSlider([first, last]) {
  const slider = document.querySelector("aside .setting:not([hidden]) input[type=range]");
  for (let move = first; move < last; move++) {
    const share = 0.5 + 0.3 * Math.sin(move / 37);
    slider.value = Number(slider.min) + share * (slider.max - slider.min);
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((resolve) => (move % 100 === 99 ? setTimeout(resolve, 400) : requestAnimationFrame(resolve)));
  }
}

test("after 1,000 moves of a slider, the page shows the last one's result", async (t) => {
  const { page, memory } = await visit(t, "bandit?seeds=8");
  await page.evaluate(() => {
    window.writes = 0;
    navigation.addEventListener("currententrychange", () => window.writes++);
  });
  await page.evaluate(dragSlider, [0, 500]);
  const halfway = await memory();
  await page.evaluate(dragSlider, [500, 1000]);
  assert.equal(await settled(page), "done");
  const end = await memory();
  assert.ok(end < halfway + DRIFT_MB, `${halfway} MB, then ${end} MB`);
  assert.equal(await page.locator(".standing code").textContent(), cli("run", page.url()).digest);
  // Safari refuses more than 100 in a short time.
  assert.ok((await page.evaluate(() => window.writes)) < 100);
});

test("three tours of every lab leave one lab's workers, and level memory", async (t) => {
  const { page, memory } = await visit(t, "");
  const after = [];
  for (const tour of [1, 2, 3]) {
    for (const { id, short, question } of cli("list")) {
      await page.evaluate((link) => location.assign(link), `#/${id}?seeds=1&seed=${tour}&${short}`);
      await page.getByRole("heading", { name: question }).waitFor();
      assert.equal(await settled(page), "done", id);
    }
    after.push(await memory());
  }
  assert.ok(after[2] < after[1] + DRIFT_MB, `${after} MB`);
  assert.ok(page.workers().length <= 5);
  assert.deepEqual(
    page.faults.filter((fault) => !fault.includes("404")),
    [],
  );
});
