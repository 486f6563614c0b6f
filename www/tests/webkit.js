// WebKitGTK, which shares Safari's engine, through the few WebDriver commands that the tests need.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function openInWebKit(url) {
  const port = await freePort();
  // Its own process group, so that the display and the browser end with it.
  const driver = spawn("xvfb-run", ["-a", "WebKitWebDriver", `--port=${port}`], { detached: true, stdio: "ignore" });
  const call = async (path, body) => {
    const options = { method: "POST", body: JSON.stringify(body) };
    const { value } = await (await fetch(`http://127.0.0.1:${port}/session${path}`, options)).json();
    if (value?.error) throw new Error(`${value.error}: ${value.message}`);
    return value;
  };
  const isUp = () => fetch(`http://127.0.0.1:${port}/status`).catch(() => false);
  for (let tries = 0; tries < 300 && !(await isUp()); tries++) await setTimeout(100);
  const close = () => process.kill(-driver.pid);
  try {
    const { sessionId } = await call("", { capabilities: { alwaysMatch: { timeouts: { script: 240_000 } } } });
    await call(`/${sessionId}/url`, { url });
    const evaluate = (work, ...args) =>
      call(`/${sessionId}/execute/sync`, { script: `return (${work})(...arguments)`, args });
    return { evaluate, close };
  } catch (error) {
    close();
    throw error;
  }
}
