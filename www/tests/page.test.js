// The page as a visitor uses it.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { cli, copyLink, launch, open, run, serve, settled } from "./site.js";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([site.close(), browser.close()]));

async function visit(t, route, options) {
  const page = await open(browser, route.startsWith("http") ? route : `${site.url}#/${route}`, options);
  t.after(() => page.context().close());
  await settled(page);
  return page;
}

async function drag(page, handle, dx, dy) {
  await handle.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await handle.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + dx, y + height / 2 + dy, { steps: 12 });
  await page.mouse.up();
  assert.equal(await settled(page), "done");
}

const setting = async (page, key) => Number(await page.locator(`input[name=${key}]`).inputValue());

test("the gallery leads to every lab", async (t) => {
  const page = await visit(t, "");
  for (const { id, question } of cli("list")) {
    assert.equal(await page.locator(`.cards a[href="#/${id}"]`).getByText(question).count(), 1);
  }
  await page.locator('.cards a[href="#/bandit"]').click();
  await page.locator(".lab").waitFor();
  assert.equal(await settled(page), "done");
});

test("every lab opens within the download budget, and draws all its figures", async (t) => {
  for (const lab of cli("list")) {
    site.served.clear();
    const page = await visit(t, lab.id);
    const bytes = site.compressedBytes();
    assert.ok(bytes <= 600_000, `${lab.id} takes ${bytes} bytes`);
    for (const { id } of lab.figures) {
      const card = page.locator(`[data-figure=${id}]`);
      await card.evaluate((element) => element.scrollIntoView());
      await card.locator("figure:not(.provisional)").waitFor({ state: "attached" });
    }
    assert.equal(await settled(page), "done");
    assert.equal(await page.locator(".claims .badge").count(), lab.claims.length);
    assert.deepEqual(page.faults, []);
    await page.context().close();
  }
});

test("dragging the bound bends the curves, and the copied link replays bit for bit", async (t) => {
  const page = await visit(t, "bandit");
  const curves = () => page.locator("[data-figure=regret] .panel").first().innerHTML();
  const before = await curves();
  await drag(page, page.locator("[data-figure=actions] .handle[data-label=c]"), 60, 26);
  assert.ok((await setting(page, "c")) > 0.45);
  assert.notEqual(await curves(), before);

  const link = await copyLink(page);
  const friend = await visit(t, link);
  assert.equal(await friend.getByTestId("replay").textContent(), "identical");
  assert.equal(cli("run", link).replay.status, "identical");
});

test("dragging the cart's speed limit retrains a policy that never crosses it", async (t) => {
  const page = await visit(t, "lqr?methods=truncated,unconstrained&seeds=2");
  await drag(page, page.locator(".handle").first(), 0, 18);
  assert.ok((await setting(page, "v_max")) < 2.45);
  const { metrics, replay } = cli("run", await copyLink(page));
  assert.deepEqual([replay.status, metrics.truncated.violations.value], ["identical", 0]);
  assert.ok(metrics.unconstrained.violations.value > 0);
});

test("the gap snaps to exactly zero, and handles work by keyboard", async (t) => {
  const page = await visit(t, "bandit?c=0.25&methods=epoch");
  const readout = page.locator(".dial .readout");
  assert.match(await readout.textContent(), /^0\.0074/);
  await page.getByLabel("Safety gap Δ").press("ArrowLeft");
  await settled(page);
  assert.equal(await readout.textContent(), "exactly 0");
  for (let press = 0; press < 9; press++) await page.locator(".handle[data-label=θ]").press("Shift+ArrowRight");
  assert.equal(await settled(page), "done");
  assert.ok((await setting(page, "theta1")) > 0.9);
});

test("stepping through decisions explains each one without rerunning", async (t) => {
  const page = await visit(t, "bandit?view.step=0");
  const notes = page.locator("[data-figure=decision] .notes");
  assert.match(await notes.textContent(), /Explore.*at 0° for 1 round\./);
  await page.getByRole("button", { name: "Next decision" }).first().click();
  await notes.getByText("at 45°").waitFor();
  assert.match(await copyLink(page), /view\.step=1&/);
});

