// Drawing on the flow lab, and bringing points to it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cli, copyLink, launch, open, ROOT, serve, settled } from "./site.js";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([site.close(), browser.close()]));
const BLANK = "flow?preset=canvas&drawing=&methods=vesflow,unedited&seeds=1&particles=1024";

async function visit(t, options) {
  const page = await open(browser, `${site.url}#/${BLANK}`, options);
  t.after(() => page.context().close());
  await page.locator(".surface").first().waitFor();
  return page;
}

const drawing = (page) => page.locator("input[name=drawing]").inputValue();

/** Draws across the first panel, between shares of its width. */
async function stroke(page, brush, from, to) {
  await page.getByRole("button", { name: brush }).click();
  const { x, y, width, height } = await page.locator(".surface").first().boundingBox();
  await page.mouse.move(x + from * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + height / 2, { steps: 15 });
  await page.mouse.up();
  return settled(page);
}

test("a drawing is kept while it cannot run, and then travels in the link", async (t) => {
  const page = await visit(t);
  assert.equal(await settled(page), "error");
  assert.equal(await stroke(page, "Draw data", 0.2, 0.8), "error");
  assert.match(await page.getByRole("alert").textContent(), /unsafe/i);
  const dataOnly = await drawing(page);
  assert.equal(await stroke(page, "Paint unsafe", 0.7, 0.85), "done");

  const { replay, metrics } = cli("run", await copyLink(page));
  assert.equal(replay.status, "identical");
  assert.ok(metrics.vesflow.unsafe.value < metrics.unedited.unsafe.value / 2);
  await page.getByRole("button", { name: "Undo" }).click();
  assert.equal(await drawing(page), dataOnly);
  assert.deepEqual(page.faults, []);
});

test("the keyboard and a finger draw too, and with no brush a finger scrolls", async (t) => {
  const page = await visit(t, { hasTouch: true, viewport: { width: 360, height: 740 } });
  const surface = page.locator(".surface").first();
  assert.equal(await surface.evaluate((element) => getComputedStyle(element).touchAction), "auto");
  await page.getByRole("button", { name: "Draw data" }).tap();
  for (const key of ["Space", "Shift+ArrowRight", "Shift+ArrowRight", "Space", "Shift+ArrowUp"])
    await surface.press(key);
  assert.match(await drawing(page), /^\w{7}$/);
  await surface.tap({ position: { x: 30, y: 30 } });
  assert.match(await drawing(page), /^\w{7}\.\w{3}$/);
});

test("a file of points runs as in the command, and a bad one is named and loses no drawing", async (t) => {
  const page = await visit(t);
  const [path, picker] = [join(ROOT, "examples/flow/moons.csv"), page.getByLabel("Load your data…")];
  await picker.setInputFiles({ name: "moons.csv", mimeType: "text/csv", buffer: readFileSync(path) });
  await page.waitForSelector("body[data-state=done]");
  assert.equal(await page.locator(".standing code").textContent(), cli("run", BLANK, "--data", path).digest);

  assert.throws(() => cli("run", cli("run", BLANK, "--data", path).link), /made with the data in "moons.csv"/);

  await stroke(page, "Draw data", 0.1, 0.2);
  const kept = await drawing(page);
  await picker.setInputFiles({
    name: "bad.csv",
    mimeType: "text/csv",
    buffer: Buffer.from("x,y,label\n1,2,safe\nNaN,0,unsafe\n"),
  });
  assert.match(await page.getByRole("alert").textContent(), /bad\.csv.*line 3/);
  assert.equal(await drawing(page), kept);
});
