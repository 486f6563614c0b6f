// Times the safelab command, and the Python peers.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const BENCH = fileURLToPath(new URL("..", import.meta.url));
export const ROOT = join(BENCH, "..");
export const OPTIONS = { cwd: ROOT, encoding: "utf8", maxBuffer: 1 << 28, stdio: ["ignore", "pipe", "inherit"] };

/** The whole process counts, from its start to its last byte of JSON. */
export function timeWords(...words) {
  const start = performance.now();
  const report = execFileSync(join(ROOT, "target/release/safelab"), [...words, "--json"], OPTIONS);
  return { seconds: (performance.now() - start) / 1000, metrics: JSON.parse(report).metrics };
}

export const timeCommand = (link) => timeWords("run", link);

export function timeNativePeer(workload, repeats) {
  const words = ["-m", "bench.harness.time_peer", workload, String(repeats)];
  return JSON.parse(execFileSync(process.env.PYTHON ?? "python3", words, OPTIONS));
}
