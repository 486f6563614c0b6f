// Files that labs take and give.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { cli, launch, open, serve, settled } from "./site.js";

const [site, browser] = await Promise.all([serve(), launch()]);
const folder = mkdtempSync(join(tmpdir(), "safelab-"));
after(() => Promise.all([site.close(), browser.close(), rmSync(folder, { recursive: true })]));

/** A safetensors file with two 16 × 16 layers. */
function checkpoint(name, entry) {
  const layer = (index) => ({ dtype: "F32", shape: [16, 16], data_offsets: [1024 * index, 1024 * (index + 1)] });
  const header = Buffer.from(JSON.stringify({ "first.weight": layer(0), "second.weight": layer(1) }));
  const weights = Float32Array.from({ length: 512 }, (_, index) => entry(index));
  const parts = [BigUint64Array.of(BigInt(header.length)).buffer, header, weights.buffer];
  writeFileSync(join(folder, name), Buffer.concat(parts.map((part) => Buffer.from(part))));
  return join(folder, name);
}

test("a pair of checkpoints gives the command's result and adapter, for the layer that is chosen", async (t) => {
  const paths = [checkpoint("base.safetensors", Math.sin), checkpoint("tuned.safetensors", (i) => Math.cos(i * i))];
  const link = "sama?n1=4&m2=4&seeds=1&steps=50";
  const inCommand = (layer) =>
    cli("run", `${link}&layer=${layer}`, "--export", folder, ...paths.flatMap((path) => ["--data", path])).digest;
  const page = await open(browser, `${site.url}#/${link}&layer=first`);
  t.after(() => page.context().close());
  await settled(page);
  const shows = (digest) => page.locator(".standing code").getByText(digest).waitFor();
  await page.getByLabel("Load your data…").setInputFiles(paths);
  await shows(inCommand("first"));

  await page.getByText("All settings").click();
  const layer = page.locator("input[name=layer]");
  await layer.fill("second");
  await layer.press("Enter");
  await shows(inCommand("second"));
  await page.locator("[data-figure=updates]").scrollIntoViewIfNeeded();
  await settled(page);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "SaMA adapter" }).click(),
  ]);
  assert.deepEqual(readFileSync(await download.path()), readFileSync(join(folder, download.suggestedFilename())));

  await layer.fill("third");
  await layer.press("Enter");
  await page
    .getByRole("alert")
    .getByText(/"third" names no matrix; choose from first.weight/)
    .first()
    .waitFor();
  assert.deepEqual(page.faults, []);
});
