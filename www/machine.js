// What the speed page says about the visitor's machine.

export async function describe() {
  const adapter = await /** @type {any} */ (navigator).gpu?.requestAdapter({ powerPreference: "high-performance" });
  const { vendor, architecture, description, isFallbackAdapter } = adapter?.info ?? {};
  const name = [vendor, architecture, description].filter(Boolean).join(" ") || "not named by the browser";
  const remark = isFallbackAdapter ? ", a software adapter, whose times say nothing about a real GPU" : "";
  return `GPU: ${adapter ? name + remark : "none"}. Cores: ${navigator.hardwareConcurrency}. Browser: ${navigator.userAgent}`;
}
