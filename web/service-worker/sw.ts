// Keeps the site for offline use. Every file but the page itself has a hash in its name, and the page comes from the
// network when there is one. So a visit gets the newest version, and never a mixture of two.

declare const self: ServiceWorkerGlobalScope;

const NETWORK_PATIENCE_MILLIS = 4000;

// Several copies of the site can share an origin, and with it the caches.
const SCOPE = self.registration.scope;
const CORE_CACHE = `${SCOPE} ${SITE.version}`;
const OPTIONAL_CACHE = `${SCOPE} optional`;

const absolute = (path: string): string => new URL(path, SCOPE).href;
const CORE = SITE.core.map(absolute);
const OPTIONAL = Object.values(OPTIONAL_PARTS).flat().map(absolute);
const withoutHash = (url: string): string => url.replace(/-[\da-f]{12}\.(?=[^/]*$)/, ".");

async function install(): Promise<void> {
  const core = await caches.open(CORE_CACHE);
  await core.addAll([new Request(SCOPE, { cache: "no-cache" }), ...CORE]);
  // Whoever kept an optional file of the last version keeps this one's.
  const optional = await caches.open(OPTIONAL_CACHE);
  const kept = (await optional.keys()).map((request) => request.url);
  const isOutdated = (url: string): boolean => !kept.includes(url) && kept.map(withoutHash).includes(withoutHash(url));
  await optional.addAll(OPTIONAL.filter(isOutdated));
  await self.skipWaiting();
}

async function activate(): Promise<void> {
  for (const name of await caches.keys()) {
    if (name.startsWith(`${SCOPE} `) && name !== CORE_CACHE && name !== OPTIONAL_CACHE) await caches.delete(name);
  }
  const optional = await caches.open(OPTIONAL_CACHE);
  for (const request of await optional.keys()) {
    if (!OPTIONAL.includes(request.url)) await optional.delete(request);
  }
  await self.clients.claim();
}

async function page(request: Request): Promise<Response> {
  const stored = await caches.match(SCOPE, { cacheName: CORE_CACHE, ignoreVary: true });
  const fresh = fetch(request, { cache: "no-cache" });
  if (!stored) return fresh;
  const impatient = new Promise<Response>((resolve) => setTimeout(resolve, NETWORK_PATIENCE_MILLIS, stored));
  const response = await Promise.race([fresh.catch(() => stored), impatient]);
  return response.status >= 500 ? stored : response;
}

async function asset(event: FetchEvent): Promise<Response> {
  const { url } = event.request;
  const stored = await caches.match(url, { ignoreVary: true });
  if (stored) return stored;
  const response = await fetch(event.request);
  if (response.ok && OPTIONAL.includes(url)) {
    const copy = response.clone();
    event.waitUntil(caches.open(OPTIONAL_CACHE).then((cache) => cache.put(url, copy)));
  }
  return response;
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const url = origin + pathname;
  if (url === SCOPE || url === absolute("index.html")) event.respondWith(page(event.request));
  else if (CORE.includes(url) || OPTIONAL.includes(url)) event.respondWith(asset(event));
});

export {};
