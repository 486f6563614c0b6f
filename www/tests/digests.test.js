// The same link gives the same bits in the command, Chromium, Firefox and WebKit.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { cli, findProgram, launch, open, ROOT, run, serve } from "./site.js";
import { openInWebKit } from "./webkit.js";

const site = await serve();
after(site.close);
const golden = readFileSync(join(ROOT, "crate/labs/golden.txt"), "utf8").trim().split("\n");

async function assertGolden(page) {
  for (const [digest, link] of golden.map((line) => line.split(" "))) {
    assert.equal(await page.evaluate(async (link) => (await window.safelab.run(link)).digest, link), digest, link);
  }
}

test("Chromium gives every preset's golden digest, and the command's whole report", async (t) => {
  const browser = await launch();
  t.after(() => browser.close());
  const page = await open(browser, site.url);
  await assertGolden(page);
  const link = "bandit?preset=two-ray-hard&seeds=9&seed=7";
  assert.deepEqual(await run(page, link), cli("run", link));
  assert.deepEqual(page.faults, []);
});

test("Firefox gives every preset's golden digest, and draws a lab", async (t) => {
  const executablePath = findProgram(process.env.FIREFOX ?? "firefox-esr");
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, protocolTimeout: 600_000 });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${site.url}#/bandit`);
  await page.waitForSelector("body[data-state=done] [data-figure=regret] .panel svg");
  await assertGolden(page);
});

test("WebKit gives every preset's golden digest, and draws a lab", {
  skip: process.platform !== "linux",
}, async (t) => {
  const page = await openInWebKit(`${site.url}#/bandit`);
  t.after(page.close);
  await page.evaluate(async () => {
    const drawn = "body[data-state=done] [data-figure=regret] .panel svg";
    while (!document.querySelector(drawn)) await new Promise((resolve) => setTimeout(resolve, 100));
  });
  await assertGolden(page);
});
