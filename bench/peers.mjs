// Times safelab beside its peers. Usage: node bench/peers.mjs [workload…]. See README.md in this folder.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openBrowser } from "./harness/browser.mjs";
import { BENCH, timeCommand, timeNativePeer } from "./harness/native.mjs";
import { printTable } from "./harness/table.mjs";
import { timeInspector } from "./inspect/time.mjs";

const REPEATS = 5;
// Far enough apart that no two repeats share a seed, and so a cached stage.
const SEED_STRIDE = 100_000;

function chooseWorkloads(asked) {
  const file = (name) => join(BENCH, name, "workload.json");
  const known = readdirSync(BENCH).filter((name) => existsSync(file(name)));
  const unknown = asked.find((name) => !known.includes(name) && name !== "inspect");
  if (unknown !== undefined) {
    console.error(`bench: there is no workload "${unknown}"; choose from ${known.join(", ")}, inspect`);
    process.exit(2);
  }
  const labs = known.filter((name) => asked.length === 0 || asked.includes(name));
  return labs.map((name) => ({ name, ...JSON.parse(readFileSync(file(name), "utf8")) }));
}

/** The median time, with the first answer, so that the command and the page show that of the same seed. */
function median(timings) {
  const seconds = timings.map((timing) => timing.seconds).sort((a, b) => a - b);
  return { seconds: seconds[seconds.length >> 1], answer: timings[0].answer };
}

/** Runs a link through `timeLink`, once to warm up and then on fresh seeds. */
async function timeSafelab(timeLink, link, { method, metric }) {
  const timings = [];
  for (let repeat = 0; repeat <= REPEATS; repeat++) {
    const { seconds, metrics } = await timeLink(`${link}&backend=cpu&seed=${1 + repeat * SEED_STRIDE}`);
    timings.push({ seconds, answer: metrics[method]?.[metric]?.value });
  }
  return median(timings.slice(1));
}

const asked = process.argv.slice(2);
const workloads = chooseWorkloads(asked);
const browser = await openBrowser();
const rows = [["workload", "where", "safelab (s)", "answer", "peer", "peer (s)", "answer", "speed-up"]];
const cells = ({ seconds, answer }) => [seconds.toFixed(3), answer?.toPrecision(4) ?? "none"];

function compare(workload, place, ours, peer, theirs) {
  const agrees = Math.abs(ours.answer - theirs.answer) <= workload.tolerance * Math.abs(theirs.answer);
  const verdict = agrees ? `${(theirs.seconds / ours.seconds).toFixed(2)}x` : "ANSWERS DIFFER";
  if (!agrees) process.exitCode = 1;
  rows.push([workload.name, place, ...cells(ours), peer, ...cells(theirs), verdict]);
}

try {
  for (const workload of workloads) {
    const places = [
      { place: "command", peer: workload.native, timeLink: timeCommand, timePeer: timeNativePeer },
      { place: "page", peer: workload.browser, timeLink: browser.timePage, timePeer: browser.timePeer },
    ];
    for (const { place, peer, timeLink, timePeer } of places.filter(({ peer }) => peer)) {
      console.error(`Timing ${workload.name} in the ${place}`);
      const ours = await timeSafelab(timeLink, workload.link, workload);
      compare(workload, place, ours, peer, median(await timePeer(workload.name, REPEATS)));
    }
  }
  if (asked.length === 0 || asked.includes("inspect")) {
    console.error("Timing inspect");
    for await (const { name, place, peer, ours, theirs } of timeInspector(browser, REPEATS)) {
      compare({ name, tolerance: 1e-9 }, place, median(ours), peer, median(theirs));
    }
  }
} finally {
  await browser.close();
}
printTable(`Medians of ${REPEATS} runs`, rows);
