// A worker's entry point. It coordinates if it is given ports to other workers, and computes otherwise.

// Thrown again, a rejection reaches the page as this worker's error.
self.onunhandledrejection = (event) => {
  throw event.reason;
};

self.onmessage = async ({ data: { lab, module }, ports: [port, ...workers] }) => {
  const { default: init, coordinate, work } = await import(`./lab-${lab}.js`);
  await init({ module_or_path: module });
  if (workers.length > 0) coordinate(port, workers);
  else work(port);
};
