import { availableParallelism, cpus } from "node:os";

export function printTable(title, rows) {
  const texts = rows.map((row) => row.map((cell) => String(cell ?? "")));
  const widths = texts[0].map((_, column) => Math.max(...texts.map((row) => row[column]?.length ?? 0)));
  console.log(`\n${title}, on ${availableParallelism()} cores of ${cpus()[0].model}, with no GPU`);
  for (const row of texts) {
    const padded = row.map((cell, column) => cell.padEnd(widths[column]));
    console.log(padded.join("  ").trimEnd());
  }
}
