// A job in the npm package, in a Node process of its own. Loading the module and starting workers do not count.

import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { OPTIONS, ROOT } from "../harness/native.mjs";

const SCRIPT = fileURLToPath(import.meta.url);

/** The package has no sweep of its own, so it runs the links that the command prints. */
export function timeInPackage({ link, file, over, button }) {
  if (button) return undefined;
  const cells = over && execFileSync(`${ROOT}/target/release/safelab`, ["sweep", link, "--over", over, "--links"]);
  const job = { links: cells ? cells.toString().trim().split("\n") : [link], file };
  return JSON.parse(execFileSync(process.execPath, [SCRIPT, JSON.stringify(job)], OPTIONS));
}

if (process.argv[1] === SCRIPT) {
  const { links, file } = JSON.parse(process.argv[2]);
  const { run, inspect } = await import("../../package/index.js");
  await run("bandit?horizon=16&seeds=2");
  const start = performance.now();
  const files = file ? [{ name: basename(file), bytes: await readFile(file) }] : [];
  let report;
  for (const link of links) report = await (link === "inspect" ? inspect(files) : run(link, { files }));
  const [seconds, megabytes] = [(performance.now() - start) / 1000, process.resourceUsage().maxRSS / 1000];
  console.log(JSON.stringify({ seconds, megabytes, metrics: links.length === 1 ? report.metrics : undefined }));
}
