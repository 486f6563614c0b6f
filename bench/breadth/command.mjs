// A job in the `safelab` command. The whole process counts.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SAFELAB } from "../../www/tests/site.js";
import { OPTIONS } from "../harness/native.mjs";

function wordsOf({ link, file, over, button, option }, folder) {
  if (link === "inspect") return ["inspect", file, "--json"];
  if (over) return ["sweep", link, "--over", over, "--csv"];
  if (!button) return ["run", link, "--json", ...(file ? ["--data", file] : [])];
  return option && ["run", link, option, ...(["--svg", "--save"].includes(option) ? [join(folder, option)] : [])];
}

export function timeInCommand(job, folder) {
  const [words, usage] = [wordsOf(job, folder), join(folder, "usage")];
  if (!words) return undefined;
  const start = performance.now();
  const output = execFileSync("time", ["--format=%M", `--output=${usage}`, SAFELAB, ...words], OPTIONS);
  const seconds = (performance.now() - start) / 1000;
  const metrics = job.over || job.button ? undefined : JSON.parse(output).metrics;
  return { seconds, megabytes: Number(readFileSync(usage, "utf8")) / 1000, metrics };
}
