// A lecturer's whole path, and a student's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, open, ROOT, SAFELAB, serve, settled } from "./site.js";

const frames = { html: "" };
const site = await serve((path, body) => (path === "course.html" ? Buffer.from(frames.html) : body));
const browser = await launch();
after(() => Promise.all([site.close(), browser.close()]));
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };
const LESSON = `${readFileSync(join(ROOT, "examples/lesson.md"), "utf8")}\n<img src=x onerror=alert(1)>\n`;

async function copy(page, name) {
  await page.getByRole("button", { name }).click();
  await page.getByRole("button", { name: "Copied" }).waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

test("a lesson is written, taken on a phone, handed back, and marked among 100 links", async () => {
  const lecturer = await open(browser, `${site.url}#/write`);
  const editor = lecturer.getByLabel("The lesson, in Markdown");
  await editor.fill(LESSON.replace("show: regret", "show: regrets"));
  assert.match(await lecturer.getByRole("alert").textContent(), /^Line 11: the figure is "regrets"/);
  await editor.fill(LESSON);
  await lecturer.locator(".lesson").getByText("<img src=x onerror=alert(1)>").waitFor();
  const handout = await copy(lecturer, "Copy the students' link");

  const student = await open(browser, handout, PHONE);
  await student.getByText("Which learner loses less reward?").waitFor();
  assert.equal(await student.locator("figure, img, .instructor").count(), 0);
  await student.getByRole("button", { name: "No exploration" }).tap();
  assert.match(await student.locator(".outcome").textContent(), /^Not what you predicted. It was Epoch-SLUCB/);
  await student.getByLabel("Your identifier").fill("a slip");
  await student.keyboard.press("Enter");
  await student.locator(".goals").getByText("not met").waitFor();
  await student.getByLabel("Your identifier").fill("s1");
  await student.getByRole("button", { name: "Start" }).tap();
  await student.locator(".goals").getByText("not met").waitFor();
  await student.locator("input[name=kappa]").fill("1");
  await student.getByLabel("What did you change").fill("=SUM(A1) <b>more</b> exploring");
  await student.waitForFunction(() => document.querySelectorAll(".goals .holds").length === 2);
  await student.reload();
  await student.waitForFunction(() => document.querySelectorAll(".goals .holds").length === 2);
  const handIn = await copy(student, "Copy my hand-in link");
  assert.equal(await student.evaluate(() => document.documentElement.scrollWidth), 360);

  // Unsealed, a link can be edited: these are one student's 98 other attempts.
  const attempt = (kappa) => handIn.replace(/&sum=\w+|&saw=.*/g, "").replace("kappa=1&", `kappa=${kappa}&`);
  const rows = [handIn, handIn.slice(0, -9), ...Array.from({ length: 98 }, (_, index) => attempt(index / 50))];
  const classList = `\uFEFFName,Link\r\n${rows.map((link, index) => `row ${index},"${link}"`).join("\r\n")}`;
  await lecturer.getByRole("link", { name: "Mark", exact: true }).click();
  await lecturer.getByLabel("The class's links").fill(classList);
  await lecturer.getByRole("button", { name: "Mark", exact: true }).click();
  assert.equal(await settled(lecturer), "done");
  const results = await lecturer.locator(".marks td:nth-child(3)").allTextContents();
  assert.deepEqual([results.length, ...results.slice(0, 3), results[99]], [100, "met", "invalid", "not met", "met"]);
  const first = await lecturer.locator(".marks tbody tr").first().textContent();
  assert.match(first, /1: no-exploration=SUM\(A1\) <b>more<\/b> exploringsame student as line 4/);

  const [download] = await Promise.all([
    lecturer.waitForEvent("download"),
    lecturer.getByText("Download marks").click(),
  ]);
  const folder = mkdtempSync(join(tmpdir(), "safelab-"));
  writeFileSync(join(folder, "lesson.md"), LESSON);
  writeFileSync(join(folder, "class.csv"), classList);
  const marked = execFileSync(SAFELAB, ["mark", "lesson.md", "class.csv", "--csv"], { cwd: folder, encoding: "utf8" });
  assert.equal(readFileSync(await download.path(), "utf8").trim(), marked.trim());
  assert.ok(marked.includes(`"'=SUM(A1)`));
  assert.deepEqual([...lecturer.faults, ...student.faults], []);
});

test("a clicker runs the waiting question, then moves on, and N shows the answer", async () => {
  const page = await open(browser, `${site.url}#/lesson?id=class&present`, { viewport: { width: 1280, height: 720 } });
  await page.getByText("Step 1 of").waitFor();
  for (let click = 0; click < 3; click++) await page.keyboard.press("PageDown");
  await page.getByText("Step 4 of 10, due at minute 10").waitFor();
  assert.equal(await page.locator("figure").count(), 0);
  await page.keyboard.press("PageDown");
  assert.match(await page.locator(".outcome").textContent(), /^It was LinUCB/);
  assert.equal(await page.locator(".instructor").isVisible(), false);
  await page.keyboard.press("n");
  await page.locator(".instructor").waitFor();
  await page.waitForFunction(() => document.querySelector(".step").getBoundingClientRect().bottom < innerHeight);
  for (let click = 0; click < 12; click++) await page.keyboard.press("PageDown", { delay: 100 });
  await page.getByText("Step 10 of 10").waitFor();
  assert.deepEqual([await settled(page), page.faults], ["done", []]);
  await page.context().close();
});

test("a lesson at an address is fetched only when the visitor asks", async () => {
  frames.html = "# From afar";
  site.served.clear();
  const page = await open(browser, `${site.url}#/lesson?url=${encodeURIComponent(`${site.url}course.html`)}`);
  await page.getByText("Open this lesson?").waitFor();
  assert.ok(!site.served.has("course.html"));
  await page.getByRole("button", { name: "Fetch and open" }).click();
  await page.getByRole("heading", { name: "From afar" }).waitFor();
});

test("ten embeds fit their frames, and each starts only when it is seen", async () => {
  const builder = await open(browser, `${site.url}#/embed/bandit?seeds=8`);
  const snippet = (await copy(builder, "Copy the HTML"))
    .replace('height="640"', 'height="420"')
    .replace('loading="lazy"', "");
  await builder.context().close();
  frames.html = `<!doctype html><link rel="icon" href="data:,">${`${snippet}<div style="height:900px"></div>`.repeat(10)}`;
  const page = await open(browser, `${site.url}course.html`);
  const embeds = page.frames().slice(1);
  await embeds[0].waitForSelector("body[data-state=done]");
  assert.equal(page.workers().length, 2);
  for (const [index, embed] of embeds.entries()) {
    await page.locator("iframe").nth(index).scrollIntoViewIfNeeded();
    await embed.waitForSelector("body[data-state=done] .panel svg");
  }
  const last = embeds[9];
  assert.ok(
    await last.evaluate(() => document.getElementById("app").getBoundingClientRect().bottom <= innerHeight + 1),
  );
  const { x, y, width, height } = await last.locator(".handle[data-label=c]").boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + 1, y + height / 2);
  await page.mouse.up();
  const bound = Number(await last.locator("input[name=c]").inputValue());
  assert.ok(bound !== 0.24257 && Math.abs(bound - 0.24257) < 0.03, `the handle jumped to ${bound}`);
  assert.deepEqual(page.faults, []);
  await page.context().close();
});

