// node www/publish/release.js SITE TAG
// Puts the built site at the root of SITE and under releases/TAG/, and records which lab revisions it has.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const [site, tag] = process.argv.slice(2);
if (!site || !/^\w[\w.-]*$/.test(tag ?? "")) throw new Error("usage: release.js SITE TAG");
const root = fileURLToPath(new URL("../..", import.meta.url));

// Earlier build folders stay, so that a tab which is already open can still load its modules.
for (const folder of [site, join(site, "releases", tag)]) {
  cpSync(process.env.DIST ?? join(root, "dist"), folder, { recursive: true });
}
writeFileSync(join(site, ".nojekyll"), "");

const index = join(site, "releases.json");
const releases = existsSync(index) ? JSON.parse(readFileSync(index, "utf8")) : {};
const labs = JSON.parse(execFileSync(join(root, "target/release/safelab"), ["list", "--json"], { encoding: "utf8" }));
for (const { id, revision } of labs) releases[`${id}-${revision}`] = `releases/${tag}/`;
writeFileSync(index, `${JSON.stringify(releases, null, 2)}\n`);
