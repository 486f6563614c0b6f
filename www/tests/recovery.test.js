// When something breaks, the page says so or recovers, and keeps the visitor's settings and drawing.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cli, DIST, launch, open, serve, settled } from "./site.js";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([site.close(), browser.close()]));
const CANVAS = "flow?preset=canvas&methods=vesflow,unedited&seeds=1&particles=1024";

async function visit(t, url, inBrowser = browser) {
  const page = await open(inBrowser, url);
  t.after(() => page.context().close());
  return page;
}

const drawing = (page) => page.locator("input[name=drawing]").inputValue();
const digest = (page) => page.locator(".standing code").textContent();

/** Adds a dab to the drawing, and waits until the address holds it. */
async function dab(page) {
  await page.getByRole("button", { name: "Draw data" }).click();
  await page.locator(".surface").first().press("Space");
  const drawn = await drawing(page);
  await page.waitForURL((url) => url.hash.includes(`drawing=${drawn}`));
  return drawn;
}

async function type(page, key, value) {
  await page.locator(`input[name=${key}]`).evaluate((input) => input.closest("details")?.toggleAttribute("open", true));
  await page.locator(`input[name=${key}]`).fill(value);
  await page.keyboard.press("Enter");
}

async function assertNothingLooksCurrent(page) {
  assert.equal(await settled(page), "error");
  assert.equal(await digest(page), "");
  assert.equal(await page.locator(".metrics table:not(.stale), .claims .badge:not(.not-run)").count(), 0);
}

async function assertShowsItsAddress(page) {
  assert.equal(await settled(page), "done");
  await page.waitForTimeout(600);
  assert.equal(await digest(page), cli("run", page.url()).digest);
}

for (const [role, index] of [
  ["the coordinator", 0],
  ["a computing worker", 1],
]) {
  test(`when ${role} dies the page says so, and can try again`, async (t) => {
    const page = await visit(t, `${site.url}#/${CANVAS}`);
    await settled(page);
    const drawn = await dab(page);
    await type(page, "particles", "1000000");
    await page.workers()[index].evaluate(() => void setTimeout(() => self.noSuchFunction()));
    await page.getByText(/The workers stopped/).waitFor();
    await assertNothingLooksCurrent(page);
    await page.getByRole("button", { name: "Try again" }).click();
    await assertShowsItsAddress(page);
    assert.equal(await drawing(page), drawn);
  });
}

test("when memory runs out, in a worker or in the page, it says so and a smaller run works", async (t) => {
  const cramped = await launch({ flags: ["--js-flags=--wasm-max-mem-pages=1024"] });
  t.after(() => cramped.close());
  const page = await open(cramped, `${site.url}#/safecut?instance=clusters&methods=unadapted&seeds=1&features=512`);
  assert.equal(await settled(page), "done");
  await type(page, "rows", "20000");
  await page
    .getByText(/ran out of memory/)
    .first()
    .waitFor();
  await assertNothingLooksCurrent(page);
  await type(page, "rows", "500");
  await assertShowsItsAddress(page);

  await page.goto(`${site.url}#/${CANVAS}`);
  const drawn = await dab(page);
  await page.locator("main").evaluate((main) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(100 << 20)], "large.csv"));
    main.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  });
  await page.getByText(/The page ran out of memory/).waitFor();
  assert.deepEqual([await settled(page), await page.locator("figure").count()], ["error", 0]);
  await page.reload();
  assert.deepEqual([await settled(page), await drawing(page)], ["done", drawn]);
});

test("a module that fails to download is named, and the link runs once it arrives", async (t) => {
  let lost;
  const patchy = await serve((path, body) => (path.endsWith(lost) ? undefined : body));
  t.after(patchy.close);
  const cases = [
    ["safelab-page_bg.wasm", /could not start/],
    ["manifest-flow.bin", /could not start/],
    ["lab-flow_bg.wasm", /module could not be loaded/],
    ["lab-flow.js", /workers stopped/],
    ["/worker.js", /could not be downloaded/],
  ];
  for (const [file, message] of cases) {
    lost = file;
    const page = await visit(t, `${patchy.url}#/${CANVAS}`);
    await page.getByRole("alert").filter({ hasText: message }).waitFor();
    assert.equal(await settled(page), "error", file);
    lost = undefined;
    const retry = page.getByRole("button", { name: "Try again" });
    await ((await retry.count()) ? retry.click() : page.reload());
    assert.equal(await settled(page), "done", file);
    assert.equal(await digest(page), cli("run", CANVAS).digest);
  }
});

test("a redeploy under a tab that has kept nothing asks for a reload, which loses nothing", async (t) => {
  const build = readdirSync(DIST).find((name) => name.startsWith("build-"));
  let redeployed = false;
  const host = await serve((path, body) => {
    if (path === "offline.js") return undefined;
    if (!redeployed) return body;
    if (path.startsWith("build-next/")) return readFileSync(join(DIST, path.replace("build-next", build)));
    return path === "index.html" ? Buffer.from(body.toString().replaceAll(build, "build-next")) : undefined;
  });
  t.after(host.close);
  const page = await visit(t, `${host.url}#/${CANVAS}`);
  await settled(page);
  const drawn = await dab(page);
  redeployed = true;
  await page.getByRole("link", { name: "Bandit regret" }).click();
  await page
    .getByRole("alert")
    .filter({ hasText: /reload/ })
    .waitFor();
  await page.reload();
  assert.equal(await settled(page), "done");
  await page.goBack();
  await page.locator(".surface").first().waitFor();
  assert.deepEqual([await settled(page), await drawing(page)], ["done", drawn]);
});

test("with storage blocked, labs, lessons and the editor still work", async (t) => {
  const page = await visit(t, site.url);
  await page.addInitScript(() => {
    const get = () => {
      window.refusals = (window.refusals ?? 0) + 1;
      throw new DOMException("Access is denied", "SecurityError");
    };
    for (const name of ["localStorage", "sessionStorage", "caches"]) Object.defineProperty(window, name, { get });
    Object.defineProperty(navigator, "serviceWorker", { get });
  });
  await page.goto(`${site.url}?blocked#/${CANVAS}`);
  await assertShowsItsAddress(page);
  await page.waitForFunction(() => window.refusals);
  await page.goto(`${site.url}?blocked#/write`);
  await page.getByLabel("The lesson, in Markdown").fill("# Still here");
  await page.locator(".lesson").getByText("Still here").waitFor();
  await page.goto(`${site.url}?blocked#/lesson?id=bandit`);
  await page.locator(".question button").first().click();
  assert.deepEqual([await settled(page), page.faults], ["done", []]);
});
