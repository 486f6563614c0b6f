// Offline use, redeploys and kept releases.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { cli, DIST, launch, open, ROOT, serve, settled } from "./site.js";

const browser = await launch();
after(() => browser.close());
const BUILD = readdirSync(DIST).find((name) => name.startsWith("build-"));
const LQR = "lqr?methods=truncated&seeds=1&iterations=5";

async function visitUntilKept(site) {
  const page = await open(browser, `${site.url}#/bandit?seeds=2`);
  await settled(page);
  assert.ok(!site.served.has("offline.js"));
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  return page;
}

test("after one visit, labs and lessons that were never opened work offline", async () => {
  const site = await serve();
  const page = await visitUntilKept(site);
  site.close();
  await page.goto(`${site.url}#/${LQR}`);
  await page.reload();
  assert.equal(await settled(page), "done");
  await page.getByRole("link", { name: "Lessons" }).click();
  await page.getByText("Predict, then run.").waitFor();
});

test("an open tab keeps its own build through a redeploy, and a reload takes the new one whole", async (t) => {
  let redeployed = false;
  const site = await serve((path, body) => {
    if (!redeployed) return body;
    if (path.startsWith("build-next/")) return readFileSync(join(DIST, path.replace("build-next", BUILD)));
    return path.startsWith(BUILD) ? undefined : body && Buffer.from(body.toString().replaceAll(BUILD, "build-next"));
  });
  t.after(site.close);
  const page = await visitUntilKept(site);
  redeployed = true;
  await page.goto(`${site.url}#/${LQR}`);
  await page.locator("body[data-state=done] [data-figure=cart]").waitFor();
  await page.reload();
  assert.equal(await settled(page), "done");
  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.name));
  assert.ok(loaded.length > 5 && loaded.every((name) => !name.includes(BUILD)));
});

test("the site works under the policy in docs/host.md, which binds its workers too", async (t) => {
  const [, policy] = readFileSync(join(ROOT, "docs/host.md"), "utf8").match(/Content-Security-Policy: (.*)/);
  const site = await serve(undefined, { "content-security-policy": policy });
  t.after(site.close);
  const page = await visitUntilKept(site);
  await Promise.all([
    page.waitForEvent("download"),
    page
      .getByRole("button", { name: /as PNG/ })
      .first()
      .click(),
  ]);
  const routes = ["", "flow?preset=digits&seeds=1", "lesson?id=lqr", "present/bandit", "embed/bandit", "claims"];
  for (const route of [...routes, "inspect?sample=phonesafety", "inspect?sample=swe-pro"]) {
    await page.goto(`${site.url}?${route.length}#/${route}`);
    assert.equal(await settled(page), "done", route);
  }
  assert.deepEqual(page.faults, []);
  await page.evaluate(() => document.head.append(Object.assign(document.createElement("script"), { text: "ran = 1" })));
  assert.equal(await page.evaluate(() => window.ran), undefined);
  await page.context().close();
});

test("a link from another revision offers the kept release that made it", async (t) => {
  const published = mkdtempSync(join(tmpdir(), "safelab-"));
  for (const tag of ["v1", "v2"]) execFileSync("node", [join(ROOT, "www/publish/release.js"), published, tag]);
  assert.ok(existsSync(join(published, "releases/v1/index.html")));
  const releases = readFileSync(join(published, "releases.json"), "utf8");
  const site = await serve((path, body) =>
    path === "releases.json" ? Buffer.from(releases.replace("bandit-1", "bandit-0")) : body,
  );
  t.after(site.close);
  const older = cli("run", "bandit?seeds=2")
    .link.replace(/&sum=\w+/, "")
    .replace(/digest=.*/, "digest=0&rev=0");
  const page = await open(browser, `${site.url}#/${older}`);
  assert.equal(await page.getByTestId("replay").textContent(), "differs");
  assert.match(
    await page.getByText("Open the build that made it").getAttribute("href"),
    /^\.\/releases\/v2\/#\/bandit\?/,
  );
});
