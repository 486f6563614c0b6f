// Times every lab, reader, sweep and export in the command, the page and the package. See README.md in this folder.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { CASES, SIZES } from "./breadth/cases.mjs";
import { timeInCommand } from "./breadth/command.mjs";
import { timeInPackage } from "./breadth/package.mjs";
import { timeInPage } from "./breadth/page.mjs";
import { OPTIONS } from "./harness/native.mjs";
import { printTable } from "./harness/table.mjs";

const PLACES = { command: timeInCommand, page: timeInPage, package: timeInPackage };

const asked = process.argv.slice(2);
/** Words narrow the choice only among the things of which they name some. */
function chosen(things, namesOf = (thing) => [thing]) {
  const named = things.filter((thing) => namesOf(thing).some((name) => asked.includes(name)));
  return named.length > 0 ? named : things;
}
const words = [...CASES.flatMap(({ kind, name }) => [kind, name]), ...SIZES, ...Object.keys(PLACES)];
const unknown = asked.find((word) => !words.includes(word));
if (unknown !== undefined) {
  console.error(`bench: there is no "${unknown}"; choose from ${[...new Set(words)].join(", ")}`);
  process.exit(2);
}
const [cases, sizes, places] = [
  chosen(CASES, ({ kind, name }) => [kind, name]),
  chosen(SIZES),
  chosen(Object.keys(PLACES)),
];

const ratio = (above, below) => (above && below ? (above / below).toFixed(2) : "");
/** Runs are named after their files' paths, which differ between the places. JSON makes every zero positive. */
const values = ({ metrics }) =>
  Object.values(JSON.parse(JSON.stringify(metrics))).map((run) => Object.entries(run).sort());

function row({ kind, name, target }, size, timings, usual) {
  const answers = Object.values(timings).filter((timing) => timing?.metrics);
  const agrees = answers.every((timing) => isDeepStrictEqual(values(timing), values(answers[0])));
  if (!agrees) process.exitCode = 1;
  const seconds = (place, among = timings) => among?.[place]?.seconds;
  return [
    `${kind} ${name}`,
    size,
    ...places.flatMap((place) => [seconds(place)?.toFixed(3), timings[place]?.megabytes.toFixed(0)]),
    kind === "export" ? "" : ratio(seconds("page"), seconds("command")),
    size === "tenfold" ? ratio(seconds(places[0]), seconds(places[0], usual ?? {})) : "",
    size === "usual" ? ratio(seconds("page"), target) : "",
    agrees ? "" : "ANSWERS DIFFER",
  ];
}

const folder = mkdtempSync(join(tmpdir(), "safelab-bench-"));
const rows = [
  ["", "size", ...places.flatMap((place) => [`${place} (s)`, "MB"]), "page ÷ command", "÷ usual", "page ÷ target", ""],
];
try {
  if (cases.some(({ kind }) => kind === "read")) {
    execFileSync(process.env.PYTHON ?? "python3", ["-m", "bench.breadth.files", folder], OPTIONS);
  }
  for (const each of cases) {
    const bySize = {};
    for (const size of sizes) {
      console.error(`Timing ${each.kind} ${each.name}, ${size}`);
      const { file, ...job } = each.jobs[SIZES.indexOf(size)];
      bySize[size] = {};
      for (const place of places) {
        bySize[size][place] = await PLACES[place]({ ...job, file: file && join(folder, file) }, folder);
      }
      rows.push(row(each, size, bySize[size], bySize.usual));
    }
  }
} finally {
  rmSync(folder, { recursive: true });
  printTable("One run of each, with its peak memory", rows);
}
