import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { newPage, site } from "./support/browser.js";
import { BINARIES } from "./support/server.js";

const PAIRS = process.env.LOCKSTEP_WASM_PAIRS ?? "150";

test("the WebAssembly build gives generated pairs the verdicts that the native one does", async (t) => {
  const pairs = JSON.parse(execFileSync(join(BINARIES, "soak"), ["--print-verdicts", PAIRS], { maxBuffer: Infinity }));
  assert.deepEqual(new Set(pairs.map(([, verdict]) => verdict)), new Set(["correct", "incorrect"]));
  site.replaced.set("blank.html", "<!doctype html>");
  const page = await newPage(t);
  await page.goto(`${site.url}blank.html`);
  const verify = async (request) => (await (await import("./lockstep.js")).verify(request)).functions[0];
  for (const [request, verdict] of pairs) {
    const found = await page.evaluate(verify, { ...request, options: { functions: ["f"], solver: "builtin", timeout: 600 } });
    assert.equal(found.verdict, verdict, `${found.detail}\n${request.source.text}\n${request.target.text}`);
  }
  t.diagnostic(`${pairs.length} pairs`);
});
