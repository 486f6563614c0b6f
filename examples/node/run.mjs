// Needs the package: ./dev package, then npm install the file that it names.

import { run } from "safelab";

const report = await run("bandit?preset=two-ray-gap&methods=epoch,no-exploration");
for (const [method, { regret }] of Object.entries(report.metrics)) {
  console.log(`${method}: regret ${regret.value.toFixed(0)}`);
}
console.log(`digest ${report.digest}`);
