// Every page, for those who use a screen reader, a keyboard, a phone, or less motion.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { cli, launch, open, serve, settled } from "./site.js";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => Promise.all([site.close(), browser.close()]));

const ROUTES = [
  "",
  ...cli("list").map((lab) => `${lab.id}?seeds=3&${lab.short}`),
  "bandit?c=NaN",
  "bandit?view.embed=actions,claims&view.controls=c",
  "lessons",
  "lesson?id=bandit",
  "lesson?id=inspect",
  "lesson?id=class&present",
  "write",
  "mark?id=bandit",
  "claims",
  "speed",
  "sweep/bandit?seeds=8&view.over=c%3D0.2..0.7:4",
  "present/bandit",
  "embed/bandit",
];

for (const route of ROUTES) {
  test(`#/${route} passes axe in both themes, and fits 360 px`, async (t) => {
    const page = await open(browser, `${site.url}#/${route}`, { reducedMotion: "reduce" });
    t.after(() => page.context().close());
    await settled(page);
    await page.evaluate(axe.source);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.evaluate(() => Promise.all(document.getAnimations().map((animation) => animation.finished)));
      const { violations } = await page.evaluate(() => window.axe.run({ iframes: false }));
      assert.deepEqual(
        violations.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html}`),
        [],
      );
    }
    await page.setViewportSize({ width: 360, height: 740 });
    await page.waitForFunction(() => document.documentElement.scrollWidth === 360, null, { timeout: 20_000 });
    assert.equal(await page.locator(".playing").count(), 0);
  });
}

test("every panel has a text summary, and every figure a table of its numbers", async () => {
  const page = await open(browser, `${site.url}#/bandit?preset=two-ray-gap&methods=epoch`);
  await settled(page);
  const figure = page.locator("[data-figure=regret]");
  assert.match(
    await figure.getByRole("img").first().getAttribute("aria-label"),
    /against round T\. Epoch-SLUCB: from .* to 78/,
  );
  await figure.getByText("Data table").click();
  await figure.getByRole("row", { name: /Epoch-SLUCB round T 16,777,216 regret \(reward lost\) 78/ }).waitFor();
});
