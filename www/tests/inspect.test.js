// The inspector as an evaluator uses it.

import assert from "node:assert/strict";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { cli, copyLink, launch, open, ROOT, serve, settled } from "./site.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const log = (count, passes) =>
  Array.from({ length: count }, (_, index) => {
    const messages = [{ role: "user", content: `Question ${index} ${MARKUP}` }];
    return `${JSON.stringify({ id: `q${index}`, correct: passes(index), topic: `t${index % 5}`, messages })}\n`;
  }).join("");
const LOG = log(20_000, (index) => index % 4 === 0);
const file = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

const published = (path, body) => (path === "log.jsonl" ? Buffer.from(LOG) : body);
const [site, browser, folder] = await Promise.all([serve(published), launch(), mkdtemp(join(tmpdir(), "inspect-"))]);
after(() => Promise.all([site.close(), browser.close(), rm(folder, { recursive: true })]));

async function visit(t, route = "", options = {}) {
  const page = await open(browser, route.startsWith("http") ? route : `${site.url}#/inspect${route}`, options);
  t.after(() => page.context().close());
  await settled(page);
  return page;
}

async function add(page, ...files) {
  await page.getByLabel(/(Choose|Add) files/).setInputFiles(files);
  return settled(page);
}

const score = (page, id) => page.locator(`[data-score="${id}"] b`).textContent();
const status = async (page) => (await settled(page)) && page.locator(".list [role=status]").textContent();

async function save(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
  return readFile(await download.path(), "utf8");
}

