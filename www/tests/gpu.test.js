// With a software adapter, with none, and with one that fails.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { cli, copyLink, launch, open, run, serve, settled } from "./site.js";

const [site, withGpu, without] = await Promise.all([serve(), launch({ gpu: true }), launch()]);
after(() => Promise.all([site.close(), withGpu.close(), without.close()]));

const BANDIT = "bandit?preset=two-ray-hard&methods=epoch,linucb&horizon=65536";
const LQR = "lqr?methods=truncated&iterations=20&pairs=100&seeds=2";

/** Opens the gallery, and runs `sabotage` in every worker before any device is opened. */
async function sabotaged(sabotage) {
  const page = await open(withGpu, `${site.url}?eager-gpu`);
  await run(page, `${BANDIT}&backend=cpu`);
  await Promise.all(page.workers().map((worker) => worker.evaluate(sabotage)));
  return page;
}

test("every lab's GPU link opens without a GPU, and agrees", async () => {
  const small = { bandit: BANDIT, lqr: LQR };
  for (const { id, short } of cli("list").filter((lab) => lab.kernels)) {
    const page = await open(withGpu, `${site.url}#/${small[id] ?? `${id}?seeds=2&${short}`}&backend=gpu`);
    assert.equal(await settled(page), "done", id);
    assert.equal(await page.getByTestId("backend").textContent(), "Ran on your GPU");
    const link = await copyLink(page);
    assert.deepEqual(page.faults, []);
    await page.context().close();
    const friend = await open(without, link);
    assert.equal(await settled(friend), "done");
    assert.equal(await friend.getByTestId("backend").textContent(), "Ran on your CPU");
    assert.equal(await friend.getByTestId("replay").textContent(), "agrees", id);
    await friend.context().close();
  }
});

test("the truncated policy has no violation on either backend, and their costs agree", async () => {
  const page = await open(withGpu, site.url);
  const [gpu, cpu] = [await run(page, `${LQR}&backend=gpu`), await run(page, LQR)];
  assert.deepEqual([gpu.backend, gpu.digest, cpu.backend], ["gpu", null, "cpu"]);
  assert.deepEqual(
    [gpu, cpu].map((report) => report.metrics.truncated.violations.value),
    [0, 0],
  );
  assert.ok(Math.abs(gpu.metrics.truncated.cost.value / cpu.metrics.truncated.cost.value - 1) < 0.01);
});

test("with no adapter, auto takes the CPU and backend=gpu is an error", async () => {
  const page = await open(without, `${site.url}?eager-gpu#/${BANDIT}&backend=gpu`);
  assert.equal(await settled(page), "error");
  assert.match(await page.getByRole("alert").textContent(), /no GPU adapter/);
  assert.equal((await run(page, BANDIT)).digest, cli("run", BANDIT).digest);
});

test("a device lost in mid-run sends auto back to the CPU, which says so", async () => {
  const page = await sabotaged(() => {
    const createCommandEncoder = GPUDevice.prototype.createCommandEncoder;
    let calls = 0;
    GPUDevice.prototype.createCommandEncoder = function (descriptor) {
      if (++calls === 12) this.destroy();
      return createCommandEncoder.call(this, descriptor);
    };
  });
  await page.evaluate((link) => location.assign(`#/${link}`), BANDIT);
  await page.getByText(/Ran on the CPU instead of the GPU: the device was lost/).waitFor();
  assert.equal(await settled(page), "done");
  assert.equal(await page.locator(".standing code").textContent(), cli("run", BANDIT).digest);
  assert.equal((await run(page, `${BANDIT}&backend=gpu`)).backend, "gpu");
});

test("the speed page runs every lab's kernels on both processors, and they agree", async () => {
  const page = await open(withGpu, `${site.url}#/speed`);
  await page.getByRole("button", { name: "Check with short runs" }).click();
  assert.equal(await settled(page), "done");
  await page.getByRole("button", { name: "Copy the result" }).click();
  const [machine, , , , ...rows] = (await page.evaluate(() => navigator.clipboard.readText())).trim().split("\n");
  assert.match(machine, /a software adapter/);
  for (const row of rows) assert.match(row, /^[^|]+( \| [\d.]+){3} \| agree$/);
  const labs = cli("list").filter((lab) => lab.kernels);
  assert.deepEqual(new Set(rows.map((row) => row.split(":")[0])), new Set(labs.map((lab) => lab.id)));
  await page.context().close();
});

test("the speed page says when a kernel's answers differ, and when there is no GPU", async () => {
  const page = await open(without, `${site.url}#/speed`);
  await page.getByRole("button", { name: "Check with short runs" }).click();
  await page.getByRole("row", { name: /bandit.* [\d.]+ – – .*no GPU adapter/ }).waitFor();
  await page.context().close();

  const faulty = await serve((path, body) => {
    const sabotage = `{
      const { createShaderModule: create } = GPUDevice.prototype;
      GPUDevice.prototype.createShaderModule = function ({ code }) {
        return create.call(this, { code: code.includes("fn practise") ? code.replace("x >> 16u", "x & 0u").replaceAll("f32(", "0.5 * f32(") : code });
      };
    }`;
    return path.endsWith("/worker.js") ? Buffer.from(sabotage + body) : body;
  });
  const misled = await open(withGpu, `${faulty.url}#/speed`);
  await misled.getByRole("button", { name: "Check with short runs" }).click();
  await misled.getByRole("row", { name: /lqr.*DIFFER/ }).waitFor();
  await Promise.all([misled.context().close(), faulty.close()]);
});

test("a device that fails the known-answer check is not used", async () => {
  const page = await sabotaged(() => {
    const createShaderModule = GPUDevice.prototype.createShaderModule;
    GPUDevice.prototype.createShaderModule = function ({ code }) {
      return createShaderModule.call(this, { code: code.replace("x >> 16u", "x >> 17u") });
    };
  });
  const report = await run(page, BANDIT);
  assert.equal(report.backend, "cpu");
  assert.match(report.fallback, /wrong answer/);
});
