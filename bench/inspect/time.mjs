// Times opening and scoring a 100 MB log, in the command and in the page, beside Python.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { OPTIONS, timeWords } from "../harness/native.mjs";

/** Yields a comparison for each peer and place, each with its own and the peer's timings. */
export async function* timeInspector(browser, repeats) {
  const python = (...words) => execFileSync(process.env.PYTHON ?? "python3", words, OPTIONS);
  const folder = mkdtempSync(join(tmpdir(), "safelab-logs-"));
  const places = { command: (path) => timeWords("inspect", path), page: browser.timeFile };
  try {
    for (const { peer, path, timings } of JSON.parse(python("-m", "bench.inspect.peers", folder, `${repeats}`))) {
      for (const [place, time] of Object.entries(places)) {
        const ours = [];
        for (let repeat = 0; repeat < repeats; repeat++) {
          const { seconds, metrics } = await time(path);
          const [{ score, accuracy }] = Object.values(metrics);
          ours.push({ seconds, answer: (score ?? accuracy).value });
        }
        const name = `inspect, ${Math.round(statSync(path).size / 1e6)} MB ${extname(path)}`;
        yield { name, place, peer, ours, theirs: timings };
      }
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
