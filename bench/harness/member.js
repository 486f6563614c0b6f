// One worker of a JavaScript peer. A message that names a module loads it, and an empty one runs it.

let peer;
// A port to each other worker, by rank, with null in this worker's own place.
let ports;
let inboxes;

function inbox(port) {
  const stream = new ReadableStream({
    start(queue) {
      port.onmessage = ({ data }) => queue.enqueue(data);
    },
  });
  return stream.getReader();
}

/** Adds in order of rank, so that every worker ends with the same bits. */
async function sum(values) {
  for (const port of ports) port?.postMessage(values);
  const parts = [];
  for (const reader of inboxes) parts.push(reader ? (await reader.read()).value : values.slice());
  values.fill(0);
  for (const part of parts) {
    for (let index = 0; index < values.length; index++) values[index] += part[index];
  }
}

async function answer(message) {
  if (!message.module) return peer.run(ports.indexOf(null), ports.length, sum);
  peer = await import(message.module);
  ports = message.ports;
  inboxes = ports?.map((port) => port && inbox(port));
  return peer.workers;
}

self.onmessage = ({ data }) =>
  answer(data).then(
    (result) => postMessage({ result }),
    (error) => postMessage({ error: String(error) }),
  );
