// The page's side of the service worker.

import { isSingleFile, once } from "./engine/assets";

const install = once(async (): Promise<void> => {
  const registration = await navigator.serviceWorker.register("sw.js");
  const worker = registration.active ? null : (registration.installing ?? registration.waiting);
  if (!worker) return;
  await new Promise<void>((resolve, reject) => {
    worker.addEventListener("statechange", () => {
      if (worker.state === "activated") resolve();
      if (worker.state === "redundant") reject(new Error("the page could not be stored"));
    });
  });
});

/** Stores the page if it is not stored yet. Gives the parts that now work without a network, the page among them. */
export async function offlineParts(): Promise<string> {
  if (isSingleFile()) return "file";
  try {
    await install();
    const parts = ["page"];
    for (const [part, paths] of Object.entries(OPTIONAL_PARTS)) {
      if ((await Promise.all(paths.map((path) => caches.match(path)))).every(Boolean)) parts.push(part);
    }
    return parts.join(" ");
  } catch {
    return "";
  }
}

export async function keepOffline(part: keyof typeof OPTIONAL_PARTS): Promise<void> {
  const cache = await caches.open(`${new URL(".", location.href).href} optional`);
  await cache.addAll(OPTIONAL_PARTS[part]);
}
