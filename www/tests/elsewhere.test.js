// safelab used from other programs. Every example must print what the command finds.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { cli, launch, open, ROOT, SAFELAB, serve } from "./site.js";

const LINK = "bandit?preset=two-ray-gap&methods=epoch,no-exploration";
const { metrics, digest } = cli("run", LINK);
const regrets = Object.entries(metrics).map(([method, { regret }]) => `${method}: regret ${regret.value.toFixed(0)}\n`);
const EXPECTED = `${regrets.join("")}digest ${digest}\n`;

const empty = mkdtempSync(join(tmpdir(), "safelab-"));
const call = (program, words, options) => execFileSync(program, words, { cwd: empty, encoding: "utf8", ...options });

before(() => {
  writeFileSync(join(empty, "package.json"), "{}");
  const { version } = JSON.parse(readFileSync(join(ROOT, "package/package.json"), "utf8"));
  call("npm", ["install", "--no-audit", "--no-fund", join(ROOT, `target/safelab-${version}.tgz`)]);
});

test("the packed package runs the Node example in an empty folder", () => {
  copyFileSync(join(ROOT, "examples/node/run.mjs"), join(empty, "run.mjs"));
  assert.equal(call("node", ["run.mjs"]), EXPECTED);
});

test("the package lists, inspects, refuses and aborts as the command and the page do", async () => {
  const { list, run, inspect } = await import(pathToFileURL(join(empty, "node_modules/safelab/index.js")));
  assert.deepEqual(await list(), cli("list"));
  assert.deepEqual(await run(LINK), cli("run", LINK));
  await assert.rejects(run("bandit?c=NaN"), /c is "NaN"/);
  const stop = new AbortController();
  await assert.rejects(run("bandit?seeds=9000", { signal: stop.signal, onProgress: () => stop.abort() }), {
    name: "AbortError",
  });

  const chat = {
    messages: [
      { role: "user", content: "Hello" },
      { role: "assistant", content: "Hi" },
    ],
  };
  const [name, text] = ["chats.jsonl", `${JSON.stringify(chat)}\n`.repeat(3)];
  writeFileSync(join(empty, name), text);
  const report = await inspect([new File([text], name)]);
  assert.deepEqual(report.metrics, cli("inspect", join(empty, name)).metrics);
  assert.equal(Object.values(report.metrics)[0].instances.value, 3);
});

test("the package runs in a browser", async (t) => {
  const files = (path) =>
    path === "index.html" ? Buffer.from("<!doctype html>") : readFileSync(join(empty, "node_modules/safelab", path));
  const [site, browser] = await Promise.all([serve((path) => path !== "missing" && files(path)), launch()]);
  t.after(() => Promise.all([site.close(), browser.close()]));
  const page = await open(browser, site.url);
  const report = await page.evaluate(async (link) => (await import(`${location.href}index.js`)).run(link), LINK);
  assert.equal(report.digest, digest);
});

test("the Python and Rust examples, and the example links, run", () => {
  const env = { ...process.env, PATH: dirname(SAFELAB) + delimiter + process.env.PATH };
  assert.equal(call("python3", [join(ROOT, "examples/python/run.py")], { env }), EXPECTED);
  assert.equal(call(join(ROOT, "target/release/examples/run"), []), EXPECTED);
  for (const link of readFileSync(join(ROOT, "examples/links.txt"), "utf8").trim().split("\n"))
    assert.ok(cli("run", link).digest);
});

test("cargo install from a git URL gives a command that runs a lab", () => {
  const words = ["install", "--quiet", "--locked", "--git", pathToFileURL(ROOT).href, "--root", empty, "safelab"];
  call("cargo", [...words, "--target-dir", join(ROOT, "target/install")]);
  assert.equal(JSON.parse(call(join(empty, "bin/safelab"), ["run", LINK, "--json"])).digest, digest);
});
