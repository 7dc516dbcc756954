// The page's side of the service worker.

import { once } from "./engine/assets";

const OPTIONAL = [ASSET_PATHS.z3Script, ASSET_PATHS.z3];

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

/** Stores the page if it is not stored yet, and says how much of the site now works without a network. */
export async function offlineState(): Promise<"none" | "core" | "all"> {
  if (document.getElementById("lockstep-asset-z3")) return "all";
  try {
    await install();
    const stored = await Promise.all(OPTIONAL.map((path) => caches.match(path)));
    return stored.every(Boolean) ? "all" : "core";
  } catch {
    return "none";
  }
}

export async function keepOffline(): Promise<void> {
  const cache = await caches.open(`${new URL(".", location.href).href} optional`);
  await cache.addAll(OPTIONAL);
}