test("each sample is a click away, is labelled, fits a phone, is accessible, and scores as in the command", async (t) => {
  const page = await visit(t, "", { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
  for (const name of ["PhoneSafety", "SaaS-Bench", "SaaSBench", "SWE-Pro", "SafeDrug"]) {
    await page.getByRole("link", { name, exact: true }).click();
    await page.locator(".instance h2").first().waitFor();
    assert.equal(await settled(page), "done");
    assert.match(await page.locator(".banner").first().textContent(), /synthetic/);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), name);
    const { violations } = await page.evaluate(`${axe.source}; axe.run()`);
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${name} ${id}: ${nodes[0].html}`),
      [],
    );
    const report = await page.evaluate(() => window.safelab.run(location.href));
    const settings = [...new URLSearchParams(page.url().split("?")[1])].flatMap((pair) => ["--set", pair.join("=")]);
    assert.deepEqual(report, cli("inspect", ...settings));
    await page.getByRole("button", { name: "Close" }).click();
  }
  assert.deepEqual(page.faults, []);
});

test("a long log is listed in part, filtered by its scores, and walked by keyboard", async (t) => {
  const page = await visit(t);
  assert.equal(await add(page, file("log.jsonl", LOG)), "done");
  assert.equal(await score(page, "score"), "25%");
  assert.ok((await page.locator(".row").count()) < 100);
  await page.locator('[data-score="score"]').click();
  assert.equal(await status(page), "5000 of 20000 instances");
  await page.getByRole("listbox").focus();
  for (const key of ["End", "ArrowUp"]) {
    await page.keyboard.press(key);
    await settled(page);
  }
  await page.locator(".row[aria-selected=true]", { hasText: "q19992" }).waitFor();
  assert.equal(await page.locator(".instance .passage").first().textContent(), `Question 19992 ${MARKUP}`);
  await page.getByRole("searchbox").fill("topic=t1 score=1");
  assert.equal(await status(page), "1000 of 20000 instances");
  assert.equal((await save(page, "Export these rows")).trim().split("\n").length, 1001);
  await page.getByRole("searchbox").fill("colour=red");
  assert.match(await status(page), /no column "colour"/);

  const reader = await page.context().newPage();
  await reader.setContent(await save(page, "Export as HTML"));
  assert.match(await reader.locator("main").textContent(), /Question 19992 <img/);
  assert.equal(await reader.locator("img, script, link").count(), 0);
  assert.deepEqual(page.faults, []);
});

test("a link restores the view, asks for the files and says whether they match", async (t) => {
  const sender = await visit(t, "?q=topic%3Dt2&item=q7");
  const [same, other] = [3, 4].map((passes) =>
    file(
      "log.jsonl",
      log(10, (index) => index < passes),
    ),
  );
  await add(sender, same);
  const link = await copyLink(sender);
  for (const [given, verdict] of [
    [same, /files match the link/],
    [other, /do not match.*log\.jsonl/],
  ]) {
    const page = await visit(t, link);
    assert.match(await page.locator(".banner").first().textContent(), /unchecked.*score: 30%.*log\.jsonl/);
    await add(page, given);
    assert.match(await page.locator(".banner").first().textContent(), verdict);
    assert.equal(await status(page), "2 of 10 instances");
    assert.equal(await page.locator(".instance h2").textContent(), "q7");
  }
});

test("a folder loads in spite of a cut-off file, and two runs compare", async (t) => {
  await mkdir(join(folder, "runs"));
  const table = (passes) => `id,correct\n${[0, 1, 2, 3].map((id) => `${id},${id < passes}\n`).join("")}`;
  const files = { "a.csv": table(3), "b.csv": table(1), "cut.jsonl": '\n{"id": ' };
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, "runs", name), text);
  const page = await visit(t);
  await page.getByLabel("Choose a folder").setInputFiles(join(folder, "runs"));
  await page.getByLabel("Compare with").selectOption("b");
  assert.match(await page.getByRole("alert").textContent(), /runs\/cut\.jsonl: line 2: .*cut off/);
  await page.getByRole("button", { name: "fail → pass" }).click();
  assert.equal(await status(page), "2 of 4 instances");
});

test("a Parquet file that crashes its reader is named, and the files before and beside it stay", async (t) => {
  const damaged = await readFile(join(ROOT, "crate/inspect/tests/inspect/table.parquet"));
  // A definition level above its column's highest, on which the library panics.
  damaged[166] ^= 1;
  const page = await visit(t);
  await add(page, file("before.csv", "id,correct\na,1\nb,0\n"));
  await add(page, file("damaged.parquet", damaged), file("later.csv", "id,correct\na,1\nb,1\n"));
  assert.match(await page.getByRole("alert").textContent(), /damaged\.parquet: it is damaged/);
  assert.equal(await score(page, "correct"), "50%");
  await page.getByLabel("Compare with").selectOption("later");
});

test("a moved threshold changes the score, and Back undoes it", async (t) => {
  const page = await visit(t, "?sample=swe-pro&tasks=12&run=expert");
  const before = await score(page, "runtime_improved");
  await page.locator("input[name=max_noise]").fill("0");
  await page.waitForURL(/max_noise=0/);
  await settled(page);
  assert.equal(await score(page, "runtime_improved"), "0%");
  await page.goBack();
  await settled(page);
  assert.notEqual(before, "0%");
  assert.equal(await score(page, "runtime_improved"), before);
});

test("a link's URL is fetched only when the visitor agrees", async (t) => {
  const page = await visit(t, `?url=${encodeURIComponent(`${site.url}log.jsonl`)}`);
  assert.ok(!site.served.has("log.jsonl"));
  await page.getByRole("button", { name: "Fetch it" }).click();
  assert.equal(await status(page), "20000 of 20000 instances");
});

test("the script interface rejects bad input and obeys its signal", async (t) => {
  const page = await visit(t, "?set=everything");
  assert.equal(await settled(page), "error");
  const failures = await page.evaluate(() => {
    const controller = new AbortController();
    const runs = [
      window.safelab.run("inspect", { files: [new File(['{"id": '], "cut.json")] }),
      window.safelab.run("inspect?sample=safedrug", { signal: controller.signal }),
    ];
    controller.abort(new Error("enough"));
    return Promise.all(runs.map((run) => run.catch((error) => error.message)));
  });
  assert.match(failures[0], /cut\.json: line 1/);
  assert.equal(failures[1], "enough");
});