test("the example page's embed runs", async () => {
  frames.html = readFileSync(join(ROOT, "examples/embed.html"), "utf8");
  const page = await open(browser, `${site.url}course.html`);
  await page.frameLocator("iframe").locator("body[data-state=done] [data-figure=regret] .panel svg").first().waitFor();
  await page.context().close();
});

test("the projector shows a QR code, and says when it is local or too long", async () => {
  const page = await open(browser, `${site.url}#/present/bandit?seeds=8`);
  await page.getByRole("img", { name: /QR code/ }).waitFor();
  await page.getByText("local to this computer").waitFor();
  await page.goto(`${site.url}#/present/bandit?seeds=8&view.note=${"x".repeat(900)}`);
  await page.getByText("too long to scan").waitFor();
  await page.context().close();
});

test("the inspector's lesson answers a prediction from the sample, and shows the inspector", async (t) => {
  const page = await open(browser, `${site.url}#/lesson?id=inspect`, PHONE);
  t.after(() => page.context().close());
  await page.getByLabel("Your prediction").first().fill("90");
  await page.getByRole("button", { name: "Run it" }).first().click();
  assert.equal(await page.getByRole("status").textContent(), "Not what you predicted. The files give 35.9%.");
  assert.equal(await page.frameLocator("iframe").locator('[data-score="safe"] b').textContent(), "35.9%");
  assert.deepEqual(page.faults, []);
});
