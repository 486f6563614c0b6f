// Comparing, sweeping and exporting.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { crc32 } from "node:zlib";
import { cli, launch, open, SAFELAB, serve, settled } from "./site.js";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([site.close(), browser.close()]));
const LINK = "bandit?preset=two-ray-gap&methods=epoch&c=0.37&seeds=8";

async function visit(t, route) {
  const page = await open(browser, `${site.url}#/${route}`);
  t.after(() => page.context().close());
  await settled(page);
  return page;
}

async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
  return {
    name: file.suggestedFilename(),
    mimeType: "",
    buffer: readFileSync(await file.path()),
    path: await file.path(),
  };
}

test("a pinned run stays beside the next one", async (t) => {
  const page = await visit(t, LINK);
  const before = (await page.locator(".metrics td").first().textContent()).split(" ")[0];
  await page.getByRole("button", { name: "Pin" }).click();
  await page.locator("input[name=c]").fill("0.32");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.match(await page.locator(".metrics").textContent(), new RegExp(`0.37 → 0.32.*pinned: ${before}`));
  assert.ok(await page.locator("[data-figure=regret] [stroke-dasharray]").count());
});

test("an exported SVG or PNG reopens its experiment, in the page and the command", async (t) => {
  const page = await visit(t, LINK);
  for (const format of ["SVG", "PNG"]) {
    const file = await download(page, `Download “What safety costs” as ${format}`);
    assert.equal(cli("run", file.path).replay.status, "identical");
    const other = await visit(t, "");
    const dataTransfer = await other.evaluateHandle(
      ([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(bytes)], name));
        return transfer;
      },
      [file.name, [...file.buffer]],
    );
    await other.dispatchEvent("main", "drop", { dataTransfer });
    assert.equal(await other.getByTestId("replay").textContent(), "identical");
    for (let at = 8; format === "PNG" && at < file.buffer.length; at += 12 + file.buffer.readUInt32BE(at)) {
      const end = at + 8 + file.buffer.readUInt32BE(at);
      assert.equal(crc32(file.buffer.subarray(at + 4, end)), file.buffer.readUInt32BE(end));
    }
  }
});

test("the page's CSV, JSON and citation are the command's result", async (t) => {
  const page = await visit(t, LINK);
  await page.getByText("Sweep, present, export").click();
  const text = async (name) => (await download(page, name)).buffer.toString();
  assert.equal(await text("Per-seed CSV"), execFileSync(SAFELAB, ["run", LINK, "--csv"], { encoding: "utf8" }));
  assert.deepEqual(JSON.parse(await text("JSON")), cli("run", LINK));
  assert.ok((await text("Citation")).includes(`digest ${cli("run", LINK).digest}`));
});

test("a sweep shows where a verdict flips, and each cell is a link", async (t) => {
  const page = await visit(t, LINK);
  await page.getByText("Sweep, present, export").click();
  await page.getByRole("link", { name: "Sweep" }).click();
  await page.getByLabel("Vary: values", { exact: true }).fill("c=0.2..0.5:4");
  await page.getByRole("button", { name: "Run the sweep" }).click();
  await page.getByText("not applicable, then holds from c = 0.4").waitFor();
  await settled(page);
  const cell = await page.getByRole("link", { name: "c = 0.5" }).getAttribute("href");
  assert.equal(cli("run", cell).replay.status, "identical");
  const [figure, other] = [await download(page, "SVG"), await visit(t, "bandit?seeds=1")];
  await other.locator("input[type=file]").setInputFiles({ name: figure.name, mimeType: "", buffer: figure.buffer });
  await other.getByText("not applicable, then holds from c = 0.4").waitFor();
});

test("a stopped sweep keeps what it finished", async (t) => {
  const page = await open(
    browser,
    `${site.url}#/sweep/bandit?seeds=256&view.over=c%3D0.2..0.7:20&view.and=sigma%3D0.1..0.3:20`,
  );
  t.after(() => page.context().close());
  const finished = page.locator(".cells td:nth-child(2)").filter({ hasText: /\d/ });
  await finished.nth(1).waitFor();
  await page.getByRole("button", { name: "Stop" }).click();
  assert.equal(await settled(page), "done");
  assert.ok(
    (await page.locator(".notes").textContent()).includes(
      `${400 - (await finished.count())} of 400 cells have no result`,
    ),
  );
});

test("the claims board lists every claim, and its links replay", async (t) => {
  const page = await visit(t, "claims");
  const samples = ["phonesafety", "saas-bench", "saasbench", "swe-pro", "safedrug"];
  const papers = [...cli("list"), ...samples.map((id) => cli("inspect", "--set", `sample=${id}`))];
  const claims = papers.flatMap((paper) => paper.claims.map((claim) => claim.text));
  assert.deepEqual([await page.locator("h3").allTextContents(), page.faults], [claims, []]);
  await page.getByRole("link", { name: /Rerun/ }).first().click();
  assert.equal(await page.getByTestId("replay").textContent(), "identical");
});
