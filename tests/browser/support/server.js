// Loopback servers: a plain static host for the site, and a host for pages of the tests' own.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../../", import.meta.url));
export const BINARIES = join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug");
export const DIST = join(ROOT, "dist");

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

export async function listen(handle) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { origin: `http://127.0.0.1:${server.address().port}`, close };
}

/**
 * Serves a folder under a sub-path, with no header but the content type. `served` lists what was sent. An entry of
 * `replaced` stands in for the file of that name, and `headers` go on every reply.
 */
export async function serve(folder = DIST) {
  const site = { served: [], replaced: new Map(), headers: {}, missing: /^$/ };
  const prefix = "/some/sub/path/";
  const { origin, close } = await listen(async (request, response) => {
    const { pathname } = new URL(request.url, "http://site");
    const name = pathname.replace(/\/$/, "/index.html").slice(prefix.length);
    const exists = pathname.startsWith(prefix) && !site.missing.test(name);
    const body = exists && (site.replaced.get(name) ?? (await readFile(join(folder, name)).catch(() => null)));
    if (!body) return response.writeHead(404).end();
    site.served.push({ name, body });
    response.writeHead(200, { "content-type": TYPES[extname(name)] ?? "application/octet-stream", ...site.headers });
    response.end(body);
  });
  return Object.assign(site, { origin, url: origin + prefix, close });
}
