// A stand-in for alive2.llvm.org, in the two generations that its source code describes.

import { listen } from "./server.js";

const HEAD = ["", "-".repeat(40), "define i1 @src() {", "}", "=>", "define i1 @tgt() {", "}"];
const lines = (texts) => texts.map((text) => ({ text }));

export const SAYS_CORRECT = { code: 0, asm: lines([...HEAD, "Transformation seems to be correct!", ""]), stderr: [] };

/** The exit code is 0 here too. */
export const SAYS_INCORRECT = {
  code: 0,
  asm: lines([...HEAD, "Transformation doesn't verify!", "", "ERROR: Value mismatch", "", "Example:", "i96 %<b>a = #x07 (7)", "", "Source:", "", "Target:", "Source value: #x1 (1)", "Target value: #x0 (0)"]),
  stderr: [],
};

export const TIMES_OUT = {
  code: -1,
  asm: lines(["Alive2 timed out while processing your query."]),
  stderr: lines(["Killed - processing time exceeded"]),
};

/**
 * `replies` are given in turn, and the last one for ever. A number is the front proxy's refusal, which has no CORS
 * headers. `links` maps ids to sessions, and `requests` lists all that came. No answer leaves before `gate` resolves.
 */
export async function mockAlive2(t, generation, ...replies) {
  const mock = { requests: [], links: {}, gate: null };
  const { origin, close } = await listen(async (request, response) => {
    const url = new URL(request.url, "http://mock");
    if (url.pathname === "/favicon.ico") return response.writeHead(404).end();
    const body = Buffer.concat(await request.toArray()).toString();
    const seen = { method: request.method, path: url.pathname, flags: url.searchParams.get("options"), body, headers: request.headers };
    mock.requests.push(seen);
    response.on("close", () => (seen.isClosed = true));
    await mock.gate;
    const cors = {
      "access-control-allow-origin": "*",
      "access-control-allow-headers": "Origin, X-Requested-With, Content-Type, Accept",
    };
    const json = (value) => response.writeHead(200, { ...cors, "content-type": "application/json" }).end(JSON.stringify(value));
    const link = /^\/ce\/api\/shortlinkinfo\/(.*)/.exec(url.pathname)?.[1];
    if (!url.pathname.startsWith("/ce/api/")) return response.end("Compiler Explorer");
    if (request.method === "OPTIONS") return response.writeHead(200, cors).end();
    if (link) return link in mock.links ? json({ sessions: mock.links[link] }) : response.writeHead(404, cors).end("<html>");
    if (url.pathname !== "/ce/api/compiler/alive/compile") return response.writeHead(404, cors).end();
    const reply = replies.length > 1 ? replies.shift() : replies[0];
    if (typeof reply === "number") return response.writeHead(reply).end();
    if (request.headers.accept !== "application/json") return response.writeHead(200, cors).end("plain text");
    const source = generation === "old" ? { line: null, file: null } : null;
    const extra = generation === "old" ? {} : { timedOut: reply === TIMES_OUT, truncated: false };
    json({ ...reply, asm: reply.asm.map((line) => ({ ...line, source })), stdout: [], ...extra });
  });
  t.after(close);
  return Object.assign(mock, { origin, url: `${origin}/ce` });
}
