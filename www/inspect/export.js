// Saves what the inspector exports.

const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/** The site's styles in the light theme, in which the figures are drawn. */
function styles() {
  const sheets = [...document.styleSheets].filter((sheet) => /(base|figure|blocks)\.css$/.test(sheet.href ?? ""));
  const rules = sheets.flatMap((sheet) => Array.from(sheet.cssRules, (rule) => rule.cssText));
  return rules.filter((rule) => !rule.startsWith("@media (prefers-color-scheme")).join("\n");
}

/** A page that needs no other file and runs no script. @param {string} body */
function standalone(body) {
  const label = /[?&]sample=/.test(location.hash) ? "<p>From a synthetic sample: all of this is invented.</p>" : "";
  return `<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>Instances from safelab</title><style>${styles()}</style>
<main class="blocks excerpt">${label}${body}</main></html>`;
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([name.endsWith(".html") ? standalone(text) : text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Some browsers read the blob only after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