test("Back undoes a change, Replay compares, and New seed changes the numbers", async (t) => {
  const page = await visit(t, "bandit?preset=two-ray-gap");
  const digest = async () => (await settled(page)) && page.locator(".standing code").textContent();
  const first = await digest();
  await page.getByRole("button", { name: "New seed" }).click();
  await page.waitForURL(/seed=/);
  assert.notEqual(await digest(), first);
  await page.goBack();
  assert.equal(await digest(), first);
  await page.getByRole("button", { name: "Replay" }).click();
  assert.equal(await page.getByTestId("replay").textContent(), "identical");
});

test("a bad link names its cause, and a good one then opens in the same tab", async (t) => {
  const copied = cli("run", "bandit?preset=two-ray-gap").link;
  const cases = [
    ["bandit?<b>x</b>=1", /Unknown key "<b>x<\/b>"/],
    ["bandit?c=NaN", /c is "NaN"/],
    ["bandit?c=7", /from 0.01 to 4/],
    ["bandit?theta1=1.5", /theta_bound/],
    [copied.slice(0, -40), /cut off/],
    ["bandit?v=9", /newer version/],
    [`bandit?c=${"1".repeat(500_000)}`, /too long/],
    ["bandit?seeds=65536&rays=4096", /may take about/],
    [copied.replace("c=0.4", "c=0.5"), /edited/],
  ];
  const page = await visit(t, "");
  for (const [link, cause] of cases) {
    await page.goto(`${site.url}#/${link}`);
    await page.getByRole("alert").filter({ hasText: cause }).waitFor();
    assert.equal(await settled(page), "error");
  }
  await page.getByRole("link", { name: "Run it as it stands" }).click();
  await page.waitForSelector("body[data-state=done]");
  assert.equal(await setting(page, "c"), 0.5);
  assert.deepEqual(page.faults, []);
});

test("a mistyped value is refused beside its field, and the result stays", async (t) => {
  const page = await visit(t, "bandit?preset=two-ray-gap");
  await page.locator("input[name=c]").fill("much");
  await page.keyboard.press("Enter");
  assert.match(await page.getByRole("alert").textContent(), /c is "much"/);
  assert.equal(await settled(page), "done");
});

test("one button adds the seeds and methods that the claims need", async (t) => {
  const page = await visit(t, "bandit?preset=two-ray-gap&methods=epoch&seeds=1");
  const wanting = page.locator(".evidence").filter({ hasText: /needs at least \d+ seeds|to the methods/ });
  assert.ok((await wanting.count()) > 0);
  await page.getByRole("button", { name: "Test every claim" }).click();
  assert.equal(await settled(page), "done");
  assert.deepEqual([await wanting.count(), await page.getByText("Test every claim").count()], [0, 0]);
});

test("a saved experiment reopens", async (t) => {
  const page = await visit(t, "bandit?preset=two-ray-gap&c=0.37");
  await page.getByText("Sweep, present, export").click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Save experiment").click()]);
  const other = await visit(t, "bandit");
  await other.locator("input[type=file]").setInputFiles(await download.path());
  assert.equal(await other.getByTestId("replay").textContent(), "identical");
  assert.equal(await setting(other, "c"), 0.37);
});

test("window.safelab.run reports progress, can be aborted, and rejects bad input", async (t) => {
  const page = await visit(t, "");
  await assert.rejects(run(page, "bandit?c=NaN"), /c is "NaN"/);
  const outcome = await page.evaluate(() => {
    const stop = new AbortController();
    const onProgress = (share) => share > 0 && share < 1 && stop.abort();
    const running = window.safelab.run("bandit?seeds=60000", { signal: stop.signal, onProgress });
    return running.catch((error) => error.name);
  });
  assert.equal(outcome, "AbortError");
  assert.equal((await run(page, "bandit?preset=two-ray-gap")).lab, "bandit");
});

test("nothing overflows on a phone, and a figure stays in view beside the sliders", async (t) => {
  for (const route of ["", ...cli("list").map((lab) => `${lab.id}?seeds=1&${lab.short}`)]) {
    const page = await visit(t, route, { viewport: { width: 360, height: 740 }, hasTouch: true });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, route);
    if (route) {
      const [panel, sheet] = await Promise.all(
        [".panel", "aside"].map((part) => page.locator(part).first().boundingBox()),
      );
      assert.ok(panel.y + panel.height / 2 < sheet.y, route);
    }
    await page.context().close();
  }
});
