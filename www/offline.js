// The service worker. It keeps one whole build, so the site works offline and an open tab outlives a redeploy.
// crate/site writes it beside index.html, with the build's folder and files filled in.

const worker = /** @type {any} */ (self);
const FOLDER = "BUILD/";
const FILES = "FILE_NAMES".split(" ");
const scope = worker.registration.scope;
// Other releases on this host have other scopes, and their own caches.
const CACHE = `${scope} ${FOLDER}`;

async function keep() {
  const page = await fetch(scope, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(FOLDER)) throw new Error("the site has been redeployed since");
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.map((file) => FOLDER + file));
  await cache.put(scope, page);
}

/** Runs only once no tab is using an older build. */
async function dropOlderBuilds() {
  const older = (await caches.keys()).filter((name) => name.startsWith(`${scope} `) && name !== CACHE);
  await Promise.all([...older.map((name) => caches.delete(name)), worker.clients.claim()]);
}

/** @param {Request} request */
function respond(request) {
  const address = request.url.split(/[?#]/)[0];
  /** @param {string} key */
  const kept = (key) => caches.match(key, { cacheName: CACHE });
  if (address === scope || address === `${scope}index.html`) return fetch(request).catch(() => kept(scope));
  if (address.startsWith(scope + FOLDER)) return kept(address).then((response) => response ?? fetch(request));
}

worker.addEventListener("install", (/** @type {any} */ event) => event.waitUntil(keep()));
worker.addEventListener("activate", (/** @type {any} */ event) => event.waitUntil(dropOlderBuilds()));
worker.addEventListener("fetch", (/** @type {any} */ event) => {
  const response = respond(event.request);
  if (response) event.respondWith(response);
});
