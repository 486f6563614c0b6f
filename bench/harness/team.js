// Runs a JavaScript peer on as many workers as the site uses, each with a channel to every other.

const MOST_WORKERS = 4;

function ask(worker, message, transfer = []) {
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.result));
    worker.onerror = (event) => reject(new Error(event.message));
    worker.postMessage(message, transfer);
  });
}

export async function timePeer(module, repeats) {
  const hire = () => new Worker(new URL("member.js", import.meta.url), { type: "module" });
  const workers = [hire()];
  const size = (await ask(workers[0], { module })) ?? Math.min(navigator.hardwareConcurrency, MOST_WORKERS);
  while (workers.length < size) workers.push(hire());
  const ports = workers.map(() => Array(size).fill(null));
  for (let high = 1; high < size; high++) {
    for (let low = 0; low < high; low++) ({ port1: ports[low][high], port2: ports[high][low] } = new MessageChannel());
  }
  await Promise.all(
    workers.map((worker, rank) => ask(worker, { module, ports: ports[rank] }, ports[rank].filter(Boolean))),
  );

  const timings = [];
  for (let repeat = 0; repeat <= repeats; repeat++) {
    const start = performance.now();
    const [answer] = await Promise.all(workers.map((worker) => ask(worker, {})));
    timings.push({ seconds: (performance.now() - start) / 1000, answer });
  }
  return timings.slice(1);
}
